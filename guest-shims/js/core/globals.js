// The globals that every other shim may rely on while it loads.

import { defineGlobals } from "./define.js";
import { performance } from "./performance.js";
import { process } from "./process.js";
import { queueMicrotask } from "./ticks.js";
import {
  clearImmediate,
  clearInterval,
  clearTimeout,
  setImmediate,
  setInterval,
  setTimeout,
} from "./timers.js";

defineGlobals({ process });
defineGlobals(
  {
    global: globalThis,
    clearImmediate,
    setImmediate,
    clearInterval,
    clearTimeout,
    setInterval,
    setTimeout,
    queueMicrotask,
    performance,
  },
  { enumerable: true },
);
