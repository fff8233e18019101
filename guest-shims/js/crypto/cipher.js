// Cipheriv and Decipheriv.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { warnOfDeprecation } from "../internal/deprecation.js";
import { normalizeEncoding } from "../internal/encodings.js";
import { coded, invalidArgValue, unknownEncoding, validateString } from "../internal/errors.js";
import stringDecoder from "../node/string_decoder.js";
import { EMPTY, copyOf, sameBytes, toBuffer, toBytes, toData } from "./bytes.js";
import { findCipher, takesIv } from "./cipher-names.js";
import { nativeError } from "./errors.js";
import { secretBytes } from "./keys.js";
import { LazyTransform } from "./lazy-stream.js";
import { Symmetric } from "./symmetric.js";

const FULL_TAG = 16;
const WRAP_IV_BYTE = 0xa6;

/** @param {string} operation */
const wrongState = (operation) =>
  coded(Error, "ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${operation}`);

/** @param {number} length */
const badTag = (length) =>
  nativeError(
    TypeError,
    "ERR_CRYPTO_INVALID_AUTH_TAG",
    `Invalid authentication tag length: ${length}`,
  );

/** @param {string} mode @param {number} length */
const takesTag = (mode, length) =>
  length <= FULL_TAG &&
  (mode === "gcm" ? length >= 12 || length === 8 || length === 4 : length > 0);

/**
 * Key wrap has the same surface, but each `update` is a whole message.
 * @param {Uint8Array} key @param {Uint8Array} iv @param {boolean} wrapping
 */
function keyWrap(key, iv, wrapping) {
  if (iv.some((byte) => byte !== WRAP_IV_BYTE))
    throw unsupported("AES key wrap with other than the default IV");
  const own = copyOf(key);
  return {
    update: (/** @type {Uint8Array} */ bytes) => call("crypto.wrapKey", own, bytes, wrapping),
    finish: () => copyOf(EMPTY),
  };
}

/**
 * @typedef {object} Authentication
 * @property {string} mode
 * @property {number} [tagLength]
 * @property {Uint8Array} [tag] given when decrypting, and made by `final` when encrypting
 */

/** @type {WeakMap<object, Authentication>} */
const authentications = new WeakMap();

class CipherBase extends LazyTransform {
  /** @type {Pick<Symmetric, "update" | "finish"> & Partial<Symmetric> | undefined} */
  #engine;
  #encrypt;
  #started = false;
  /** @type {any} */
  #decoder;

  /** @param {boolean} encrypt @param {unknown} name @param {unknown} key @param {unknown} iv @param {any} options */
  constructor(encrypt, name, key, iv, options) {
    super(options);
    validateString(name, "cipher");
    const keyBytes = secretBytes(key, options?.encoding);
    const ivBytes = iv === null ? EMPTY : toBytes(iv, "iv");
    const tagLength = options?.authTagLength ?? undefined;
    if (tagLength !== undefined && tagLength >>> 0 !== tagLength)
      throw invalidArgValue("options.authTagLength", tagLength);
    const cipher = findCipher(name);
    if (!cipher) throw nativeError(Error, "ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
    const { mode } = cipher;
    if (!takesIv(cipher, ivBytes.length))
      throw nativeError(TypeError, "ERR_CRYPTO_INVALID_IV", "Invalid initialization vector");
    if (mode === "gcm" || mode === "chacha") {
      if (tagLength !== undefined && !takesTag(mode, tagLength)) throw badTag(tagLength);
      authentications.set(this, {
        mode,
        tagLength: tagLength ?? (mode === "chacha" ? FULL_TAG : undefined),
      });
    }
    if (keyBytes.length !== cipher.keyLength)
      throw nativeError(RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
    this.#engine =
      mode === "wrap"
        ? keyWrap(keyBytes, ivBytes, encrypt)
        : new Symmetric(mode, keyBytes, ivBytes, encrypt);
    this.#encrypt = encrypt;
  }

  /** @param {Uint8Array} bytes @param {any} encoding @param {"write" | "end"} how */
  #output(bytes, encoding, how) {
    if (!encoding || encoding === "buffer") return toBuffer(bytes);
    const name = normalizeEncoding(encoding);
    if (!name) throw unknownEncoding(encoding);
    this.#decoder ??= new stringDecoder.StringDecoder(name);
    if (this.#decoder.encoding !== name)
      throw coded(Error, "ERR_INTERNAL_ASSERTION", "Cannot change encoding");
    return this.#decoder[how](toBuffer(bytes));
  }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const bytes = toData(data, inputEncoding);
    if (!this.#engine) throw new Error("Trying to add data in unsupported state");
    this.#started ||= bytes.length > 0;
    return this.#output(this.#engine.update(bytes), outputEncoding, "write");
  }

  /** @param {string} [outputEncoding] */
  final(outputEncoding) {
    const engine = this.#engine;
    if (!engine) throw nativeError(Error, "ERR_CRYPTO_INVALID_STATE", "Invalid state");
    this.#engine = undefined;
    const last = engine.finish();
    const authentication = authentications.get(this);
    if (authentication && engine.tag) {
      const tag = engine.tag.subarray(0, authentication.tagLength);
      if (this.#encrypt) authentication.tag = tag;
      else if (!sameBytes(tag, authentication.tag ?? EMPTY))
        throw new Error("Unsupported state or unable to authenticate data");
    }
    return this.#output(last, outputEncoding, "end");
  }

  /** @param {unknown} [padded] */
  setAutoPadding(padded) {
    if (!this.#engine) throw wrongState("setAutoPadding");
    this.#engine.padded = Boolean(padded);
    return this;
  }

  /** @param {unknown} data @param {any} [options] */
  setAAD(data, options) {
    const bytes = toBytes(data, "aadbuf", options?.encoding);
    if (!this.#engine?.associate || !authentications.has(this) || this.#started)
      throw wrongState("setAAD");
    this.#engine.associate(bytes);
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} callback */
  _transform(chunk, encoding, callback) {
    this.push(this.update(chunk, encoding));
    callback();
  }

  /** @param {(error?: Error) => void} callback */
  _flush(callback) {
    try {
      this.push(this.final());
    } catch (error) {
      return callback(error);
    }
    return callback();
  }
}

export class Cipheriv extends CipherBase {
  /** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
  constructor(name, key, iv, options) {
    super(true, name, key, iv, options);
  }

  getAuthTag() {
    const tag = authentications.get(this)?.tag;
    if (!tag) throw wrongState("getAuthTag");
    return toBuffer(copyOf(tag));
  }
}

export class Decipheriv extends CipherBase {
  /** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
  constructor(name, key, iv, options) {
    super(false, name, key, iv, options);
  }

  /** @param {unknown} tag @param {string} [encoding] */
  setAuthTag(tag, encoding) {
    const bytes = toBytes(tag, "buffer", encoding);
    const authentication = authentications.get(this);
    if (!authentication || authentication.tag) throw wrongState("setAuthTag");
    const { mode, tagLength = bytes.length } = authentication;
    if (bytes.length !== tagLength || !takesTag(mode, tagLength)) throw badTag(bytes.length);
    if (authentication.tagLength === undefined && tagLength !== FULL_TAG) {
      warnOfDeprecation(
        "DEP0182",
        "Using AES-GCM authentication tags of less than 128 bits without specifying the authTagLength option when " +
          "initializing decryption is deprecated.",
      );
    }
    Object.assign(authentication, { tagLength, tag: copyOf(bytes) });
    return this;
  }
}
