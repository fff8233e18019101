// CryptoKey, and the usages that a key of each algorithm may have.

import { illegalConstructor, invalidThis } from "../../internal/errors.js";
import { cloneSelf, structuredClone } from "../../web/clone.js";
import { DOMException } from "../../web/dom-exception.js";
import { defineInterface, internal, pick, showAs } from "../../web/idl.js";
import { cryptoKeys } from "../brands.js";

/** @typedef {import("../brands.js").WebKey} WebKey */

/** @param {object} key */
function inside(key) {
  const state = cryptoKeys.get(key);
  if (!state) throw invalidThis("CryptoKey");
  return state;
}

/** @type {WeakMap<object, Pick<WebKey, "algorithm" | "usages">>} */
const copies = new WeakMap();

/** What a script reads is a copy, so that changing it does not change the key. @param {object} key */
function shown(key) {
  const { algorithm, usages } = inside(key);
  const copy = copies.get(key) ?? structuredClone({ algorithm, usages });
  copies.set(key, copy);
  return copy;
}

export class CryptoKey {
  /** @param {unknown} token @param {WebKey} state */
  constructor(token, state) {
    if (token !== internal) throw illegalConstructor();
    cryptoKeys.set(this, state);
  }

  get type() {
    return inside(this).material.type;
  }

  get extractable() {
    return inside(this).extractable;
  }

  get algorithm() {
    return shown(this).algorithm;
  }

  get usages() {
    return shown(this).usages;
  }

  [cloneSelf]() {
    return new CryptoKey(internal, inside(this));
  }
}
defineInterface(CryptoKey);
showAs(CryptoKey, (key) => ({
  type: key.type,
  ...pick(inside(key), ["extractable", "algorithm", "usages"]),
}));

const SIGNING = { private: ["sign"], public: ["verify"] };
const AGREEING = { private: ["deriveKey", "deriveBits"], public: [] };
const ENCRYPTING = { secret: ["encrypt", "decrypt", "wrapKey", "unwrapKey"] };
const DERIVING = { secret: ["deriveKey", "deriveBits"] };

/** @type {Record<string, { secret?: string[], private?: string[], public?: string[] }>} */
export const USAGES = {
  "RSASSA-PKCS1-v1_5": SIGNING,
  "RSA-PSS": SIGNING,
  "RSA-OAEP": { private: ["decrypt", "unwrapKey"], public: ["encrypt", "wrapKey"] },
  ECDSA: SIGNING,
  Ed25519: SIGNING,
  ECDH: AGREEING,
  X25519: AGREEING,
  "AES-CTR": ENCRYPTING,
  "AES-CBC": ENCRYPTING,
  "AES-GCM": ENCRYPTING,
  "AES-KW": { secret: ["wrapKey", "unwrapKey"] },
  HMAC: { secret: ["sign", "verify"] },
  HKDF: DERIVING,
  PBKDF2: DERIVING,
};

/** @param {string} name @param {string[]} usages @param {string[]} admitted */
export function checkUsages(name, usages, admitted) {
  if (usages.some((usage) => !admitted.includes(usage))) {
    const family = name.replace(/^(AES|RSA).*/, "$1");
    throw new DOMException(
      `Unsupported key usage for ${/^[AEH]/.test(name) ? "an" : "a"} ${family} key`,
      "SyntaxError",
    );
  }
}
