// Encrypting with RSA keys.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { validateString } from "../internal/errors.js";
import { EMPTY, toBuffer, toBytes } from "./bytes.js";
import { constants } from "./constants.js";
import { findDigest } from "./digest.js";
import { nativeError } from "./errors.js";
import { asymmetricParts } from "./keys.js";

const PADDINGS = new Map([
  [constants.RSA_NO_PADDING, "none"],
  [constants.RSA_PKCS1_PADDING, "pkcs1"],
  [constants.RSA_PKCS1_OAEP_PADDING, "oaep"],
]);

/** @param {boolean} encrypting @param {boolean} withPrivate @param {any} key @param {unknown} data */
function transform(encrypting, withPrivate, key, data) {
  const parts = asymmetricParts(key, withPrivate);
  const reversed = encrypting === withPrivate;
  const { oaepHash = "sha1", oaepLabel, encoding } = key;
  validateString(oaepHash, "key.oaepHash");
  const label = oaepLabel === undefined ? EMPTY : toBytes(oaepLabel, "key.oaepLabel", encoding);
  const bytes = toBytes(data, "buffer", encoding);
  const padding = key.padding ? PADDINGS.get(key.padding) : reversed ? "pkcs1" : "oaep";
  if (!padding) throw unsupported(`RSA encryption with padding ${key.padding}`);
  if (padding === "pkcs1" && withPrivate && !encrypting) {
    throw nativeError(
      TypeError,
      "ERR_INVALID_ARG_VALUE",
      "RSA_PKCS1_PADDING is no longer supported for private decryption",
    );
  }
  const digest = findDigest(oaepHash);
  if (!digest) throw nativeError(Error, "ERR_OSSL_EVP_INVALID_DIGEST", "Invalid digest used");
  const operation = encrypting ? "crypto.rsaEncrypt" : "crypto.rsaDecrypt";
  return toBuffer(call(operation, parts, { padding, digest, label, reversed }, bytes));
}

/** @typedef {(key: unknown, data: unknown) => Uint8Array} Transform */

/** @type {Transform} */
export const publicEncrypt = (key, data) => transform(true, false, key, data);
/** @type {Transform} */
export const privateDecrypt = (key, data) => transform(false, true, key, data);
/** @type {Transform} */
export const privateEncrypt = (key, data) => transform(true, true, key, data);
/** @type {Transform} */
export const publicDecrypt = (key, data) => transform(false, false, key, data);
