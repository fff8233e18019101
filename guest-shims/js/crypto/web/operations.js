// Signing, encrypting and deriving with WebCrypto's keys.

import { call, start } from "../../core/host.js";
import { DOMException } from "../../web/dom-exception.js";
import { joinBytes } from "../../web/idl.js";
import { EMPTY, sameBytes, toBuffer } from "../bytes.js";
import { digestOf } from "../digest.js";
import { Symmetric } from "../symmetric.js";
import { digestName } from "./arguments.js";

/** @typedef {ReturnType<typeof import("./arguments.js").normalize>} Algorithm */
/** A key whose type suits the algorithm, which its usages have shown. @typedef {{ material: any, algorithm: any }} Key */

const BLOCK = 16;
const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];
const UNEXPLAINED = "The operation failed for an operation-specific reason";

/**
 * Makes a handler that rethrows a failure as WebCrypto reports it. What is unsupported stays so.
 * @param {string} name @param {string} [message]
 * @returns {(cause: any) => never}
 */
export const failAs =
  (name, message = UNEXPLAINED) =>
  (cause) => {
    if (cause instanceof DOMException || cause.code === "ERR_UNSUPPORTED_API") throw cause;
    throw Object.defineProperty(new DOMException(message, name), "cause", {
      value: cause,
      writable: true,
      configurable: true,
    });
  };

/** @param {string} [message] */
const operationError = (message = UNEXPLAINED) => new DOMException(message, "OperationError");

/** @param {Algorithm} algorithm @param {Key} key @param {Uint8Array} data @returns {import("../../core/host.js").Args<"crypto.sign">} */
function signatureArguments({ name, hash, saltLength = null }, key, data) {
  const digest = name === "Ed25519" ? "" : digestName(hash ?? key.algorithm.hash);
  return [
    key.material.parts,
    { digest, saltLength, p1363: true },
    digest ? digestOf(digest, data) : data,
  ];
}

/** @param {Key} key @param {Uint8Array} data */
const hmac = (key, data) => digestOf(digestName(key.algorithm.hash), data, key.material.bytes);

/** @param {Algorithm} algorithm @param {Key} key @param {Uint8Array} data @returns {Promise<Uint8Array>} */
export const sign = async (algorithm, key, data) =>
  algorithm.name === "HMAC"
    ? hmac(key, data)
    : start("crypto.sign", ...signatureArguments(algorithm, key, data));

/** @param {Algorithm} algorithm @param {Key} key @param {Uint8Array} signature @param {Uint8Array} data */
export const verify = async (algorithm, key, signature, data) =>
  algorithm.name === "HMAC"
    ? sameBytes(hmac(key, data), signature)
    : start("crypto.verify", ...signatureArguments(algorithm, key, data), signature);

/** @param {Symmetric} cipher @param {Uint8Array} data */
const whole = (cipher, data) => joinBytes([cipher.update(data), cipher.finish()]);

/** @param {Algorithm} algorithm @param {Uint8Array} key @param {Uint8Array} data @param {boolean} encrypt */
function gcm({ iv, additionalData = EMPTY, tagLength = 128 }, key, data, encrypt) {
  if (!TAG_BITS.includes(tagLength))
    throw operationError(`${tagLength} is not a valid AES-GCM tag length`);
  const tagBytes = tagLength / 8;
  if (!encrypt && data.length < tagBytes) throw operationError("The provided data is too small.");
  if (iv.length < 12) throw operationError();
  const cipher = new Symmetric("gcm", key, iv, encrypt);
  cipher.associate(additionalData);
  const result = cipher.update(encrypt ? data : data.subarray(0, -tagBytes));
  cipher.finish();
  const tag = (cipher.tag ?? EMPTY).subarray(0, tagBytes);
  if (encrypt) return joinBytes([result, tag]);
  if (!sameBytes(tag, data.subarray(-tagBytes))) throw operationError();
  return result;
}

/**
 * Only the low `length` bits count up, and they wrap without a carry.
 * @param {Algorithm} algorithm @param {Uint8Array} key @param {Uint8Array} data
 */
function ctr({ counter, length }, key, data) {
  if (counter.length !== BLOCK)
    throw operationError("algorithm.counter must contain exactly 16 bytes");
  if (length < 1 || length > 128)
    throw operationError("AES-CTR algorithm.length must be between 1 and 128");
  const span = 1n << BigInt(length);
  if (Math.ceil(data.length / BLOCK) > span) throw operationError();
  const first = BigInt(`0x${toBuffer(counter).toString("hex")}`);
  const beforeWrap = Number(span - (first % span)) * BLOCK;
  const head = whole(new Symmetric("ctr", key, counter, true), data.subarray(0, beforeWrap));
  if (beforeWrap >= data.length) return head;
  const wrapped = toBuffer(new Uint8Array(BLOCK));
  wrapped.write((first - (first % span)).toString(16).padStart(2 * BLOCK, "0"), "hex");
  return joinBytes([
    head,
    whole(new Symmetric("ctr", key, wrapped, true), data.subarray(beforeWrap)),
  ]);
}

/** @param {Algorithm} algorithm @param {Key} key @param {Uint8Array} data @param {boolean} encrypt @returns {Promise<Uint8Array>} */
export async function crypt(algorithm, key, data, encrypt) {
  const { bytes, parts } = key.material;
  switch (algorithm.name) {
    case "AES-GCM":
      return gcm(algorithm, bytes, data, encrypt);
    case "AES-CTR":
      return ctr(algorithm, bytes, data);
    case "AES-KW":
      return call("crypto.wrapKey", bytes, data, encrypt);
    case "AES-CBC":
      if (algorithm.iv.length !== BLOCK)
        throw operationError("algorithm.iv must contain exactly 16 bytes");
      return whole(new Symmetric("cbc", bytes, algorithm.iv, encrypt), data);
    default: {
      const envelope = {
        padding: "oaep",
        digest: digestName(key.algorithm.hash),
        label: algorithm.label ?? EMPTY,
        reversed: false,
      };
      return start(encrypt ? "crypto.rsaEncrypt" : "crypto.rsaDecrypt", parts, envelope, data);
    }
  }
}

/** @param {Algorithm} algorithm @param {Key} key @param {number | null} bits */
async function agree({ public: other }, key, bits) {
  /** @param {string} message */
  const refuse = (message) => new DOMException(message, "InvalidAccessError");
  if (other.material.type !== "public") throw refuse("algorithm.public must be a public key");
  if (other.algorithm.name !== key.algorithm.name) throw refuse("key algorithm mismatch");
  if (other.material.parts.kind !== key.material.parts.kind) throw refuse("Named curve mismatch");
  /** @type {Uint8Array} */
  const secret = await start("crypto.agree", key.material.parts, other.material.parts.point);
  if (bits === null) return secret;
  if (bits > secret.length * 8) throw operationError("derived bit length is too small");
  const cut = secret.subarray(0, Math.ceil(bits / 8));
  if (bits % 8 !== 0) cut[cut.length - 1] &= 0xff00 >> (bits % 8);
  return cut;
}

/** @param {Algorithm} algorithm @param {Key} key @param {number | null} bits @returns {Promise<Uint8Array>} */
export async function derive(algorithm, key, bits) {
  const { name, hash, salt, info, iterations } = algorithm;
  if (name === "ECDH" || name === "X25519") return agree(algorithm, key, bits);
  if (iterations === 0) throw operationError("iterations cannot be zero");
  if (bits === null) throw operationError("length cannot be null");
  if (bits % 8 !== 0) throw operationError("length must be a multiple of 8");
  const operation = name === "HKDF" ? "crypto.hkdf" : "crypto.pbkdf2";
  return start(operation, digestName(hash), key.material.bytes, salt, info ?? iterations, bits / 8);
}
