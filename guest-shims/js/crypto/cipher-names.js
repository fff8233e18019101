// The ciphers, by the names that Node knows them by.

import { unsupported } from "../core/unsupported.js";
import { invalidArgType, validateInt32, validateObject } from "../internal/errors.js";

/**
 * @typedef {object} CipherKind
 * @property {import("./symmetric.js").Mode | "wrap"} mode
 * @property {number} keyLength
 * @property {number} ivLength the usual one; GCM takes any
 * @property {number} nid OpenSSL's number for it
 * @property {string[]} names the first is its own
 */

/** @type {CipherKind[]} */
const CIPHERS = [
  { mode: "chacha", keyLength: 32, ivLength: 12, nid: 1018, names: ["chacha20-poly1305"] },
];
for (const [index, bits] of [128, 192, 256].entries()) {
  const keyLength = bits / 8;
  CIPHERS.push(
    { mode: "ecb", keyLength, ivLength: 0, nid: 418 + 4 * index, names: [`aes-${bits}-ecb`] },
    {
      mode: "cbc",
      keyLength,
      ivLength: 16,
      nid: 419 + 4 * index,
      names: [`aes-${bits}-cbc`, `aes${bits}`],
    },
    { mode: "ctr", keyLength, ivLength: 16, nid: 904 + index, names: [`aes-${bits}-ctr`] },
    {
      mode: "gcm",
      keyLength,
      ivLength: 12,
      nid: 895 + 3 * index,
      names: [`id-aes${bits}-GCM`, `aes-${bits}-gcm`],
    },
    {
      mode: "wrap",
      keyLength,
      ivLength: 8,
      nid: 788 + index,
      names: [`id-aes${bits}-wrap`, `aes${bits}-wrap`],
    },
  );
}

const BY_NAME = new Map(
  CIPHERS.flatMap((cipher) => cipher.names.map((name) => [name.toLowerCase(), cipher])),
);
const ONLY_IN_NODE =
  /^(aes-(128|192|256)-(cbc-hmac|ccm|cfb|ocb|ofb|xts)|aria|camellia|chacha20$|des-ede|des3|id-aes\d+-(ccm|wrap-pad)|id-smime|sm4)/;

export const getCiphers = () => CIPHERS.flatMap((cipher) => cipher.names).sort();

/** @param {string} name @returns {CipherKind | undefined} undefined if Node does not know it either */
export function findCipher(name) {
  const lower = name.toLowerCase();
  if (ONLY_IN_NODE.test(lower)) throw unsupported(`The cipher ${name}`);
  return BY_NAME.get(lower);
}

/** @param {CipherKind} cipher @param {number} length */
export const takesIv = (cipher, length) =>
  cipher.mode === "gcm" ? length > 0 : length === cipher.ivLength;

/** @param {unknown} nameOrNid @param {any} [options] */
export function getCipherInfo(nameOrNid, options = {}) {
  if (typeof nameOrNid !== "string" && typeof nameOrNid !== "number") {
    throw invalidArgType("nameOrNid", ["string", "number"], nameOrNid);
  }
  validateObject(options, "options");
  const cipher =
    typeof nameOrNid === "string"
      ? findCipher(nameOrNid)
      : CIPHERS.find(({ nid }) => nid === nameOrNid);
  if (!cipher && typeof nameOrNid === "number" && nameOrNid > 0)
    throw unsupported(`The cipher numbered ${nameOrNid}`);
  if (!cipher) return undefined;
  const { keyLength = cipher.keyLength, ivLength = cipher.ivLength } = options;
  validateInt32(keyLength, "options.keyLength");
  validateInt32(ivLength, "options.ivLength");
  if (keyLength !== cipher.keyLength || !takesIv(cipher, ivLength)) return undefined;
  const blockSize = { ecb: 16, cbc: 16, wrap: 8, ctr: 1, gcm: 1, chacha: 0 }[cipher.mode];
  return {
    mode: cipher.mode === "chacha" ? "stream" : cipher.mode,
    name: cipher.names[0].toLowerCase(),
    nid: cipher.nid,
    ...(blockSize > 0 && { blockSize }),
    ...(ivLength > 0 && { ivLength }),
    keyLength,
  };
}
