import {
  clearImmediate,
  clearInterval,
  clearTimeout,
  setImmediate,
  setInterval,
  setTimeout,
} from "../core/timers.js";
import promises from "./timers/promises.js";

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
Reflect.set(setTimeout, PROMISIFIED, promises.setTimeout);
Reflect.set(setImmediate, PROMISIFIED, promises.setImmediate);

export default {
  setTimeout,
  clearTimeout,
  setImmediate,
  clearImmediate,
  setInterval,
  clearInterval,
  promises,
};
