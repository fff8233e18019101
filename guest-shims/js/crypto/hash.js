// Hash, Hmac and the one-call `hash`.

import {
  coded,
  invalidArgType,
  invalidArgValue,
  validateObject,
  validateString,
  validateUint32,
} from "../internal/errors.js";
import { Buffer } from "../node/buffer.js";
import { EMPTY, copyOf, encoded, toBuffer, toData } from "./bytes.js";
import { Digest, digestNamed, digestOf, digestSize, findDigest } from "./digest.js";
import { opensslError } from "./errors.js";
import { secretBytes } from "./keys.js";
import { LazyTransform } from "./lazy-stream.js";

const finalized = () => coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");

export class Hash extends LazyTransform {
  /** @type {Digest} */
  #digest;
  #finished = false;
  /** @type {Uint8Array | undefined} */
  #result;

  /** @param {unknown} algorithm @param {any} [options] */
  constructor(algorithm, options) {
    super(options);
    if (algorithm instanceof Hash) {
      this.#digest = algorithm.#digest.copy();
    } else {
      validateString(algorithm, "algorithm");
      const name = findDigest(algorithm);
      if (!name) throw new Error("Digest method not supported");
      this.#digest = new Digest(name);
    }
    const length = options?.outputLength;
    if (length === undefined) return;
    validateUint32(length, "options.outputLength");
    if (length !== digestSize(this.#digest.name)) {
      const code = "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH";
      throw opensslError(
        code,
        "030000B2",
        "digital envelope routines",
        "not XOF or invalid length",
      );
    }
  }

  /** Kept, because `digest` may follow the end of the stream. */
  #finish() {
    this.#result ??= this.#digest.finish();
    return copyOf(this.#result);
  }

  /** @param {unknown} [options] @returns {Hash} */
  copy(options) {
    if (this.#finished) throw finalized();
    return new Hash(this, options);
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    if (this.#finished) throw finalized();
    this.#digest.update(toData(data, encoding));
    return this;
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    if (this.#finished) throw finalized();
    this.#finished = true;
    return encoded(this.#finish(), encoding && `${encoding}`);
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} callback */
  _transform(chunk, encoding, callback) {
    this.#digest.update(toData(chunk, encoding));
    callback();
  }

  /** @param {() => void} callback */
  _flush(callback) {
    this.push(toBuffer(this.#finish()));
    callback();
  }
}

export class Hmac extends LazyTransform {
  /** @type {Digest | undefined} */
  #digest;

  /** @param {unknown} algorithm @param {unknown} key @param {any} [options] */
  constructor(algorithm, key, options) {
    super(options);
    validateString(algorithm, "hmac");
    const bytes = secretBytes(key, options?.encoding);
    this.#digest = new Digest(digestNamed(algorithm), bytes);
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    if (!this.#digest) throw finalized();
    this.#digest.update(toData(data, encoding));
    return this;
  }

  /** A second call gives an empty result, as in Node. @param {string} [encoding] */
  digest(encoding) {
    const bytes = this.#digest?.finish() ?? copyOf(EMPTY);
    this.#digest = undefined;
    return encoded(bytes, encoding && `${encoding}`);
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} callback */
  _transform(chunk, encoding, callback) {
    this.#digest?.update(toData(chunk, encoding));
    callback();
  }

  /** @param {() => void} callback */
  _flush(callback) {
    this.push(this.digest());
    callback();
  }
}

/** @param {unknown} algorithm @param {unknown} input @param {any} [options] or an encoding */
export function hash(algorithm, input, options = {}) {
  validateString(algorithm, "algorithm");
  if (typeof input !== "string" && !ArrayBuffer.isView(input)) {
    throw invalidArgType("input", ["Buffer", "TypedArray", "DataView", "string"], input);
  }
  if (typeof options !== "string") validateObject(options, "options");
  const { outputEncoding = "hex", outputLength } =
    typeof options === "string" ? { outputEncoding: options } : options;
  validateString(outputEncoding, "outputEncoding");
  if (!Buffer.isEncoding(outputEncoding) && outputEncoding.toLowerCase() !== "buffer") {
    throw invalidArgValue("outputEncoding", outputEncoding);
  }
  const name = findDigest(algorithm);
  if (!name) throw new Error(`Digest method ${algorithm} is not supported`);
  if (outputLength !== undefined) validateUint32(outputLength, "outputLength");
  if ((outputLength ?? digestSize(name)) !== digestSize(name)) {
    throw new Error(
      `Output length ${outputLength} is invalid for ${algorithm}, which does not support XOF`,
    );
  }
  return encoded(digestOf(name, toData(input)), outputEncoding);
}
