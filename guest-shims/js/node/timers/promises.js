import { Immediate, Timeout } from "../../core/timers.js";
import { AbortError, validateAbortSignal, validateBoolean, validateObject } from "../../internal/errors.js";

/** @typedef {{ signal?: AbortSignal, ref?: boolean }} Options */

/** @type {(signal: AbortSignal) => Error} */
const abortError = (signal) => new AbortError(undefined, { cause: signal.reason });

/**
 * Starts a timer that the options' signal stops.
 * @param {Options} options
 * @param {() => Timeout | Immediate} create
 * @param {(error: Error) => void} onAbort
 * @returns {() => void} stops the timer and lets go of the signal
 */
function begin(options, create, onAbort) {
  validateObject(options, "options");
  const { signal, ref = true } = options;
  validateAbortSignal(signal, "options.signal");
  validateBoolean(ref, "options.ref");
  if (signal?.aborted) throw abortError(signal);
  const timer = create();
  if (!ref) timer.unref();
  const stop = () => {
    timer[Symbol.dispose]();
    signal?.removeEventListener("abort", abort);
  };
  const abort = () => {
    stop();
    onAbort(abortError(/** @type {AbortSignal} */ (signal)));
  };
  signal?.addEventListener("abort", abort);
  return stop;
}

/** @type {(create: (fire: () => void) => Timeout | Immediate, value: unknown, options: Options) => Promise<any>} */
const once = (create, value, options) =>
  new Promise((resolve, reject) => {
    const fire = () => {
      stop();
      resolve(value);
    };
    const stop = begin(options, () => create(fire), reject);
  });

/** @type {(delay?: number, value?: unknown, options?: Options) => Promise<any>} */
const setTimeout = (delay, value, options = {}) => once((fire) => new Timeout(fire, delay, [], false), value, options);

/** @type {(value?: unknown, options?: Options) => Promise<any>} */
const setImmediate = (value, options = {}) => once((fire) => new Immediate(fire, []), value, options);

/**
 * @param {number} [delay]
 * @param {unknown} [value]
 * @param {Options} [options]
 */
async function* setInterval(delay, value, options = {}) {
  let owed = 0;
  /** @type {Error | undefined} */
  let failure;
  let next = Promise.withResolvers();
  const fire = () => {
    owed++;
    next.resolve(undefined);
  };
  /** @param {Error} error */
  const abort = (error) => {
    failure = error;
    next.resolve(undefined);
  };
  const stop = begin(options, () => new Timeout(fire, delay, [], true), abort);
  try {
    while (!failure) {
      await next.promise;
      for (; owed > 0; owed--) yield value;
      next = Promise.withResolvers();
    }
    throw failure;
  } finally {
    stop();
  }
}

const scheduler = {
  /** @type {(delay: number, options?: Options) => Promise<void>} */
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

export default { setTimeout, setImmediate, setInterval, scheduler };
