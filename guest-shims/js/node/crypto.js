// node:crypto.

import { ECDH, diffieHellman } from "../crypto/agreement.js";
import { BYTE_TYPES, isBytesOrText, sameBytes, toBytes } from "../crypto/bytes.js";
import { getCipherInfo, getCiphers } from "../crypto/cipher-names.js";
import { Cipheriv, Decipheriv } from "../crypto/cipher.js";
import { constants } from "../crypto/constants.js";
import { CURVES } from "../crypto/curves.js";
import { getHashes } from "../crypto/digest.js";
import { nativeError } from "../crypto/errors.js";
import * as generation from "../crypto/generate.js";
import { Hash, Hmac, hash } from "../crypto/hash.js";
import * as derivation from "../crypto/kdf.js";
import { KeyObject, createPrivateKey, createPublicKey, createSecretKey } from "../crypto/keys.js";
import {
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  randomUUIDv7,
} from "../crypto/random.js";
import * as rsa from "../crypto/rsa.js";
import { Sign, Verify, sign, verify } from "../crypto/sign.js";
import { toCryptoKey } from "../crypto/web/from-key-object.js";
import { getRandomValues, subtle, webcrypto } from "../crypto/web/crypto.js";

/** @param {unknown} first @param {unknown} second */
function timingSafeEqual(first, second) {
  const [a, b] = [first, second].map((value, index) => {
    if (typeof value !== "string" && isBytesOrText(value)) return toBytes(value, "");
    const types = `${BYTE_TYPES.slice(0, -1).join(", ")}, or ${BYTE_TYPES.at(-1)}`;
    throw nativeError(
      TypeError,
      "ERR_INVALID_ARG_TYPE",
      `The "buf${index + 1}" argument must be an instance of ${types}.`,
    );
  });
  if (a.length !== b.length) {
    throw nativeError(
      RangeError,
      "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH",
      "Input buffers must have the same byte length",
    );
  }
  return sameBytes(a, b);
}

/** As in Node, a class can be called without `new`. @param {Function} Class */
function callable(Class) {
  const wrapped = new Proxy(Class, {
    apply: (target, _self, args) => Reflect.construct(target, args),
  });
  Object.defineProperty(Class.prototype, "constructor", { value: wrapped });
  return wrapped;
}

const classes = { Hash, Hmac, Cipheriv, Decipheriv, Sign, Verify, ECDH };
const factories = Object.entries(classes).map(([name, Class]) => {
  const create = (/** @type {unknown[]} */ ...args) => Reflect.construct(Class, args);
  return [`create${name}`, Object.defineProperty(create, "name", { value: `create${name}` })];
});

const crypto = {
  ...Object.fromEntries(Object.entries(classes).map(([name, Class]) => [name, callable(Class)])),
  ...Object.fromEntries(factories),
  ...generation,
  ...derivation,
  ...rsa,
  KeyObject,
  constants,
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  diffieHellman,
  getCipherInfo,
  getCiphers,
  getCurves: () => Object.keys(CURVES),
  getFips: () => 0,
  getHashes,
  getRandomValues,
  hash,
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  randomUUIDv7,
  sign,
  subtle,
  timingSafeEqual,
  verify,
  webcrypto,
};

Object.defineProperty(KeyObject.prototype, "toCryptoKey", {
  value: toCryptoKey,
  writable: true,
  configurable: true,
});

Object.defineProperty(crypto, "fips", { value: 0 });
for (const alias of ["pseudoRandomBytes", "prng", "rng"]) {
  Object.defineProperty(crypto, alias, { value: randomBytes, writable: true, configurable: true });
}

export default crypto;
