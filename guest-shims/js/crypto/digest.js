// The hash functions, their many names, and a hash or HMAC in progress.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { joinBytes } from "../web/idl.js";
import { EMPTY, PIECE, copyOf, piecesOf } from "./bytes.js";
import { nativeError } from "./errors.js";

/**
 * Each function by the host's name: its size in bytes, then the other names that `getHashes` lists.
 */
const FUNCTIONS = /** @type {Record<string, [number, ...string[]]>} */ ({
  md5: [16, "RSA-MD5", "md5WithRSAEncryption", "ssl3-md5"],
  ripemd160: [20, "RSA-RIPEMD160", "ripemd", "ripemd160WithRSA", "rmd160"],
  sha1: [20, "RSA-SHA1", "RSA-SHA1-2", "sha1WithRSAEncryption", "ssl3-sha1"],
});
for (const bits of [224, 256, 384, 512]) {
  FUNCTIONS[`sha${bits}`] = [bits / 8, `RSA-SHA${bits}`, `sha${bits}WithRSAEncryption`];
  FUNCTIONS[`sha3-${bits}`] = [
    bits / 8,
    `RSA-SHA3-${bits}`,
    `id-rsassa-pkcs1-v1_5-with-sha3-${bits}`,
  ];
  if (bits <= 256)
    FUNCTIONS[`sha512-${bits}`] = [
      bits / 8,
      `RSA-SHA512/${bits}`,
      `sha512-${bits}WithRSAEncryption`,
    ];
}

const BY_NAME = new Map(
  Object.entries(FUNCTIONS).flatMap(([own, [, ...others]]) =>
    [own, ...others].map((name) => [name.toLowerCase(), own]),
  ),
);
const ONLY_IN_NODE =
  /^(blake2[bs]-?\d+|shake-?(128|256)|md5-sha1|(rsa-)?sm3(withrsaencryption)?|\d+(\.\d+)+)$/;

export const getHashes = () =>
  Object.entries(FUNCTIONS)
    .flatMap(([own, [, ...others]]) => [own, ...others])
    .sort();

/** @param {string} name @returns {string | undefined} the host's name, if Node knows the function */
export function findDigest(name) {
  const lower = name.toLowerCase();
  const own =
    BY_NAME.get(lower) ??
    BY_NAME.get(lower.replace(/^(sha|ripemd)2?-(1|\d{3})/, "$1$2").replace("/", "-"));
  if (!own && ONLY_IN_NODE.test(lower)) throw unsupported(`The hash ${name}`);
  return own;
}

/** @param {string} name */
export function digestNamed(name) {
  const own = findDigest(name);
  if (!own) throw nativeError(TypeError, "ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${name}`);
  return own;
}

/** @param {string} own the host's name */
export const digestSize = (own) => FUNCTIONS[own][0];

/** Small updates are gathered up to this many bytes, so that most hashes cost one host call. */
const GATHERED = 4096;

export class Digest {
  /** @type {Uint8Array | null} */
  #state = null;
  /** @type {Uint8Array[]} */
  #gathered = [];
  #gatheredBytes = 0;
  #key;

  /** @param {string} name the host's name @param {Uint8Array} [key] makes it an HMAC */
  constructor(name, key) {
    this.name = name;
    this.#key = key && copyOf(key);
  }

  #takeGathered() {
    const bytes =
      this.#gathered.length > 1 ? joinBytes(this.#gathered) : (this.#gathered[0] ?? EMPTY);
    this.#gathered = [];
    this.#gatheredBytes = 0;
    return bytes;
  }

  /** @param {Uint8Array} bytes */
  #send(bytes) {
    this.#state = call("crypto.hashUpdate", this.name, this.#key, this.#state, bytes);
  }

  /** @param {Uint8Array} bytes */
  update(bytes) {
    if (bytes.length === 0) return this;
    if (this.#gatheredBytes > 0 && this.#gatheredBytes + bytes.length > GATHERED)
      this.#send(this.#takeGathered());
    if (bytes.length > GATHERED) {
      for (const piece of piecesOf(bytes)) this.#send(piece);
    } else {
      this.#gathered.push(copyOf(bytes));
      this.#gatheredBytes += bytes.length;
    }
    return this;
  }

  copy() {
    if (this.#gatheredBytes > 0) this.#send(this.#takeGathered());
    const copy = new Digest(this.name, this.#key);
    copy.#state = this.#state;
    return copy;
  }

  /** @returns {Uint8Array} */
  finish() {
    return call("crypto.hashFinish", this.name, this.#key, this.#state, this.#takeGathered());
  }
}

/** @param {string} name the host's name @param {Uint8Array} bytes @param {Uint8Array} [key] @returns {Uint8Array} */
export const digestOf = (name, bytes, key) =>
  bytes.length > PIECE
    ? new Digest(name, key).update(bytes).finish()
    : call("crypto.hashFinish", name, key, null, bytes);
