// Failures as node:crypto reports them.

import { coded } from "../internal/errors.js";

/**
 * An error from Node's native side, whose code is not part of its name.
 * @param {ErrorConstructor} Base @param {string} code @param {string} message
 */
export const nativeError = (Base, code, message) => Object.assign(new Base(message), { code });

/** @param {string} code @param {string} number @param {string} library @param {string} reason */
export const opensslError = (code, number, library, reason) =>
  Object.assign(new Error(`error:${number}:${library}::${reason}`), { library, reason, code });

/** @param {string} code @param {string} number @param {string} reason */
export const providerError = (code, number, reason) =>
  opensslError(code, number, "Provider routines", reason);

/** @param {string} type @param {string} expected */
export const wrongKeyObjectType = (type, expected) =>
  coded(
    TypeError,
    "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE",
    `Invalid key object type ${type}, expected ${expected}.`,
  );

/**
 * Hands a result to a callback, outside the promise, so that what the callback throws is an
 * uncaught exception.
 * @param {Promise<unknown[]>} results @param {Function} callback
 */
export function settle(results, callback) {
  results.then(
    (values) => process.nextTick(callback, null, ...values),
    (error) => process.nextTick(callback, error),
  );
}
