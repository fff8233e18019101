// What the ports take from Node's `internal/util` and its kin.

import { namedKeys } from "../internal/own-keys.js";

export { isCryptoKey, isKeyObject } from "../crypto/brands.js";
export { isError } from "../internal/inspect/error.js";
export { inspect } from "../internal/inspect/inspect.js";
export * from "../internal/types.js";
export { deprecate, promisify } from "../internal/util/functions.js";

export const kEmptyObject = Object.freeze(Object.create(null));

/** @param {Function} callback */
export function once(callback) {
  let called = false;
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    if (called) return undefined;
    called = true;
    return Reflect.apply(callback, this, args);
  };
}

/** `NODE_DEBUG` does not trace the ports. */
export const debuglog = () => () => {};

export const ONLY_ENUMERABLE = 2;
export const SKIP_SYMBOLS = 16;

/** @param {object} object @param {number} filter */
export function getOwnNonIndexProperties(object, filter) {
  const keys = namedKeys(object, !(filter & ONLY_ENUMERABLE));
  return filter & SKIP_SYMBOLS ? keys.filter((key) => typeof key === "string") : keys;
}
