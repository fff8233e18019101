// Each operation is written once, as a generator that yields host calls. These give it Node's three
// forms.

import { call, start } from "../core/host.js";
import { AbortError, validateFunction } from "../internal/errors.js";

/**
 * What an operation yields: a host call, a promise to wait for, or `IS_ASYNC`.
 * @typedef {import("../core/host.js").Call | Promise<unknown> | null} Request
 */
/**
 * @template [T=any]
 * @typedef {Generator<Request, T, any>} Work
 */
/** @typedef {(...args: any[]) => Work} Operation */

/** A request's arguments were checked against its name where it was yielded. */
const callAny = /** @type {(...request: unknown[]) => any} */ (call);
const startAny = /** @type {(...request: unknown[]) => Promise<any>} */ (start);

/**
 * Asks whether the operation may wait. Whatever it throws afterwards goes to the callback, not to
 * the caller.
 */
export const IS_ASYNC = null;

/**
 * @template T
 * @param {Work<T>} work
 * @returns {T}
 */
export function runSync(work) {
  let next = work.next();
  while (!next.done) {
    let result;
    try {
      result = Array.isArray(next.value) && callAny(...next.value);
    } catch (error) {
      next = work.throw(error);
      continue;
    }
    next = work.next(result);
  }
  return next.value;
}

/**
 * @template T
 * @param {Work<T>} work
 * @param {IteratorResult<Request, T>} [begun] its first step, if that has been taken
 * @returns {Promise<T>}
 */
export async function runAsync(work, begun) {
  let next = begun ?? work.next();
  while (!next.done) {
    let result;
    try {
      result = await (Array.isArray(next.value) ? startAny(...next.value) : (next.value ?? true));
    } catch (error) {
      next = work.throw(error);
      continue;
    }
    next = work.next(result);
  }
  return next.value;
}

/**
 * Bad arguments throw at once. The callback runs outside any promise, so what it throws is an
 * uncaught exception.
 * @param {Work} work
 * @param {any} callback
 * @param {(result: any) => unknown[]} [spread] the callback's arguments after the error
 */
export function runWithCallback(
  work,
  callback,
  spread = (result) => (result === undefined ? [] : [result]),
) {
  // The other arguments are checked first. Nothing is done before the first step has been taken.
  const begun = work.next();
  validateFunction(callback, "cb");
  runAsync(work, begun).then(
    (result) => process.nextTick(callback, null, ...spread(result)),
    (error) => process.nextTick(callback, error),
  );
}

/**
 * @template {Function} F
 * @param {string} name
 * @param {F} form
 * @returns {F}
 */
export const named = (name, form) => Object.defineProperty(form, "name", { value: name });

/** @param {string} name @param {Operation} operation */
export function syncForm(name, operation) {
  return named(name, (/** @type {unknown[]} */ ...args) => runSync(operation(...args)));
}

/** @param {string} name @param {Operation} operation */
export function promiseForm(name, operation) {
  return named(name, (/** @type {unknown[]} */ ...args) => runAsync(operation(...args)));
}

/** @param {string} name @param {Operation} operation @param {(result: any) => unknown[]} [spread] */
export function callbackForm(name, operation, spread) {
  return named(name, (/** @type {unknown[]} */ ...args) => {
    const at = args.findLastIndex((each) => typeof each === "function");
    runWithCallback(operation(...(at < 0 ? args : args.slice(0, at))), args[at], spread);
  });
}

/**
 * The blocking forms take no notice of a signal.
 * @param {AbortSignal | undefined} signal
 * @returns {Work<void>}
 */
export function* checkAborted(signal) {
  if (signal?.aborted && (yield IS_ASYNC))
    throw new AbortError(undefined, { cause: signal.reason });
}

/**
 * Does the work, and gives undefined if it fails with one of the codes.
 * @template T
 * @param {string[]} codes
 * @param {Work<T>} work
 * @returns {Work<T | undefined>}
 */
export function* unless(codes, work) {
  try {
    return yield* work;
  } catch (error) {
    if (!codes.includes(error?.code)) throw error;
  }
}
