// PBKDF2, scrypt and HKDF.

import { call, start } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import {
  coded,
  invalidArgType,
  outOfRange,
  validateFunction,
  validateInt32,
  validateInteger,
  validateString,
  validateUint32,
} from "../internal/errors.js";
import { isKeyObject } from "./brands.js";
import { BYTE_TYPES, copyOf, isBytesOrText, toBuffer, toBytes } from "./bytes.js";
import { digestNamed, digestSize } from "./digest.js";
import { nativeError, settle } from "./errors.js";
import { secretBytes } from "./keys.js";

const MAX_HKDF_INFO = 1024;
const MAX_SCRYPT_FACTOR = 0xffff;

/** @param {unknown} password @param {unknown} salt @param {unknown} iterations @param {unknown} keylen @param {unknown} digest @returns {import("../core/host.js").Args<"crypto.pbkdf2">} */
function pbkdf2Arguments(password, salt, iterations, keylen, digest) {
  validateString(digest, "digest");
  const inputs = /** @type {const} */ ([toBytes(password, "password"), toBytes(salt, "salt")]);
  validateInt32(iterations, "iterations", 1);
  validateInt32(keylen, "keylen", 0);
  return [digestNamed(digest), ...inputs, iterations, keylen];
}

/** @param {Parameters<typeof pbkdf2Arguments>} args */
export const pbkdf2Sync = (...args) => toBuffer(call("crypto.pbkdf2", ...pbkdf2Arguments(...args)));

/** @param {unknown} password @param {unknown} salt @param {unknown} iterations @param {unknown} keylen @param {unknown} digest @param {Function} callback */
export function pbkdf2(password, salt, iterations, keylen, digest, callback) {
  const args = pbkdf2Arguments(
    password,
    salt,
    iterations,
    keylen,
    typeof digest === "function" ? undefined : digest,
  );
  validateFunction(callback, "callback");
  settle(
    start("crypto.pbkdf2", ...args).then((key) => [toBuffer(key)]),
    callback,
  );
}

/** @param {any} options @param {string} short @param {string} long @param {number} fallback */
function scryptOption(options, short, long, fallback) {
  const given = [short, long].filter((name) => options[name] !== undefined);
  if (given.length > 1) {
    const message = `Option "${short}" cannot be used in combination with option "${long}"`;
    throw coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
  }
  if (given.length === 0) return fallback;
  validateUint32(options[given[0]], given[0]);
  return options[given[0]] || fallback;
}

/** @param {unknown} password @param {unknown} salt @param {unknown} keylen @param {any} [given] @returns {import("../core/host.js").Args<"crypto.scrypt">} */
function scryptArguments(password, salt, keylen, given) {
  const inputs = /** @type {const} */ ([toBytes(password, "password"), toBytes(salt, "salt")]);
  validateInt32(keylen, "keylen", 0);
  const options = given ?? {};
  const n = scryptOption(options, "N", "cost", 16384);
  const r = scryptOption(options, "r", "blockSize", 8);
  const p = scryptOption(options, "p", "parallelization", 1);
  if (options.maxmem !== undefined) validateInteger(options.maxmem, "maxmem", 0);
  /** @param {string} detail */
  const invalid = (detail) =>
    nativeError(RangeError, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", `Invalid scrypt params${detail}`);
  const logN = 31 - Math.clz32(n);
  if (n < 2 || n !== 2 ** logN) throw invalid("");
  if (logN >= 16 * r || 128 * r * (n + p + 2) > (options.maxmem || 32 << 20)) {
    throw invalid(": error:030000AC:digital envelope routines::memory limit exceeded");
  }
  if (Math.max(r, p) > MAX_SCRYPT_FACTOR)
    throw unsupported(`scrypt with r or p above ${MAX_SCRYPT_FACTOR}`);
  return [...inputs, logN, r, p, keylen];
}

/** @param {Parameters<typeof scryptArguments>} args */
export const scryptSync = (...args) => toBuffer(call("crypto.scrypt", ...scryptArguments(...args)));

/** @param {unknown} password @param {unknown} salt @param {unknown} keylen @param {any} options @param {Function} [callback] */
export function scrypt(password, salt, keylen, options, callback) {
  const args = scryptArguments(
    password,
    salt,
    keylen,
    callback === undefined ? undefined : options,
  );
  validateFunction(callback ?? options, "callback");
  settle(
    start("crypto.scrypt", ...args).then((key) => [toBuffer(key)]),
    callback ?? options,
  );
}

/** @param {unknown} digest @param {unknown} key @param {unknown} salt @param {unknown} info @param {unknown} length @returns {import("../core/host.js").Args<"crypto.hkdf">} */
function hkdfArguments(digest, key, salt, info, length) {
  validateString(digest, "digest");
  if (!isKeyObject(key) && !isBytesOrText(key))
    throw invalidArgType("ikm", ["string", "SecretKeyObject", ...BYTE_TYPES], key);
  const inputs = /** @type {const} */ ([
    secretBytes(key),
    toBytes(salt, "salt"),
    toBytes(info, "info"),
  ]);
  validateInteger(length, "length", 0, 2 ** 32);
  if (inputs[2].length > MAX_HKDF_INFO) {
    throw outOfRange("info", `must not contain more than ${MAX_HKDF_INFO} bytes`, inputs[2].length);
  }
  const name = digestNamed(digest);
  if (length > 255 * digestSize(name))
    throw nativeError(RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
  return [name, ...inputs, length];
}

/** @param {Parameters<typeof hkdfArguments>} args */
export const hkdfSync = (...args) => copyOf(call("crypto.hkdf", ...hkdfArguments(...args))).buffer;

/** @param {unknown} digest @param {unknown} key @param {unknown} salt @param {unknown} info @param {unknown} length @param {Function} callback */
export function hkdf(digest, key, salt, info, length, callback) {
  const args = hkdfArguments(digest, key, salt, info, length);
  validateFunction(callback, "callback");
  settle(
    start("crypto.hkdf", ...args).then((derived) => [copyOf(derived).buffer]),
    callback,
  );
}
