// Private keys that are encrypted in OpenSSL's traditional way, with `Proc-Type` and `DEK-Info`
// headers.

import { unsupported } from "../core/unsupported.js";
import { Buffer } from "../node/buffer.js";
import { findCipher } from "./cipher-names.js";
import { digestOf } from "./digest.js";
import { fillRandom } from "./random.js";
import { Symmetric } from "./symmetric.js";

const IV_BYTES = 16;
const SALT_BYTES = 8;

/** @param {number} keyLength @param {Uint8Array} passphrase @param {Uint8Array} iv @param {Uint8Array} data @param {boolean} encrypt */
function crypt(keyLength, passphrase, iv, data, encrypt) {
  // OpenSSL's EVP_BytesToKey, with MD5 and one round. Two digests hold the longest key.
  const salted = Buffer.concat([passphrase, iv.subarray(0, SALT_BYTES)]);
  const first = digestOf("md5", salted);
  const key = Buffer.concat([first, digestOf("md5", Buffer.concat([first, salted]))], keyLength);
  const cipher = new Symmetric("cbc", key, iv, encrypt);
  return Buffer.concat([cipher.update(data), cipher.finish()]);
}

/** @param {Uint8Array} der @param {number} keyLength @param {Uint8Array} passphrase */
export function encryptTraditionally(der, keyLength, passphrase) {
  const iv = fillRandom(new Uint8Array(IV_BYTES));
  const headers = `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-${keyLength * 8}-CBC,${iv.toHex().toUpperCase()}\n\n`;
  return { headers, data: crypt(keyLength, passphrase, iv, der, true) };
}

/** @param {string} body what stands between the lines of dashes @param {Uint8Array} passphrase @returns {Uint8Array} DER */
export function decryptTraditionally(body, passphrase) {
  const [, name = "", iv, data] = /DEK-Info: *([\w-]+),([\dA-F]+)(.*)/is.exec(body) ?? [];
  const cipher = findCipher(name);
  if (cipher?.mode !== "cbc")
    throw unsupported("A private key that is encrypted other than with AES-CBC");
  return crypt(
    cipher.keyLength,
    passphrase,
    Buffer.from(iv, "hex"),
    Buffer.from(data, "base64"),
    false,
  );
}
