// CryptoKey, and the usages that a key of each algorithm may have.

import { illegalConstructor, invalidThis } from "../../internal/errors.js";
import { cloneSelf } from "../../web/clone.js";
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
    return inside(this).algorithm;
  }

  get usages() {
    return inside(this).usages;
  }

  [cloneSelf]() {
    return new CryptoKey(internal, inside(this));
  }
}
defineInterface(CryptoKey);
showAs(CryptoKey, (key) => pick(key, ["type", "extractable", "algorithm", "usages"]));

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
    throw new DOMException(`Unsupported key usage for ${/^[AEH]/.test(name) ? "an" : "a"} ${name} key`, "SyntaxError");
  }
}
