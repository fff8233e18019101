// `node:util/types`.

import * as types from "../../internal/types.js";

/** @param {unknown} value @param {"KeyObject" | "CryptoKey"} name */
function isKey(value, name) {
  const Class = name === "KeyObject" ? process.getBuiltinModule("crypto").KeyObject : Reflect.get(globalThis, name);
  return value instanceof Class;
}

export default {
  // Only a native addon can make one.
  isExternal: () => false,
  ...types,
  isKeyObject: (/** @type {unknown} */ value) => isKey(value, "KeyObject"),
  isCryptoKey: (/** @type {unknown} */ value) => isKey(value, "CryptoKey"),
};
