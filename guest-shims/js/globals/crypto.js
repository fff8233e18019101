import { defineGlobals } from "../core/define.js";
import { Crypto, webcrypto } from "../crypto/web/crypto.js";
import { CryptoKey } from "../crypto/web/key.js";
import { SubtleCrypto } from "../crypto/web/subtle.js";

defineGlobals({ Crypto, CryptoKey, SubtleCrypto });
Object.defineProperty(globalThis, "crypto", {
  get: () => webcrypto,
  enumerable: true,
  configurable: true,
});
