import { defineGlobals } from "../core/define.js";
import streams from "../node/stream/web.js";
import { Blob, File } from "../web/blob.js";
import { structuredClone } from "../web/clone.js";
import { FormData } from "../web/form-data.js";
import { BroadcastChannel, MessageChannel, MessageEvent, MessagePort } from "../web/messaging.js";
import { Navigator, navigator } from "../web/navigator.js";

defineGlobals({ Navigator });
defineGlobals({
  ...streams,
  Blob,
  BroadcastChannel,
  File,
  FormData,
  MessageChannel,
  MessageEvent,
  MessagePort,
});
defineGlobals({ navigator, structuredClone }, { enumerable: true });
