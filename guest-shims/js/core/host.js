// Calls to the host. `host/src/sandbox/calls/table.rs` is the other end.

import { native } from "./native.js";

/** @typedef {import("./host-calls.d.ts").HostCalls & { platform: { args: []; result: [string, string] } }} HostCalls */
/** @typedef {keyof HostCalls} CallName */
/**
 * A choice of words takes any string, since most come from scripts, and the host refuses those that
 * it does not know.
 * @template T
 * @typedef {T extends string ? string : T extends Uint8Array ? T : unknown extends T ? T : { [Key in keyof T]: AnyWord<T[Key]> }} AnyWord
 */
/**
 * @template {CallName} Name
 * @typedef {Extract<AnyWord<HostCalls[Name]["args"]>, unknown[]>} Args
 */
/**
 * @template {CallName} Name
 * @typedef {HostCalls[Name]["result"]} Result
 */
/** @typedef {{ [Name in CallName]: [Name, ...Args<Name>] }[CallName]} Call A name, then its arguments. */

/** How many calls made with `start` the host runs at once for one step. Further ones wait here. */
const MAX_IN_FLIGHT = 1024;

/**
 * Errors that the host or `unsupported` made, with the host's number for the cause. A script cannot
 * add to it.
 * @type {WeakMap<object, number>}
 */
export const blames = new WeakMap();

/** @typedef {{ resolve(value: any): void, reject(error: unknown): void, refed: boolean }} Pending */

/** @type {Map<number, Pending>} */
const pending = new Map();
/** @type {(() => void)[]} */
const waiting = [];
/** @type {WeakMap<Promise<unknown>, Pending>} */
const byPromise = new WeakMap();
const classes = { Error, TypeError, RangeError, SyntaxError };
let lastId = 0;

/**
 * @param {[{ class: keyof typeof classes, message: string, properties: object }, number | null]} fault
 * @returns {Error}
 */
function toError([exception, blame]) {
  const error = Object.assign(
    new classes[exception.class](exception.message),
    exception.properties,
  );
  if (blame !== null) blames.set(error, blame);
  return error;
}
native.onFault(toError);

/**
 * Makes a host call and blocks until it returns. Arguments may be null, undefined, booleans,
 * numbers, strings (lone surrogates become U+FFFD), typed arrays, and arrays and plain objects of
 * these. Bytes come back as a `Uint8Array`.
 * @type {<Name extends CallName>(name: Name, ...args: Args<Name>) => Result<Name>}
 */
export const call = native.call;

/**
 * Makes a host call without blocking. The event loop stays alive until it settles.
 * @template {CallName} Name
 * @param {Name} name
 * @param {Args<Name>} args
 * @returns {Promise<Result<Name>>}
 */
export function start(name, ...args) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const entry = { resolve, reject, refed: true };
  const begin = () => {
    try {
      native.start(++lastId, name, ...args);
      pending.set(lastId, entry);
    } catch (error) {
      reject(error);
    }
  };
  if (pending.size < MAX_IN_FLIGHT) begin();
  else waiting.push(begin);
  byPromise.set(promise, entry);
  return promise;
}

/**
 * Says whether a call made with `start` keeps the event loop alive.
 * @param {Promise<unknown>} promise
 * @param {boolean} refed
 */
export function setRef(promise, refed) {
  const entry = byPromise.get(promise);
  if (entry) entry.refed = refed;
}

/** @returns {boolean} whether any call keeps the event loop alive */
export function hasRefedCalls() {
  if (pending.size === 0) return false;
  for (const entry of pending.values()) if (entry.refed) return true;
  return false;
}

/**
 * Waits for one call to finish, and settles its promise.
 * @param {number} timeout milliseconds, or -1 for no limit
 * @returns {boolean} whether one finished
 */
export function settleOne(timeout) {
  if (timeout === 0 && pending.size === 0) return false;
  const finished = native.wait(timeout);
  if (finished === null) return false;
  const [id, ok, value] = finished;
  const entry = pending.get(id);
  pending.delete(id);
  if (ok) entry?.resolve(value);
  else entry?.reject(toError(value));
  while (waiting.length > 0 && pending.size < MAX_IN_FLIGHT) waiting.shift()?.();
  return true;
}
