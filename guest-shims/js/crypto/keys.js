// KeyObject, and the many forms in which a key may be given.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import {
  coded,
  invalidArgType,
  invalidArgValue,
  invalidThis,
  validateObject,
  validateOneOf,
} from "../internal/errors.js";
import { cloneSelf } from "../web/clone.js";
import { cryptoKeys, isKeyObject, keyObjects, materialOf } from "./brands.js";
import { BYTE_TYPES, copyOf, isBytesOrText, sameBytes, toBuffer, toBytes } from "./bytes.js";
import { findCipher } from "./cipher-names.js";
import { isCurve } from "./curves.js";
import { nativeError, opensslError, wrongKeyObjectType } from "./errors.js";
import { publicParts, readJwk, readPem, writeJwk, writePem } from "./formats.js";
import { encryptTraditionally } from "./legacy-pem.js";

/** @typedef {import("./brands.js").Material} Material */
/** @typedef {import("./brands.js").Parts} Parts */

/** Proves to the constructor that the material is ours. */
const MINT = Symbol("mint");

/** @param {object} key @returns {any} */
function inside(key) {
  const material = keyObjects.get(key);
  if (!material) throw invalidThis("KeyObject");
  return material;
}

/** @param {string} kind */
export const keyTypeOf = (kind) => (isCurve(kind) ? "ec" : kind);

/** @param {Uint8Array} number big-endian, with no leading zero */
export const bitLength = (number) => number.length * 8 - (Math.clz32(number[0]) - 24);

export class KeyObject {
  /** @param {unknown} type @param {unknown} handle @param {Material} material */
  constructor(type, handle, material) {
    if (type !== "secret" && type !== "public" && type !== "private")
      throw invalidArgValue("type", type);
    if (handle !== MINT) throw invalidArgType("handle", "object", handle);
    keyObjects.set(this, material);
  }

  /** @param {any} key */
  static from(key) {
    const material = cryptoKeys.get(key)?.material;
    if (!material) throw invalidArgType("key", "CryptoKey", key);
    return keyObjectOf(material);
  }

  get type() {
    return inside(this).type;
  }

  /** @param {object} other */
  equals(other) {
    if (!isKeyObject(other)) throw invalidArgType("otherKeyObject", "KeyObject", other);
    const [a, b] = [inside(this), inside(other)];
    if (a.type !== b.type) return false;
    if (a.type === "secret") return sameBytes(a.bytes, b.bytes);
    return (
      a.parts.kind === b.parts.kind &&
      ["point", "n", "e"].every((name) => sameBytes(a.parts[name], b.parts[name]))
    );
  }

  [cloneSelf]() {
    return keyObjectOf(inside(this));
  }
}
Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, {
  value: "KeyObject",
  configurable: true,
});

class SecretKeyObject extends KeyObject {
  get symmetricKeySize() {
    return inside(this).bytes.length;
  }

  /** @param {any} [options] */
  export(options = {}) {
    validateObject(options, "options");
    validateOneOf(options.format, "options.format", [undefined, "buffer", "jwk"]);
    return options.format === "jwk" ? writeJwk(inside(this)) : toBuffer(copyOf(inside(this).bytes));
  }
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType() {
    return keyTypeOf(inside(this).parts.kind);
  }

  get asymmetricKeyDetails() {
    const { kind, n, e } = inside(this).parts;
    if (kind === "rsa")
      return {
        modulusLength: bitLength(n),
        publicExponent: BigInt(`0x${toBuffer(e).toString("hex")}`),
      };
    return isCurve(kind) ? { namedCurve: kind } : {};
  }

  /** @param {any} options */
  export(options) {
    const { type, parts } = inside(this);
    return exporterFor(type, parts.kind, options)(parts);
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

/** @param {Material} material @returns {KeyObject} */
export function keyObjectOf(material) {
  const Class = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject }[
    material.type
  ];
  return new Class(material.type, MINT, material);
}

/** @param {string} encoding @param {string} reason */
const incompatible = (encoding, reason) =>
  coded(
    Error,
    "ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS",
    `The selected key encoding ${encoding} ${reason}.`,
  );

/**
 * Checks the options at once, so that a key is not generated in vain.
 * @param {"public" | "private"} side @param {string} kind @param {any} options @param {string} [name]
 * @returns {(parts: Parts) => unknown}
 */
export function exporterFor(side, kind, options, name = "options") {
  validateObject(options, name);
  const { format, type, cipher, passphrase } = options;
  const isPrivate = side === "private";
  if (format === "jwk") {
    if (isPrivate && passphrase !== undefined)
      throw incompatible("jwk", "does not support encryption");
    return (parts) => writeJwk({ type: side, parts });
  }
  if (format !== "pem" && format !== "der") throw invalidArgValue(`${name}.format`, format);
  if (!(isPrivate ? ["pkcs1", "pkcs8", "sec1"] : ["pkcs1", "spki"]).includes(type))
    throw invalidArgValue(`${name}.type`, type);
  if (type === "pkcs1" && kind !== "rsa") throw incompatible(type, "can only be used for RSA keys");
  if (type === "sec1" && !isCurve(kind)) throw incompatible(type, "can only be used for EC keys");
  const protection = isPrivate ? protectionOf(format, type, cipher, passphrase, name) : undefined;
  return (parts) => {
    if (protection && type !== "pkcs8") {
      const { headers, data } = encryptTraditionally(
        call("crypto.encodeKey", type, parts, undefined),
        ...protection,
      );
      return writePem(data, type, true, false).replace("\n", `\n${headers}`);
    }
    const der = call("crypto.encodeKey", type, isPrivate ? parts : publicParts(parts), protection);
    return format === "der"
      ? toBuffer(der)
      : writePem(der, type, isPrivate, protection !== undefined);
  };
}

/**
 * @param {string} format @param {string} type @param {unknown} cipher @param {unknown} passphrase @param {string} name
 * @returns {[keyLength: number, passphrase: Uint8Array] | undefined}
 */
function protectionOf(format, type, cipher, passphrase, name) {
  if ((cipher ?? passphrase) === undefined) return undefined;
  if (typeof cipher !== "string") throw invalidArgValue(`${name}.cipher`, cipher);
  if (format === "der" && type !== "pkcs8") throw incompatible(type, "does not support encryption");
  if (!isBytesOrText(passphrase)) throw invalidArgValue(`${name}.passphrase`, passphrase);
  const found = findCipher(cipher);
  if (!found) throw nativeError(Error, "ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
  if (found.mode !== "cbc") throw unsupported("Encrypting a key other than with AES-CBC");
  return [found.keyLength, toBytes(passphrase, "passphrase")];
}

/** @param {unknown} key @param {string} [encoding] @returns {Uint8Array} */
export function secretBytes(key, encoding) {
  const material = materialOf(key);
  if (material?.type === "secret") return material.bytes;
  if (material) throw wrongKeyObjectType(material.type, "secret");
  if (!isBytesOrText(key))
    throw invalidArgType("key", [...BYTE_TYPES, "string", "KeyObject", "CryptoKey"], key);
  return toBytes(key, "key", encoding);
}

/** @param {Uint8Array} der @param {unknown} type @param {boolean} wantsPrivate @param {Uint8Array} [passphrase] */
function readDer(der, type, wantsPrivate, passphrase) {
  const admitted = ["pkcs1", "pkcs8", "sec1", ...(wantsPrivate ? [] : ["spki"])];
  if (typeof type !== "string" || !admitted.includes(type))
    throw invalidArgValue("options.type", type);
  const wrongTag = () =>
    opensslError("ERR_OSSL_ASN1_WRONG_TAG", "068000A8", "asn1 encoding routines", "wrong tag");
  const unreadable = () =>
    type === "spki" ? new Error("Failed to read asymmetric key") : wrongTag();
  let parts;
  try {
    parts = call("crypto.decodeKey", type, der, passphrase);
  } catch (error) {
    throw error.code === "ERR_OSSL_UNSUPPORTED" ? unreadable() : error;
  }
  if (wantsPrivate && parts.d.length === 0) throw wrongTag();
  return parts;
}

/**
 * A key given as a KeyObject, a CryptoKey or PEM, or as one of these, DER or JWK in `{ key }`.
 * @param {any} given @param {boolean} wantsPrivate else either kind will do
 * @returns {Parts}
 */
export function asymmetricParts(given, wantsPrivate) {
  const wrapped =
    typeof given === "object" && given !== null && !materialOf(given) && !isBytesOrText(given);
  const { key, format = "pem", type, encoding, passphrase } = wrapped ? given : { key: given };
  const material = materialOf(key);
  if (material) {
    if (material.type === "private" || (material.type === "public" && !wantsPrivate))
      return material.parts;
    throw wrongKeyObjectType(material.type, wantsPrivate ? "private" : "private or public");
  }
  if (format === "jwk") {
    validateObject(key, "key.key");
    return readJwk(key, wantsPrivate);
  }
  if (!isBytesOrText(key)) {
    throw invalidArgType(
      wrapped ? "key.key" : "key",
      [...BYTE_TYPES, "string", "KeyObject", "CryptoKey"],
      key,
    );
  }
  const bytes = toBytes(key, "key", encoding);
  const secret =
    passphrase === undefined ? undefined : toBytes(passphrase, "key.passphrase", encoding);
  if (format === "pem") return readPem(bytes, wantsPrivate, secret);
  if (format === "der") return readDer(bytes, type, wantsPrivate, secret);
  throw invalidArgValue("options.format", format);
}

/** @param {unknown} key @param {string} [encoding] */
export function createSecretKey(key, encoding) {
  if (!isBytesOrText(key)) throw invalidArgType("key", BYTE_TYPES, key);
  return keyObjectOf({ type: "secret", bytes: copyOf(toBytes(key, "key", encoding)) });
}

/** @param {any} key */
export function createPublicKey(key) {
  const type = (materialOf(key) ?? materialOf(key?.key))?.type;
  if (type && type !== "private") throw wrongKeyObjectType(type, "private");
  return keyObjectOf({ type: "public", parts: publicParts(asymmetricParts(key, false)) });
}

/** @param {any} key */
export function createPrivateKey(key) {
  if (materialOf(key) ?? materialOf(key?.key))
    throw invalidArgType("key", ["string", ...BYTE_TYPES], key.key ?? key);
  return keyObjectOf({ type: "private", parts: asymmetricParts(key, true) });
}
