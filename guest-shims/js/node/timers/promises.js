import { Immediate, Timeout } from "../../core/timers.js";
import {
  AbortError,
  illegalConstructor,
  invalidThis,
  validateAbortSignal,
  validateBoolean,
  validateNumber,
  validateObject,
} from "../../internal/errors.js";
import { ONCE_WITHOUT_FAIL } from "../../web/events.js";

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
  signal?.addEventListener("abort", abort, ONCE_WITHOUT_FAIL);
  return stop;
}

/** @param {() => void} fire @param {unknown} delay @param {boolean} repeats */
function newTimeout(fire, delay, repeats) {
  if (delay !== undefined) validateNumber(delay, "delay");
  return new Timeout(fire, delay, [], repeats);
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
const setTimeout = (delay, value, options = {}) =>
  once((fire) => newTimeout(fire, delay, false), value, options);

/** @type {(value?: unknown, options?: Options) => Promise<any>} */
const setImmediate = (value, options = {}) =>
  once((fire) => new Immediate(fire, []), value, options);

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
  const stop = begin(options, () => newTimeout(fire, delay, true), abort);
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

class Scheduler {
  constructor() {
    throw illegalConstructor();
  }

  yield() {
    if (this !== scheduler) throw invalidThis("Scheduler");
    return setImmediate();
  }

  /** @param {number} delay @param {Options} [options] */
  wait(delay, options) {
    if (this !== scheduler) throw invalidThis("Scheduler");
    return setTimeout(delay, undefined, options);
  }
}

/** @type {Scheduler} */
const scheduler = Object.create(Scheduler.prototype);

export default { setTimeout, setImmediate, setInterval, scheduler };
