// What is inside keys, out of scripts' reach. This file imports nothing, so that `util.types` can
// use it.

/**
 * An asymmetric key as the host reads and writes it (`capabilities/crypto/key.rs`). Absent parts
 * are empty.
 * @typedef {{ kind: string } & Record<"d" | "point" | "n" | "e" | "p" | "q" | "dp" | "dq" | "qi", Uint8Array>} Parts
 */

/** @typedef {{ type: "secret", bytes: Uint8Array }} Secret */
/** @typedef {{ type: "public" | "private", parts: Parts }} Asymmetric */
/** @typedef {Secret | Asymmetric} Material */

/** @type {WeakMap<object, Material>} */
export const keyObjects = new WeakMap();

/** @typedef {{ material: Material, algorithm: any, extractable: boolean, usages: string[] }} WebKey */

/** @type {WeakMap<object, WebKey>} */
export const cryptoKeys = new WeakMap();

/** @param {any} value */
export const isKeyObject = (value) => keyObjects.has(value);

/** @param {any} value */
export const isCryptoKey = (value) => cryptoKeys.has(value);

/** @param {any} value a KeyObject, a CryptoKey or anything else */
export const materialOf = (value) => keyObjects.get(value) ?? cryptoKeys.get(value)?.material;
