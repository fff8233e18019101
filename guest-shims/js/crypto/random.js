// Random bytes, integers and UUIDs.

import { call } from "../core/host.js";
import { bytesOf } from "../internal/encodings.js";
import {
  invalidArgType,
  outOfRange,
  validateBoolean,
  validateFunction,
  validateNumber,
  validateObject,
} from "../internal/errors.js";
import { isAnyArrayBuffer } from "../internal/types.js";
import { Buffer } from "../node/buffer.js";
import { piecesOf, toBuffer } from "./bytes.js";

const MAX_SIZE = 2 ** 31 - 1;
const INTEGER_BYTES = 6;
const INTEGER_SPAN = 2 ** (8 * INTEGER_BYTES);

/** Nothing is pooled here: a pool filled before the snapshot would be the same in every step. @param {Uint8Array} bytes */
export function fillRandom(bytes) {
  for (const piece of piecesOf(bytes)) piece.set(call("crypto.random", piece.length));
  return bytes;
}

/** @param {unknown} size @param {number} scale @param {number} offset @param {number} length */
function checkedSize(size, scale, offset, length) {
  validateNumber(size, "size");
  const bytes = size * scale;
  if (!(bytes >= 0 && bytes <= MAX_SIZE)) throw outOfRange("size", `>= 0 && <= ${MAX_SIZE}`, bytes);
  if (bytes + offset > length) throw outOfRange("size + offset", `<= ${length}`, bytes + offset);
  return bytes >>> 0;
}

/** @param {unknown} size @param {any} [callback] */
export function randomBytes(size, callback) {
  const length = checkedSize(size, 1, 0, Infinity);
  if (callback !== undefined) validateFunction(callback, "callback");
  const buffer = fillRandom(Buffer.alloc(length));
  return callback === undefined ? buffer : void setImmediate(callback, null, buffer);
}

/** @param {any} buffer @param {unknown} [offset] @param {unknown} [size] */
export function randomFillSync(buffer, offset = 0, size = undefined) {
  if (!isAnyArrayBuffer(buffer) && !ArrayBuffer.isView(buffer)) {
    throw invalidArgType("buf", ["ArrayBuffer", "ArrayBufferView"], buffer);
  }
  const bytes = bytesOf(buffer);
  const scale = /** @type {any} */ (buffer).BYTES_PER_ELEMENT ?? 1;
  validateNumber(offset, "offset");
  if (!(offset >= 0 && offset * scale <= bytes.length)) {
    throw outOfRange("offset", `>= 0 && <= ${bytes.length}`, offset * scale);
  }
  const start = (offset * scale) >>> 0;
  const length =
    size === undefined ? bytes.length - start : checkedSize(size, scale, start, bytes.length);
  fillRandom(bytes.subarray(start, start + length));
  return buffer;
}

/** @param {unknown} buffer @param {any[]} rest an optional offset and size, then the callback */
export function randomFill(buffer, ...rest) {
  const at = rest.findIndex((value) => typeof value === "function");
  validateFunction(rest[at < 0 ? 2 : at], "callback");
  setImmediate(rest[at], null, randomFillSync(buffer, ...rest.slice(0, at)));
}

/** @param {any} first @param {any} [second] @param {any} [third] */
export function randomInt(first, second, third) {
  const fromZero = second === undefined || typeof second === "function";
  const [min, max, callback] = fromZero ? [0, first, second] : [first, second, third];
  if (callback !== undefined) validateFunction(callback, "callback");
  if (!Number.isSafeInteger(min)) throw invalidArgType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw invalidArgType("max", "a safe integer", max);
  if (max <= min) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= INTEGER_SPAN)
    throw outOfRange(fromZero ? "max" : "max - min", `<= ${INTEGER_SPAN - 1}`, range);
  // Draws beyond the last whole multiple of the range would favour low values.
  let draw;
  do draw = toBuffer(call("crypto.random", INTEGER_BYTES)).readUIntBE(0, INTEGER_BYTES);
  while (draw >= INTEGER_SPAN - (INTEGER_SPAN % range));
  const value = min + (draw % range);
  return callback === undefined ? value : process.nextTick(callback, undefined, value);
}

/** @param {Buffer} bytes @param {number} version @param {any} options */
function toUuid(bytes, version, options) {
  if (options !== undefined) validateObject(options, "options");
  validateBoolean(options?.disableEntropyCache ?? false, "options.disableEntropyCache");
  bytes[6] = (bytes[6] & 0x0f) | (version << 4);
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = bytes.toString("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** @param {unknown} [options] */
export const randomUUID = (options) => toUuid(toBuffer(call("crypto.random", 16)), 4, options);

/** @param {unknown} [options] */
export function randomUUIDv7(options) {
  const bytes = toBuffer(call("crypto.random", 16));
  bytes.writeUIntBE(Date.now(), 0, 6);
  return toUuid(bytes, 7, options);
}
