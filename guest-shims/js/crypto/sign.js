// Signatures: Sign, Verify and their one-call forms.

import { call, start } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { coded, invalidArgValue, validateFunction, validateString } from "../internal/errors.js";
import stream from "../node/stream.js";
import { encoded, toBuffer, toBytes, toData } from "./bytes.js";
import { constants } from "./constants.js";
import { CURVES, isCurve } from "./curves.js";
import { Digest, digestNamed, digestOf, findDigest } from "./digest.js";
import { nativeError, providerError, settle } from "./errors.js";
import { asymmetricParts } from "./keys.js";

const { Writable } = /** @type {typeof import("node:stream")} */ (/** @type {unknown} */ (stream));

/** @param {any} options @param {string} name @returns {number | undefined} */
function integerOption(options, name) {
  const value = options[name];
  if (value !== undefined && value !== value >> 0) throw invalidArgValue(`options.${name}`, value);
  return value;
}

/** @param {any} key with its options @param {string} digest @param {boolean} signing */
function prepare(key, digest, signing) {
  if (signing && !key)
    throw coded(Error, "ERR_CRYPTO_SIGN_KEY_REQUIRED", "No key provided to sign");
  const parts = asymmetricParts(key, signing);
  const padding = integerOption(key, "padding") ?? constants.RSA_PKCS1_PADDING;
  const saltLength = integerOption(key, "saltLength") ?? constants.RSA_PSS_SALTLEN_AUTO;
  const { dsaEncoding = "der" } = key;
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363")
    throw invalidArgValue("options.dsaEncoding", dsaEncoding);
  const pss = padding === constants.RSA_PKCS1_PSS_PADDING;
  if (parts.kind === "rsa" && !pss && padding !== constants.RSA_PKCS1_PADDING) {
    throw unsupported(`An RSA signature with padding ${padding}`);
  }
  return {
    parts,
    scheme: { digest, saltLength: pss ? saltLength : null, p1363: dsaEncoding !== "der" },
  };
}

/** @param {unknown} algorithm */
function digestFor(algorithm) {
  validateString(algorithm, "algorithm");
  const name = findDigest(algorithm);
  if (!name) throw nativeError(TypeError, "ERR_CRYPTO_INVALID_DIGEST", "Invalid digest");
  return new Digest(name);
}

/** @type {WeakMap<object, Digest>} */
const digests = new WeakMap();

/** @param {object} signer */
function digestIn(signer) {
  const digest = digests.get(signer);
  if (!digest) throw nativeError(Error, "ERR_CRYPTO_INVALID_STATE", "Not initialised");
  return digest;
}

/** Ends the stream's hash. @param {object} signer @param {unknown} key @param {boolean} signing */
function conclude(signer, key, signing) {
  const digest = digestIn(signer);
  const { parts, scheme } = prepare(key, digest.name, signing);
  if (parts.kind === "ed25519")
    throw nativeError(Error, "ERR_CRYPTO_UNSUPPORTED_OPERATION", "Unsupported crypto operation");
  digests.delete(signer);
  return { parts, scheme, hashed: digest.finish() };
}

class Hashing extends Writable {
  /** @param {unknown} algorithm @param {any} [options] */
  constructor(algorithm, options) {
    super(options);
    digests.set(this, digestFor(algorithm));
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    digestIn(this).update(toData(data, encoding));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} callback */
  _write(chunk, encoding, callback) {
    this.update(chunk, encoding);
    callback();
  }
}

export class Sign extends Hashing {
  /** @param {unknown} key @param {string} [encoding] */
  sign(key, encoding) {
    const { parts, scheme, hashed } = conclude(this, key, true);
    return encoded(call("crypto.sign", parts, scheme, hashed), encoding);
  }
}

export class Verify extends Hashing {
  /** @param {unknown} key @param {unknown} signature @param {string} [encoding] */
  verify(key, signature, encoding) {
    const bytes = toBytes(signature, "signature", encoding);
    const { parts, scheme, hashed } = conclude(this, key, false);
    if (scheme.p1363 && isCurve(parts.kind) && bytes.length !== 2 * CURVES[parts.kind].size) {
      throw nativeError(Error, "ERR_CRYPTO_OPERATION_FAILED", "Malformed signature");
    }
    return call("crypto.verify", parts, scheme, hashed, bytes);
  }
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {boolean} signing @param {unknown} callback @returns {import("../core/host.js").Args<"crypto.sign">} */
function oneCall(algorithm, data, key, signing, callback) {
  const named = algorithm !== undefined && algorithm !== null;
  if (named) validateString(algorithm, "algorithm");
  if (callback !== undefined) validateFunction(callback, "callback");
  const bytes = toBytes(data, "data");
  const { parts, scheme } = prepare(
    key,
    named ? digestNamed(String(algorithm)) : "sha256",
    signing,
  );
  if (parts.kind !== "ed25519") return [parts, scheme, digestOf(scheme.digest, bytes)];
  if (named) throw providerError("ERR_OSSL_INVALID_DIGEST", "1C80007A", "invalid digest");
  return [parts, scheme, bytes];
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {Function} [callback] */
export function sign(algorithm, data, key, callback) {
  const args = oneCall(algorithm, data, key, true, callback);
  if (!callback) return toBuffer(call("crypto.sign", ...args));
  return settle(
    start("crypto.sign", ...args).then((signature) => [toBuffer(signature)]),
    callback,
  );
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {unknown} signature @param {Function} [callback] */
export function verify(algorithm, data, key, signature, callback) {
  /** @type {import("../core/host.js").Args<"crypto.verify">} */
  const args = [...oneCall(algorithm, data, key, false, callback), toBytes(signature, "signature")];
  if (!callback) return call("crypto.verify", ...args);
  return settle(
    start("crypto.verify", ...args).then((valid) => [valid]),
    callback,
  );
}
