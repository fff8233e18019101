// The `Buffer` constructor and its static functions. Every buffer owns its memory: there is no
// pool.

import { native } from "../../core/native.js";
import { codecFor, findCodec, utf8 } from "../encodings.js";
import { invalidArgType, validateArray, validateInteger, validateNumber } from "../errors.js";
import { isAnyArrayBuffer, isTypedArray } from "../types.js";
import { FastBuffer, MAX_LENGTH, methods, validateBytes } from "./methods.js";
import { numberMethods, outOfBounds } from "./numbers.js";

/** @param {ArrayBuffer} memory @param {any} offset @param {any} length */
function over(memory, offset, length) {
  const start = +offset || 0;
  if (start > memory.byteLength) throw outOfBounds("offset");
  if (length === undefined) return new FastBuffer(memory, start);
  if (+length > memory.byteLength - start) throw outOfBounds("length");
  return new FastBuffer(memory, start, Math.max(+length || 0, 0));
}

/** @param {any} items */
function copyOf(items) {
  if (isTypedArray(items)) return new FastBuffer(items);
  const buffer = new FastBuffer(
    typeof items.length === "number" && items.length > 0 ? items.length : 0,
  );
  if (buffer.length > 0) buffer.set(items);
  return buffer;
}

/** @param {any} value @param {any} [encodingOrOffset] @param {any} [length] @returns {Uint8Array} */
function from(value, encodingOrOffset, length) {
  if (typeof value === "string") {
    const bytes = (
      typeof encodingOrOffset === "string" && encodingOrOffset ? codecFor(encodingOrOffset) : utf8
    ).encode(value);
    return new FastBuffer(bytes.buffer, bytes.byteOffset, bytes.length);
  }
  if (typeof value === "object" && value !== null) {
    if (isAnyArrayBuffer(value)) return over(value, encodingOrOffset, length);
    const inner = value.valueOf?.();
    if (
      inner !== value &&
      (typeof inner === "string" || (typeof inner === "object" && inner !== null))
    ) {
      return from(inner, encodingOrOffset, length);
    }
    if (value.length !== undefined || isAnyArrayBuffer(value.buffer)) return copyOf(value);
    if (value.type === "Buffer" && Array.isArray(value.data)) return copyOf(value.data);
    const primitive = value[Symbol.toPrimitive]?.("string");
    if (typeof primitive === "string") return from(primitive, encodingOrOffset);
  }
  throw invalidArgType(
    "first argument",
    ["string", "Buffer", "ArrayBuffer", "Array", "Array-like Object"],
    value,
  );
}

/** @param {number} size */
function allocUnsafe(size) {
  validateNumber(size, "size", 0, MAX_LENGTH);
  return new FastBuffer(size);
}

/** @param {any} value @param {any} [encodingOrOffset] @param {any} [length] */
function construct(value, encodingOrOffset, length) {
  if (typeof value !== "number") return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === "string") throw invalidArgType("string", "string", value);
  return allocUnsafe(value);
}

/** @param {any} view @param {number} [offset] @param {number} [length] */
function copyBytesFrom(view, offset = 0, length = undefined) {
  if (!isTypedArray(view)) throw invalidArgType("view", "TypedArray", view);
  validateInteger(offset, "offset", 0);
  if (length !== undefined) validateInteger(length, "length", 0);
  const part = view.subarray(offset, length === undefined ? undefined : offset + length);
  return new FastBuffer(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
}

/** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
function alloc(size, fill, encoding) {
  const buffer = allocUnsafe(size);
  return fill === undefined || fill === 0 || size === 0
    ? buffer
    : methods.fill.call(buffer, fill, 0, buffer.length, encoding);
}

/** @param {Uint8Array} a @param {Uint8Array} b */
function compare(a, b) {
  validateBytes(a, "buf1");
  validateBytes(b, "buf2");
  return native.compareBytes(a, b);
}

/** @param {Uint8Array[]} list @param {number} [length] */
function concat(list, length) {
  validateArray(list, "list");
  if (list.length === 0) return new FastBuffer(0);
  if (length !== undefined) validateInteger(length, "length", 0, MAX_LENGTH);
  let total = 0;
  for (let i = 0; i < list.length; i++) {
    if (!(list[i] instanceof Uint8Array)) validateBytes(list[i], `list[${i}]`);
    total += list[i].length;
  }
  const buffer = new FastBuffer(length ?? total);
  for (let i = 0, at = 0; i < list.length && at < buffer.length; at += list[i++].length) {
    buffer.set(
      at + list[i].length > buffer.length ? list[i].subarray(0, buffer.length - at) : list[i],
      at,
    );
  }
  return buffer;
}

/** @param {any} value @param {string} [encoding] */
function byteLength(value, encoding) {
  if (typeof value === "string")
    return ((encoding && findCodec(encoding)) || utf8).byteLength(value);
  if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
  throw invalidArgType("string", ["string", "Buffer", "ArrayBuffer"], value);
}

/** @param {number} size */
function allocUnsafeSlow(size) {
  return allocUnsafe(size);
}

// Those that make a buffer are plain functions, since old code calls them with `new`.
const statics = {
  poolSize: 8192,
  from,
  copyBytesFrom,
  of: (/** @type {number[]} */ ...items) => new FastBuffer(items),
  alloc,
  allocUnsafe,
  allocUnsafeSlow,
  isBuffer: (/** @type {unknown} */ value) => value instanceof FastBuffer,
  compare,
  isEncoding: (/** @type {unknown} */ name) =>
    typeof name === "string" && findCodec(name) !== undefined,
  concat,
  byteLength,
};

Object.defineProperties(construct, {
  name: { value: "Buffer" },
  prototype: { value: FastBuffer.prototype },
  [Symbol.species]: { value: FastBuffer, configurable: true },
});
Object.defineProperties(FastBuffer.prototype, {
  constructor: { value: construct },
  parent: {
    enumerable: true,
    get() {
      return this instanceof FastBuffer ? this.buffer : undefined;
    },
  },
  offset: {
    enumerable: true,
    get() {
      return this instanceof FastBuffer ? this.byteOffset : undefined;
    },
  },
});
Object.assign(FastBuffer.prototype, numberMethods, methods);

/** @type {BufferConstructor} */
export const Buffer = Object.setPrototypeOf(Object.assign(construct, statics), Uint8Array);
