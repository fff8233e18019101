// `node:dns`. The loader stubs every function; packages take `promises` apart as they load, so it must be real.

import promises from "./dns/promises.js";

export default { promises };
