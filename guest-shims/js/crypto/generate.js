// Making keys.

import { call, start } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import {
  invalidArgValue,
  validateFunction,
  validateInteger,
  validateObject,
  validateOneOf,
  validateString,
  validateUint32,
} from "../internal/errors.js";
import { curveNamed } from "./curves.js";
import { settle } from "./errors.js";
import { publicParts } from "./formats.js";
import { exporterFor, keyObjectOf } from "./keys.js";
import { fillRandom } from "./random.js";

/** @typedef {import("./brands.js").Parts} Parts */

/** @param {string} type @param {any} options @returns {[kind: string, bits: number, exponent: number]} */
function requestFor(type, options) {
  if (type === "ed25519" || type === "x25519") return [type, 0, 0];
  if (["rsa-pss", "dsa", "dh", "ed448", "x448"].includes(type))
    throw unsupported(`The key type ${type}`);
  if (type !== "rsa" && type !== "ec")
    throw invalidArgValue("type", type, "must be a supported key type");
  validateObject(options, "options");
  if (type === "rsa") {
    const exponent = options.publicExponent ?? 0x10001;
    validateUint32(options.modulusLength, "options.modulusLength");
    validateUint32(exponent, "options.publicExponent");
    return [type, options.modulusLength, exponent];
  }
  validateString(options.namedCurve, "options.namedCurve");
  const encoding = options.paramEncoding ?? "named";
  if (encoding === "explicit") throw unsupported("A key with explicit curve parameters");
  if (encoding !== "named") throw invalidArgValue("options.paramEncoding", encoding);
  return [curveNamed(options.namedCurve), 0, 0];
}

/** @param {unknown} type @param {any} options */
function plan(type, options) {
  validateString(type, "type");
  if (options !== undefined) validateObject(options, "options");
  const request = requestFor(type, options);
  const shapers = /** @type {const} */ (["public", "private"]).map((side) => {
    const encoding = options?.[`${side}KeyEncoding`];
    if (encoding !== undefined && encoding !== null)
      return exporterFor(side, request[0], encoding, `options.${side}KeyEncoding`);
    return (/** @type {Parts} */ parts) =>
      keyObjectOf({ type: side, parts: side === "public" ? publicParts(parts) : parts });
  });
  return { request, shape: (/** @type {Parts} */ parts) => shapers.map((shaper) => shaper(parts)) };
}

/** @param {unknown} type @param {unknown} [options] */
export function generateKeyPairSync(type, options) {
  const { request, shape } = plan(type, options);
  const [publicKey, privateKey] = shape(call("crypto.generateKey", ...request));
  return { publicKey, privateKey };
}

/** @param {unknown} type @param {any} options @param {Function} [callback] */
export function generateKeyPair(type, options, callback) {
  const done = typeof options === "function" ? options : callback;
  validateFunction(done, "callback");
  const { request, shape } = plan(type, typeof options === "function" ? undefined : options);
  settle(start("crypto.generateKey", ...request).then(shape), done);
}

Object.defineProperty(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), {
  async value(/** @type {unknown} */ type, /** @type {unknown} */ options) {
    const { request, shape } = plan(type, options);
    const [publicKey, privateKey] = shape(await start("crypto.generateKey", ...request));
    return { publicKey, privateKey };
  },
});

/** @param {unknown} type @param {any} options */
export function generateKeySync(type, options) {
  validateString(type, "type");
  validateObject(options, "options");
  if (type === "hmac") validateInteger(options.length, "options.length", 8, 2 ** 31 - 1);
  else if (type === "aes") validateOneOf(options.length, "options.length", [128, 192, 256]);
  else throw invalidArgValue("type", type, "must be a supported key type");
  return keyObjectOf({ type: "secret", bytes: fillRandom(new Uint8Array(options.length >>> 3)) });
}

/** @param {unknown} type @param {unknown} options @param {any} callback */
export function generateKey(type, options, callback) {
  validateFunction(callback, "callback");
  setImmediate(callback, null, generateKeySync(type, options));
}
