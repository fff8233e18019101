// Turning arguments into bytes, and results into what the caller asked for.

import { bytesOf } from "../internal/encodings.js";
import { invalidArgType, invalidArgValue } from "../internal/errors.js";
import { isAnyArrayBuffer } from "../internal/types.js";
import { Buffer } from "../node/buffer.js";

export const EMPTY = new Uint8Array();
export const BYTE_TYPES = ["ArrayBuffer", "Buffer", "TypedArray", "DataView"];
/** The host does this much on the guest's own thread. It is a whole number of cipher blocks. */
export const PIECE = 60 << 10;

/** @param {unknown} value */
export const isBytesOrText = (value) =>
  typeof value === "string" || ArrayBuffer.isView(value) || isAnyArrayBuffer(value);

/**
 * @param {any} value text, an ArrayBuffer or a view, which is not copied
 * @param {string} name
 * @param {any} [encoding]
 * @returns {Uint8Array}
 */
export function toBytes(value, name, encoding) {
  if (typeof value === "string")
    return Buffer.from(value, encoding === "buffer" ? undefined : encoding);
  if (isBytesOrText(value)) return bytesOf(value);
  throw invalidArgType(name, ["string", ...BYTE_TYPES], value);
}

/**
 * The argument of an `update`: no ArrayBuffer, and an encoding that is not known means UTF-8.
 * @param {unknown} data @param {any} [encoding]
 * @returns {Uint8Array}
 */
export function toData(data, encoding) {
  if (ArrayBuffer.isView(data)) return bytesOf(data);
  if (typeof data !== "string")
    throw invalidArgType("data", ["string", ...BYTE_TYPES.slice(1)], data);
  if (encoding === "hex" && data.length % 2 !== 0) {
    throw invalidArgValue("encoding", encoding, `is invalid for data of length ${data.length}`);
  }
  return Buffer.from(data, Buffer.isEncoding(encoding) ? encoding : "utf8");
}

/** @param {Uint8Array} bytes not copied */
export const toBuffer = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** @param {Uint8Array} bytes @param {any} [encoding] anything but an encoding's name gives a Buffer */
export const encoded = (bytes, encoding) =>
  Buffer.isEncoding(encoding) ? toBuffer(bytes).toString(encoding) : toBuffer(bytes);

/** @param {Uint8Array} bytes */
export const copyOf = (bytes) => new Uint8Array(bytes);

/** @param {Uint8Array} bytes @returns {Generator<Uint8Array>} */
export function* piecesOf(bytes) {
  for (let at = 0; at < bytes.length; at += PIECE) yield bytes.subarray(at, at + PIECE);
}

/**
 * Takes as long wherever the difference lies.
 * @param {Uint8Array} a @param {Uint8Array} b
 */
export function sameBytes(a, b) {
  let difference = a.length ^ b.length;
  for (let index = 0; index < a.length; index++) difference |= a[index] ^ b[index];
  return difference === 0;
}
