// Agreeing on a secret: ECDH and `diffieHellman`.

import { call, start } from "../core/host.js";
import {
  coded,
  invalidArgValue,
  validateFunction,
  validateObject,
  validateString,
} from "../internal/errors.js";
import { joinBytes } from "../web/idl.js";
import { keyObjects } from "./brands.js";
import { copyOf, encoded, toBuffer, toBytes } from "./bytes.js";
import { coordinatesOf, curveNamed } from "./curves.js";
import { nativeError, providerError, settle, wrongKeyObjectType } from "./errors.js";
import { keyTypeOf } from "./keys.js";

/** The first byte of a point in each form; the last two add one if y is odd. */
const UNCOMPRESSED = 4;
const COMPRESSED = 2;
const HYBRID = 6;

/** @param {any} options @param {Function} [callback] */
export function diffieHellman(options, callback) {
  validateObject(options, "options");
  if (callback !== undefined) validateFunction(callback, "callback");
  const [own, other] = ["privateKey", "publicKey"].map((name) => {
    const material = keyObjects.get(options[name]);
    if (!material) throw invalidArgValue(`options.${name}`, options[name]);
    if (name === "privateKey" && material.type !== "private")
      throw wrongKeyObjectType(material.type, "private");
    if (material.type === "secret") throw wrongKeyObjectType(material.type, "private or public");
    return material.parts;
  });
  const types = [keyTypeOf(own.kind), keyTypeOf(other.kind)];
  if (types[0] !== types[1] || (types[0] !== "ec" && types[0] !== "x25519")) {
    throw coded(
      Error,
      "ERR_CRYPTO_INCOMPATIBLE_KEY",
      `Incompatible key types for Diffie-Hellman: ${types.join(" and ")}`,
    );
  }
  if (own.kind !== other.kind) {
    throw providerError(
      "ERR_OSSL_MISMATCHING_DOMAIN_PARAMETERS",
      "1C8000CB",
      "mismatching domain parameters",
    );
  }
  if (!callback) return toBuffer(call("crypto.agree", own, other.point));
  return settle(
    start("crypto.agree", own, other.point).then((secret) => [toBuffer(secret)]),
    callback,
  );
}

/** @param {Uint8Array} point uncompressed @param {unknown} [format] */
function inFormat(point, format) {
  const odd = point[point.length - 1] & 1;
  if (!format || format === "uncompressed") return copyOf(point);
  if (format === "compressed")
    return joinBytes([Uint8Array.of(COMPRESSED + odd), coordinatesOf(point)[0]]);
  if (format === "hybrid") return joinBytes([Uint8Array.of(HYBRID + odd), point.subarray(1)]);
  throw coded(TypeError, "ERR_CRYPTO_ECDH_INVALID_FORMAT", `Invalid ECDH format: ${format}`);
}

/** @param {string} kind @param {Uint8Array} bytes a point in any form @returns {Uint8Array | undefined} */
function pointOn(kind, bytes) {
  const point = copyOf(bytes);
  if (point[0] === HYBRID + (point[point.length - 1] & 1)) point[0] = UNCOMPRESSED;
  try {
    return call("crypto.completeKey", { kind, point }).point;
  } catch {
    return undefined;
  }
}

/** @param {string} message */
const failed = (message) => nativeError(Error, "ERR_CRYPTO_OPERATION_FAILED", message);

/** NIST's names are not accepted here, as in Node. @param {unknown} curve */
function kindOf(curve) {
  validateString(curve, "curve");
  return curveNamed(/^[PKB]-/.test(curve) ? "" : curve);
}

export class ECDH {
  #kind;
  /** @type {import("./brands.js").Parts | undefined} */
  #key;

  /** @param {unknown} curve */
  constructor(curve) {
    this.#kind = kindOf(curve);
  }

  /** @param {unknown} key @param {unknown} curve @param {string} [inputEncoding] @param {string} [outputEncoding] @param {string} [format] */
  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    const point = pointOn(kindOf(curve), toBytes(key, "key", inputEncoding));
    if (!point) throw failed("Failed to convert Buffer to EC_POINT");
    return encoded(inFormat(point, format), outputEncoding);
  }

  /** @param {string} [encoding] @param {string} [format] */
  generateKeys(encoding, format) {
    this.#key = call("crypto.generateKey", this.#kind, 0, 0);
    return this.getPublicKey(encoding, format);
  }

  /** @param {string} [encoding] @param {string} [format] */
  getPublicKey(encoding, format) {
    if (!this.#key) throw failed("Failed to get ECDH public key");
    return encoded(inFormat(this.#key.point, format), encoding);
  }

  /** @param {string} [encoding] */
  getPrivateKey(encoding) {
    if (!this.#key) throw failed("Failed to get ECDH private key");
    return encoded(this.#key.d.slice(this.#key.d.findIndex((byte) => byte !== 0)), encoding);
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPrivateKey(key, encoding) {
    const d = toBytes(key, "key", encoding);
    try {
      this.#key = call("crypto.completeKey", { kind: this.#kind, d });
    } catch {
      throw nativeError(
        RangeError,
        "ERR_CRYPTO_INVALID_KEYTYPE",
        "Private key is not valid for specified curve.",
      );
    }
    return this;
  }

  /** @param {unknown} key @param {string} [inputEncoding] @param {string} [outputEncoding] */
  computeSecret(key, inputEncoding, outputEncoding) {
    const point = pointOn(this.#kind, toBytes(key, "key", inputEncoding));
    if (!this.#key) throw nativeError(RangeError, "ERR_CRYPTO_INVALID_KEYPAIR", "Invalid key pair");
    if (!point)
      throw coded(
        Error,
        "ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY",
        "Public key is not valid for specified curve",
      );
    return encoded(call("crypto.agree", this.#key, point), outputEncoding);
  }
}
