// Built-ins as they are before a script runs. The files of this folder and verdict.js run on both
// backends, after a script that may have replaced any global or method, so they call no method of a
// string or an array.

/** @type {(method: Function) => (self: any, ...args: any[]) => any} */
const detach = (method) => Function.prototype.call.bind(method);

export const { getPrototypeOf, hasOwn, keys: keysOf, setPrototypeOf, prototype: OBJECT } = Object;
export const { isArray, prototype: ARRAY } = Array;
export const { parse, stringify } = JSON;
export const { random } = Math;
export const toBigInt = BigInt;
export const call = detach(Function.prototype.call);
export const copyArray = detach(ARRAY.toSpliced);
export const exec = detach(RegExp.prototype.exec);
export const getTime = detach(Date.prototype.getTime);
export const indexOf = detach(String.prototype.indexOf);
export const isAncestor = detach(OBJECT.isPrototypeOf);
export const slice = detach(String.prototype.slice);
export const sourceOf = detach(Function.prototype.toString);
export const toIsoText = detach(Date.prototype.toISOString);
export const wellFormed = detach(String.prototype.toWellFormed);

/**
 * Whether this is an object literal, of any realm, or an object with no prototype.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isPlainObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = getPrototypeOf(value);
  if (prototype === OBJECT || prototype === null) return true;
  return getPrototypeOf(prototype) === null && hasOwn(prototype, "isPrototypeOf");
}

/**
 * With no prototype, a `toJSON` or a `then` that the script put on every object cannot rewrite this
 * one.
 * @template {object} T
 * @param {T} object
 * @returns {T}
 */
export function bare(object) {
  return setPrototypeOf(object, null);
}

/**
 * @template T
 * @param {() => T} read
 * @returns {T | undefined} nothing if it threw
 */
export function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}
