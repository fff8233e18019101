// The elliptic curves, and their points.

import { unsupported } from "../core/unsupported.js";
import { nativeError } from "./errors.js";

/** By OpenSSL's name, which is also the host's. */
export const CURVES = /** @type {Record<string, { jwk: string, size: number }>} */ ({
  prime256v1: { jwk: "P-256", size: 32 },
  secp256k1: { jwk: "secp256k1", size: 32 },
  secp384r1: { jwk: "P-384", size: 48 },
  secp521r1: { jwk: "P-521", size: 66 },
});

const ONLY_IN_NODE =
  /^(sec[pt]\d+[rk]\d|prime\d+v\d|brainpoolP|c2[pt]nb|wap-wsg|Oakley|SM2$|[PKB]-\d{3}$)/;

/** @param {string} kind */
export const isCurve = (kind) => Object.hasOwn(CURVES, kind);

/** @param {unknown} name */
export const curveInJwk = (name) => Object.keys(CURVES).find((kind) => CURVES[kind].jwk === name);

/** @param {string} name OpenSSL's or NIST's */
export function curveNamed(name) {
  const kind = isCurve(name) ? name : curveInJwk(name);
  if (kind) return kind;
  if (ONLY_IN_NODE.test(name)) throw unsupported(`The curve ${name}`);
  throw nativeError(TypeError, "ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name");
}

/** @param {Uint8Array} point uncompressed @returns {Uint8Array[]} x and y */
export function coordinatesOf(point) {
  const size = (point.length - 1) / 2;
  return [point.subarray(1, 1 + size), point.subarray(1 + size)];
}
