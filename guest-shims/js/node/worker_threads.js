// `node:worker_threads`: what the main thread has without starting another.

import { markAsUncloneable } from "../web/clone.js";
import { BroadcastChannel, MessageChannel, MessagePort } from "../web/messaging.js";

export default { BroadcastChannel, MessageChannel, MessagePort, markAsUncloneable };
