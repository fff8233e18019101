// The arguments of SubtleCrypto's methods, converted as Web IDL says and copied before any waiting.

import { unsupported } from "../../core/unsupported.js";
import { bytesOf } from "../../internal/encodings.js";
import { isArrayBuffer } from "../../internal/types.js";
import { DOMException } from "../../web/dom-exception.js";
import { cryptoKeys } from "../brands.js";
import { copyOf } from "../bytes.js";
import { nativeError } from "../errors.js";

/** @typedef {(value: any, label: string) => any} Converter */

const KEY_USAGES = [
  "encrypt",
  "decrypt",
  "sign",
  "verify",
  "deriveKey",
  "deriveBits",
  "wrapKey",
  "unwrapKey",
];

/** @param {string} label @param {string} expected */
const wrongType = (label, expected) =>
  nativeError(TypeError, "ERR_INVALID_ARG_TYPE", `${label} is not ${expected}.`);

/** @param {unknown} value @param {string} label */
export function toSource(value, label) {
  if (ArrayBuffer.isView(value) && !isArrayBuffer(value.buffer)) {
    throw nativeError(
      TypeError,
      "ERR_INVALID_ARG_TYPE",
      `${label} is a view on a SharedArrayBuffer, which is not allowed.`,
    );
  }
  if (ArrayBuffer.isView(value) || isArrayBuffer(value))
    return copyOf(bytesOf(/** @type {ArrayBuffer} */ (value)));
  throw wrongType(label, "instance of ArrayBuffer, Buffer, TypedArray, or DataView");
}

/** @param {any} value @param {string} label */
export function toKey(value, label) {
  const key = cryptoKeys.get(value);
  if (!key) throw wrongType(label, "of type CryptoKey");
  return key;
}

/** @param {unknown} value @param {string} label @param {string} type @param {string[]} admitted */
function toEnum(value, label, type, admitted) {
  const text = `${value}`;
  if (admitted.includes(text)) return text;
  throw nativeError(
    TypeError,
    "ERR_INVALID_ARG_VALUE",
    `${label} '${text}' is not a valid enum value of type ${type}.`,
  );
}

/** @param {unknown} value @param {string} label */
export function toFormat(value, label) {
  if (/^raw-(?:secret|public|seed|private)$/.test(`${value}`))
    throw unsupported(`The key format ${value}`);
  return toEnum(value, label, "KeyFormat", ["raw", "pkcs8", "spki", "jwk"]);
}

/** @param {any} value @param {string} label @returns {string[]} */
export function toUsages(value, label) {
  if (typeof value !== "object" || !value?.[Symbol.iterator]) {
    throw nativeError(
      TypeError,
      "ERR_INVALID_ARG_TYPE",
      `${label} can not be converted to sequence.`,
    );
  }
  const given = Array.from(value, (usage) => toEnum(usage, label, "KeyUsage", KEY_USAGES));
  return KEY_USAGES.filter((usage) => given.includes(usage));
}

/** @param {number} max @returns {Converter} */
const upTo = (max) => (value, label) => {
  const number = Math.trunc(Number(value));
  if (!Number.isFinite(number)) throw wrongType(label, "a finite number");
  if (number >= 0 && number <= max) return number + 0;
  throw nativeError(
    TypeError,
    "ERR_OUT_OF_RANGE",
    `${label} is outside the expected range of 0 to ${max}.`,
  );
};

/** @type {Converter} */
const hash = (value) => normalize(value, "digest");
const long = upTo(2 ** 32 - 1);
const octet = upTo(255);

/** @param {string[]} names @param {Record<string, Converter>} members */
const each = (names, members) => Object.fromEntries(names.map((name) => [name, members]));

const ONLY_IN_NODE =
  /^(?:(?:ED|X)448|ML-(?:DSA|KEM)-\d+|AES-OCB|CHACHA20-POLY1305|ARGON2I?D?|(?:CSHAKE|KMAC|TURBOSHAKE|KT)\d+)$/;

const RSA = ["RSASSA-PKCS1-v1_5", "RSA-PSS", "RSA-OAEP"];
const AES = ["AES-CTR", "AES-CBC", "AES-GCM", "AES-KW"];
const HMAC = { HMAC: { hash, "length?": long } };
const CURVED = { ...each(["ECDSA", "ECDH"], { namedCurve: String }), Ed25519: {}, X25519: {} };
const CIPHERS = {
  "RSA-OAEP": { "label?": toSource },
  "AES-CBC": { iv: toSource },
  "AES-GCM": { iv: toSource, "additionalData?": toSource, "tagLength?": octet },
  "AES-CTR": { counter: toSource, length: octet },
};

/** For each operation, its algorithms and their members. A name that ends in "?" is optional. */
const OPERATIONS = {
  digest: each(["SHA-1", "SHA-256", "SHA-384", "SHA-512", "SHA3-256", "SHA3-384", "SHA3-512"], {}),
  sign: {
    "RSASSA-PKCS1-v1_5": {},
    "RSA-PSS": { saltLength: long },
    ECDSA: { hash },
    Ed25519: {},
    HMAC: {},
  },
  encrypt: CIPHERS,
  wrap: { ...CIPHERS, "AES-KW": {} },
  derive: {
    ...each(["ECDH", "X25519"], { public: toKey }),
    HKDF: { hash, salt: toSource, info: toSource },
    PBKDF2: { hash, salt: toSource, iterations: long },
  },
  generate: {
    ...each(RSA, { hash, modulusLength: long, publicExponent: toSource }),
    ...each(AES, { length: upTo(65535) }),
    ...CURVED,
    ...HMAC,
  },
  import: { ...each(RSA, { hash }), ...each([...AES, "HKDF", "PBKDF2"], {}), ...CURVED, ...HMAC },
  length: { ...each(AES, { length: upTo(65535) }), ...each(["HKDF", "PBKDF2"], {}), ...HMAC },
};

/** @param {string} member */
const missing = (member) =>
  nativeError(
    TypeError,
    "ERR_MISSING_OPTION",
    `Failed to normalize algorithm: '${member}' is required in the passed algorithm.`,
  );

/** @param {any} given @param {keyof typeof OPERATIONS} operation @returns {Record<string, any> & { name: string }} */
export function normalize(given, operation) {
  const source = Object(given) === given ? given : { name: `${given}` };
  if (source.name === undefined) throw missing("name");
  const wanted = `${source.name}`.toUpperCase();
  /** @type {Record<string, Record<string, Converter>>} */
  const algorithms = OPERATIONS[operation];
  const name = Object.keys(algorithms).find((known) => known.toUpperCase() === wanted);
  if (!name && ONLY_IN_NODE.test(wanted)) throw unsupported(`The algorithm ${source.name}`);
  if (!name) throw new DOMException("Unrecognized algorithm name", "NotSupportedError");
  /** @type {Record<string, any> & { name: string }} */
  const algorithm = { name };
  for (const [declared, convert] of Object.entries(algorithms[name])) {
    const member = declared.replace("?", "");
    const value = source[member];
    if (value !== undefined)
      algorithm[member] = convert(
        value,
        `Failed to normalize algorithm: '${member}' of the passed algorithm`,
      );
    else if (member === declared) throw missing(member);
  }
  return algorithm;
}

/** The host's name for a hash. @param {{ name: string }} hash */
export const digestName = (hash) => hash.name.replace("SHA-", "sha").toLowerCase();
