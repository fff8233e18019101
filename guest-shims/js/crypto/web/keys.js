// Generating, importing and exporting WebCrypto's keys.

import { call, start } from "../../core/host.js";
import { Buffer } from "../../node/buffer.js";
import { DOMException } from "../../web/dom-exception.js";
import { internal } from "../../web/idl.js";
import { copyOf } from "../bytes.js";
import { curveInJwk } from "../curves.js";
import { publicParts, readJwk, writeJwk } from "../formats.js";
import { bitLength } from "../keys.js";
import { fillRandom } from "../random.js";
import { CryptoKey, USAGES, checkUsages } from "./key.js";
import { failAs } from "./operations.js";

/** @typedef {import("../brands.js").Material} Material */
/** @typedef {import("../brands.js").WebKey} WebKey */
/** @typedef {ReturnType<typeof import("./arguments.js").normalize>} Algorithm */

const AES_BITS = [128, 192, 256];

/** @param {string} message */
const dataError = (message) => new DOMException(message, "DataError");

/** The host's kind of key. @param {Algorithm} algorithm */
function kindOf({ name, namedCurve }) {
  if (name.startsWith("RSA")) return "rsa";
  if (!name.startsWith("EC")) return name.toLowerCase();
  const kind = namedCurve.startsWith("P-") && curveInJwk(namedCurve);
  if (!kind) throw new DOMException("Unrecognized namedCurve", "NotSupportedError");
  return kind;
}

/** What a key's `algorithm` shows. @param {Algorithm} algorithm @param {Material} material */
function describe({ name, hash, namedCurve }, material) {
  if (material.type === "secret") {
    const length = material.bytes.length * 8;
    if (name === "HMAC") return { name, length, hash };
    return name.startsWith("AES") ? { name, length } : { name };
  }
  const { kind, n, e } = material.parts;
  if (kind === "rsa") return { name, modulusLength: bitLength(n), publicExponent: copyOf(e), hash };
  return namedCurve ? { name, namedCurve } : { name };
}

/** @param {Algorithm} algorithm @param {Material} material @param {boolean} extractable @param {string[]} usages */
function mint(algorithm, material, extractable, usages) {
  if (material.type !== "public" && usages.length === 0) {
    throw new DOMException(
      `Usages cannot be empty when importing a ${material.type} key.`,
      "SyntaxError",
    );
  }
  return new CryptoKey(internal, {
    material,
    algorithm: describe(algorithm, material),
    extractable,
    usages,
  });
}

/** How many bits a new secret key has, if the algorithm says. @param {Algorithm} algorithm @returns {number | null} */
export function secretBits({ name, hash, length }) {
  if (name === "HMAC") {
    if (length === 0) throw new DOMException("Invalid key length", "OperationError");
    if (length === undefined && hash.name.startsWith("SHA3")) {
      throw new DOMException(
        `Explicit algorithm length member is required for ${hash.name}`,
        "NotSupportedError",
      );
    }
    return length ?? (hash.name === "SHA-384" || hash.name === "SHA-512" ? 1024 : 512);
  }
  if (!name.startsWith("AES")) return null;
  if (!AES_BITS.includes(length))
    throw new DOMException("AES key length must be 128, 192, or 256 bits", "OperationError");
  return length;
}

/** @param {Algorithm} algorithm @param {boolean} extractable @param {string[]} usages */
export async function generate(algorithm, extractable, usages) {
  const admitted = USAGES[algorithm.name];
  checkUsages(algorithm.name, usages, Object.values(admitted).flat());
  if (!usages.some((usage) => (admitted.secret ?? admitted.private)?.includes(usage))) {
    throw new DOMException("Usages cannot be empty when creating a key.", "SyntaxError");
  }
  if (admitted.secret) {
    const bytes = fillRandom(new Uint8Array((secretBits(algorithm) ?? 0) >>> 3));
    return mint(algorithm, { type: "secret", bytes }, extractable, usages);
  }
  /** @type {number} */
  const exponent =
    algorithm.publicExponent?.reduce(
      (/** @type {number} */ sum, /** @type {number} */ byte) => sum * 256 + byte,
      0,
    ) ?? 0;
  const generating = start(
    "crypto.generateKey",
    kindOf(algorithm),
    algorithm.modulusLength ?? 0,
    exponent,
  );
  const parts = await generating.catch(failAs("OperationError"));
  const among = (/** @type {string[]} */ names = []) =>
    names.filter((usage) => usages.includes(usage));
  const publicKey = mint(
    algorithm,
    { type: "public", parts: publicParts(parts) },
    true,
    among(admitted.public),
  );
  const privateKey = mint(
    algorithm,
    { type: "private", parts },
    extractable,
    among(admitted.private),
  );
  return algorithm.name.endsWith("25519") ? { privateKey, publicKey } : { publicKey, privateKey };
}

/** The `alg` of a key's JWK, if it has one. @param {any} algorithm as a key shows it */
function jwkAlgorithm({ name, hash, length }) {
  if (hash?.name.startsWith("SHA3")) return undefined;
  const bits = hash?.name.slice("SHA-".length);
  if (name.startsWith("AES")) return `A${length}${name.slice("AES-".length)}`;
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  const prefix = { HMAC: "HS", "RSASSA-PKCS1-v1_5": "RS", "RSA-PSS": "PS" }[
    /** @type {string} */ (name)
  ];
  return prefix ? prefix + bits : name === "Ed25519" ? name : undefined;
}

/** @param {any} jwk @param {Algorithm} algorithm @param {boolean} extractable @param {string[]} usages */
function checkJwk(jwk, algorithm, extractable, usages) {
  const { name, namedCurve = name } = algorithm;
  const admitted = USAGES[name];
  const kty = admitted.secret
    ? "oct"
    : name.startsWith("RSA")
      ? "RSA"
      : name.startsWith("EC")
        ? "EC"
        : "OKP";
  if (!jwk.kty) throw dataError("Invalid keyData");
  if (jwk.kty !== kty) throw dataError('Invalid JWK "kty" Parameter');
  if ((kty === "EC" || kty === "OKP") && jwk.crv !== namedCurve) {
    throw dataError('JWK "crv" does not match the requested algorithm');
  }
  const use = Object.values(admitted).flat().includes("sign") ? "sig" : "enc";
  if (usages.length > 0 && jwk.use !== undefined && jwk.use !== use)
    throw dataError('Invalid JWK "use" Parameter');
  if (jwk.key_ops !== undefined) {
    const operations = [...jwk.key_ops];
    if (new Set(operations).size < operations.length) throw dataError("Duplicate key operation");
    if (usages.some((usage) => !operations.includes(usage)))
      throw dataError("Key operations and usage mismatch");
  }
  if (jwk.ext === false && extractable)
    throw dataError('JWK "ext" Parameter and extractable mismatch');
}

/** @param {unknown} alg @param {any} algorithm as a key shows it */
function checkJwkAlgorithm(alg, algorithm) {
  const { name, namedCurve } = algorithm;
  const expected =
    name === "ECDSA" ? `ES${namedCurve.slice(2).replace("521", "512")}` : jwkAlgorithm(algorithm);
  if (
    alg === undefined ||
    expected === undefined ||
    alg === expected ||
    (name === "Ed25519" && alg === "EdDSA")
  )
    return;
  throw dataError('JWK "alg" does not match the requested algorithm');
}

/** @param {string} format @param {any} data @param {Algorithm} algorithm @returns {Material} */
function readSecret(format, data, { name, length }) {
  if (format === "jwk" && typeof data.k !== "string") throw dataError("Invalid keyData");
  const bytes = format === "jwk" ? copyOf(Buffer.from(data.k, "base64")) : data;
  const bits = bytes.length * 8;
  if (name.startsWith("AES") && !AES_BITS.includes(bits)) throw dataError("Invalid key length");
  if (name === "HMAC" && (bits === 0 || length === 0))
    throw dataError("Zero-length key is not supported");
  if (name === "HMAC" && (length ?? bits) !== bits) throw dataError("Invalid key length");
  return { type: "secret", bytes };
}

/** @param {string} format @param {any} data @param {string} kind @param {"public" | "private"} type @returns {Material} */
function readAsymmetric(format, data, kind, type) {
  let parts;
  try {
    if (format === "jwk") parts = readJwk(data, type === "private");
    else
      parts =
        format === "raw"
          ? call("crypto.completeKey", { kind, point: data })
          : call("crypto.decodeKey", format, data, null);
  } catch (error) {
    return failAs("DataError", "Invalid keyData")(error);
  }
  if (parts.kind !== kind) throw dataError("Invalid key type");
  return { type, parts };
}

/** @param {string} format @param {any} data @param {Algorithm} algorithm @param {boolean} extractable @param {string[]} usages */
export function importKey(format, data, algorithm, extractable, usages) {
  const { name } = algorithm;
  const admitted = USAGES[name];
  const forDeriving = name === "HKDF" || name === "PBKDF2";
  if (forDeriving && extractable)
    throw new DOMException(`${name} keys are not extractable`, "SyntaxError");
  const formats = admitted.secret
    ? ["raw", forDeriving || "jwk"]
    : ["spki", "pkcs8", "jwk", name.startsWith("RSA") || "raw"];
  if (!formats.includes(format)) {
    throw new DOMException(
      `Unable to import ${name} key with format ${format}`,
      "NotSupportedError",
    );
  }
  const kind = admitted.secret ? "" : kindOf(algorithm);
  const side =
    format === "pkcs8" || (format === "jwk" && data.d !== undefined) ? "private" : "public";
  checkUsages(name, usages, admitted.secret ?? admitted[side] ?? []);
  if (format === "jwk") checkJwk(data, algorithm, extractable, usages);
  const material = admitted.secret
    ? readSecret(format, data, algorithm)
    : readAsymmetric(format, data, kind, side);
  if (format === "jwk") checkJwkAlgorithm(data.alg, describe(algorithm, material));
  return mint(algorithm, material, extractable, usages);
}

/** @param {WebKey} key @param {string[]} usages */
export function publicKeyOf({ material, algorithm }, usages) {
  if (material.type !== "private") {
    throw new DOMException(
      "key must be a private key",
      material.type === "secret" ? "NotSupportedError" : "InvalidAccessError",
    );
  }
  checkUsages(algorithm.name, usages, USAGES[algorithm.name].public ?? []);
  return mint(algorithm, { type: "public", parts: publicParts(material.parts) }, true, usages);
}

/** @param {string} format @param {WebKey} key @returns {any} a JWK, else bytes */
export function exportKey(format, { material, algorithm, extractable, usages }) {
  if (!extractable) throw new DOMException("key is not extractable", "InvalidAccessException");
  if (format === "jwk") {
    const alg = jwkAlgorithm(algorithm);
    return { key_ops: [...usages], ext: true, ...(alg && { alg }), ...writeJwk(material) };
  }
  if (material.type === "secret") {
    if (format === "raw") return material.bytes;
  } else if (format === (material.type === "public" ? "spki" : "pkcs8")) {
    return call("crypto.encodeKey", format, material.parts, null);
  } else if (format === "raw" && material.type === "public" && material.parts.kind !== "rsa") {
    return material.parts.point;
  }
  throw new DOMException(
    `Unable to export ${algorithm.name} ${material.type} key using ${format} format`,
    "NotSupportedError",
  );
}
