// The keys that inspecting and comparing look at.

import { native } from "../core/native.js";

// Taken now, so that logging works in a script that has replaced them.
const { getOwnPropertySymbols, keys: namesOf } = Object;
const enumerable = Object.prototype.propertyIsEnumerable;

/** @param {object} object @param {PropertyKey} key */
export const isEnumerable = (object, key) => enumerable.call(object, key);

/** @param {string | symbol} key */
export const isIndex = (key) =>
  typeof key === "string" && /^(?:0|[1-9]\d*)$/.test(key) && +key < 2 ** 32 - 1;

/** @param {object} object */
function enumerableSymbols(object) {
  const symbols = getOwnPropertySymbols(object);
  return symbols.length === 0 ? symbols : symbols.filter((symbol) => isEnumerable(object, symbol));
}

/**
 * Own names, then symbols.
 * @param {object} object
 * @param {boolean} [hidden] whether to include those that are not enumerable
 * @returns {(string | symbol)[]}
 */
export function ownKeys(object, hidden) {
  if (hidden) return Reflect.ownKeys(object);
  /** @type {(string | symbol)[]} */
  const keys = namesOf(object);
  const symbols = enumerableSymbols(object);
  return symbols.length === 0 ? keys : keys.concat(symbols);
}

/**
 * As `ownKeys`, without array indices.
 * @param {object} object
 * @param {boolean} [hidden]
 */
export function namedKeys(object, hidden) {
  const keys = native.namedKeys(object);
  return hidden ? keys : keys.filter((key) => isEnumerable(object, key));
}
