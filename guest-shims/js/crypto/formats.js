// Asymmetric keys to and from PEM and JWK. DER is the host's work.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { coded, validateOneOf, validateString } from "../internal/errors.js";
import { Buffer } from "../node/buffer.js";
import { EMPTY, toBuffer } from "./bytes.js";
import { CURVES, coordinatesOf, curveInJwk, isCurve } from "./curves.js";
import { nativeError, opensslError } from "./errors.js";
import { decryptTraditionally } from "./legacy-pem.js";

/** @typedef {import("./brands.js").Parts} Parts */

/** In the order in which they are looked for, each with the host's name for what it holds. */
const PUBLIC_LABELS = {
  "PUBLIC KEY": "spki",
  "RSA PUBLIC KEY": "pkcs1",
  CERTIFICATE: "certificate",
};
const PRIVATE_LABELS = {
  "PRIVATE KEY": "pkcs8",
  "ENCRYPTED PRIVATE KEY": "pkcs8",
  "RSA PRIVATE KEY": "pkcs1",
  "EC PRIVATE KEY": "sec1",
};
const RSA_PRIVATE = /** @type {const} */ (["d", "p", "q", "dp", "dq", "qi"]);
const OCTET_CURVES = /** @type {Record<string, string>} */ ({
  ed25519: "Ed25519",
  x25519: "X25519",
});

/** @param {Parts} parts @returns {Parts} */
export const publicParts = (parts) => ({
  ...parts,
  ...Object.fromEntries(RSA_PRIVATE.map((name) => [name, EMPTY])),
});

/**
 * Text around the blocks, indentation within them and the width of their lines do not matter, as in
 * OpenSSL.
 * @param {Uint8Array} bytes @param {boolean} wantsPrivate @param {Uint8Array} [passphrase]
 * @returns {Parts}
 */
export function readPem(bytes, wantsPrivate, passphrase) {
  const text = toBuffer(bytes)
    .toString("utf8")
    .replace(/^\ufeff/, "");
  const blocks = [
    ...text.matchAll(
      /^-----BEGIN ([A-Z0-9 ]+)-----[ \t\r]*\n([\s\S]*?)^-----END \1-----[ \t\r]*$/gm,
    ),
  ];
  const publics = wantsPrivate
    ? []
    : Object.keys(PUBLIC_LABELS).map((label) => blocks.find((block) => block[1] === label));
  const [, label, body] =
    publics.find(Boolean) ?? blocks.find((block) => block[1] in PRIVATE_LABELS) ?? [];
  if (blocks.some((block) => block[1] === "DSA PRIVATE KEY") && !label)
    throw unsupported("A DSA key");
  if (!label || body === undefined)
    throw opensslError("ERR_OSSL_UNSUPPORTED", "1E08010C", "DECODER routines", "unsupported");
  const isTraditional = body.includes("Proc-Type:");
  if ((isTraditional || label.startsWith("ENCRYPTED")) && !passphrase) {
    const code = "ERR_OSSL_CRYPTO_INTERRUPTED_OR_CANCELLED";
    throw opensslError(code, "07880109", "common libcrypto routines", "interrupted or cancelled");
  }
  const format = Reflect.get({ ...PUBLIC_LABELS, ...PRIVATE_LABELS }, label);
  if (isTraditional && passphrase)
    return call("crypto.decodeKey", format, decryptTraditionally(body, passphrase), undefined);
  return call(
    "crypto.decodeKey",
    format,
    Buffer.from(body.replace(/\s/g, ""), "base64"),
    passphrase,
  );
}

/** @param {Uint8Array} der @param {string} format @param {boolean} isPrivate @param {boolean} encrypted */
export function writePem(der, format, isPrivate, encrypted) {
  const prefix = encrypted ? "ENCRYPTED " : ({ pkcs1: "RSA ", sec1: "EC " }[format] ?? "");
  const label = `${prefix}${isPrivate ? "PRIVATE" : "PUBLIC"} KEY`;
  const lines = toBuffer(der)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

/** @param {Uint8Array} bytes */
export const base64url = (bytes) => toBuffer(bytes).toString("base64url");

/** Members come in Node's order. @param {import("./brands.js").Material} material @returns {Record<string, string>} */
export function writeJwk(material) {
  if (material.type === "secret") return { kty: "oct", k: base64url(material.bytes) };
  const { parts } = material;
  const names =
    material.type === "public" ? [] : parts.kind === "rsa" ? RSA_PRIVATE : RSA_PRIVATE.slice(0, 1);
  const secrets = Object.fromEntries(names.map((name) => [name, base64url(parts[name])]));
  if (parts.kind === "rsa")
    return { kty: "RSA", n: base64url(parts.n), e: base64url(parts.e), ...secrets };
  if (!isCurve(parts.kind))
    return { crv: OCTET_CURVES[parts.kind], ...secrets, x: base64url(parts.point), kty: "OKP" };
  const [x, y] = coordinatesOf(parts.point).map(base64url);
  return { kty: "EC", x, y, crv: CURVES[parts.kind].jwk, ...secrets };
}

/** @param {Uint8Array} number @param {number} size */
const leftPadded = (number, size) =>
  Buffer.concat([Buffer.alloc(Math.max(0, size - number.length)), number.subarray(-size)]);

/** @param {any} jwk @param {boolean} wantsPrivate @returns {Parts} */
export function readJwk(jwk, wantsPrivate) {
  /** @param {string} name */
  const member = (name) => {
    validateString(jwk[name], `key.${name}`);
    return Buffer.from(jwk[name], "base64");
  };
  validateOneOf(jwk.kty, "key.kty", ["RSA", "EC", "OKP", "AKP"]);
  if (jwk.kty === "AKP") throw unsupported("A post-quantum key");
  /** @type {Record<string, any>} */
  let parts;
  if (jwk.kty === "RSA") {
    const names = ["n", "e", ...(wantsPrivate ? RSA_PRIVATE : [])];
    parts = { kind: "rsa", ...Object.fromEntries(names.map((name) => [name, member(name)])) };
  } else {
    validateString(jwk.crv, "key.crv");
    const admitted =
      jwk.kty === "EC"
        ? Object.values(CURVES).map((curve) => curve.jwk)
        : ["Ed25519", "Ed448", "X25519", "X448"];
    validateOneOf(jwk.crv, "key.crv", admitted);
    if (jwk.crv.endsWith("448")) throw unsupported(`An ${jwk.crv} key`);
    const kind = curveInJwk(jwk.crv) ?? jwk.crv.toLowerCase();
    const coordinate = (/** @type {string} */ name) => leftPadded(member(name), CURVES[kind].size);
    const point =
      jwk.kty === "EC"
        ? Buffer.concat([Uint8Array.of(4), coordinate("x"), coordinate("y")])
        : member("x");
    parts = { kind, point, d: wantsPrivate ? member("d") : EMPTY };
  }
  const invalid = () => {
    if (jwk.kty === "OKP") return coded(TypeError, "ERR_CRYPTO_INVALID_JWK", "Invalid JWK data");
    return nativeError(TypeError, "ERR_CRYPTO_INVALID_JWK", `Invalid JWK ${jwk.kty} key`);
  };
  if (wantsPrivate && parts.d.length === 0) throw invalid();
  try {
    if (wantsPrivate && jwk.kty === "EC") call("crypto.completeKey", { ...parts, d: EMPTY });
    return call("crypto.completeKey", parts);
  } catch (error) {
    throw error.code === "ERR_OSSL_UNSUPPORTED" ? invalid() : error;
  }
}
