// The exact half of the memory limit. V8 bounds the heap and the host bounds the whole process, but
// only the child can collect its garbage and see what is really held. It can look whenever it has
// control: between the script's tasks, when a Buffer is allocated, and at the end.

import { ask } from "./channel.js";
import { setV8Flag } from "./internals.js";

const AUDIT_INTERVAL_MS = 50;
const { memoryUsage } = process;

/** @type {(() => void) | undefined} */
let collector;

function collectGarbage() {
  if (!collector) {
    setV8Flag("--expose-gc");
    collector = require("node:vm").runInNewContext("gc");
    setV8Flag("--no-expose-gc");
  }
  // Buffers are freed in the background, and the next collection waits for that.
  collector?.();
  collector?.();
}

function inUse() {
  try {
    const { heapUsed, external } = memoryUsage();
    return heapUsed + external;
  } catch {
    // It needs a file descriptor, and the script may hold them all.
    return 0;
  }
}

/**
 * @param {number} limit
 * @param {number} limitWithGarbage
 * @returns {() => void} an audit, which does not return if the script holds too much
 */
export function watchMemory(limit, limitWithGarbage) {
  const idle = inUse();
  const audit = () => {
    const held = inUse() - idle;
    if (held <= limit) return;
    if (held <= limitWithGarbage) {
      collectGarbage();
      if (inUse() - idle <= limit) return;
    }
    ask("out_of_memory", null);
  };

  let unaudited = 0;
  for (const name of ["alloc", "allocUnsafe", "allocUnsafeSlow"]) {
    const allocate = Reflect.get(Buffer, name);
    /**
     * Not an arrow, since old code calls these with `new`.
     * @type {(size: number, fill?: unknown, encoding?: unknown) => Buffer}
     */
    function counted(size, fill, encoding) {
      const buffer = allocate(size, fill, encoding);
      unaudited += size;
      if (unaudited > limit / 16) {
        unaudited = 0;
        audit();
      }
      return buffer;
    }
    Reflect.set(Buffer, name, Object.defineProperty(counted, "name", { value: name }));
  }
  setInterval(audit, AUDIT_INTERVAL_MS).unref();
  return audit;
}
