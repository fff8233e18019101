// The methods of a Buffer, but for those that read and write numbers.

import { native } from "../../core/native.js";
import { bytesOf, codecFor, codecs, findCodec, utf8, utf16le } from "../encodings.js";
import {
  coded,
  invalidArgType,
  invalidArgValue,
  outOfRange,
  validateInteger,
  validateString,
} from "../errors.js";
import { showBytes } from "../inspect/entries.js";
import { inspect, inspectSymbol } from "../inspect/inspect.js";
import { namedKeys } from "../own-keys.js";
import { isUint8Array } from "../types.js";
import { outOfBounds } from "./numbers.js";

/** @import { Codec } from "../encodings.js" */

export const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
export const settings = { inspectMaxBytes: 50 };

const {
  fill: fillWithByte,
  indexOf: indexOfByte,
  lastIndexOf: lastIndexOfByte,
} = Uint8Array.prototype;

/** What `new Buffer` really makes. Its prototype is `Buffer.prototype`. */
export class FastBuffer extends Uint8Array {}

/** @param {unknown} value @param {string} name */
export function validateBytes(value, name) {
  if (!isUint8Array(value)) throw invalidArgType(name, ["Buffer", "Uint8Array"], value);
}

/** @param {Uint8Array} bytes @param {number} start @param {number} end both within the bytes */
function view(bytes, start, end) {
  if (start === 0 && end === bytes.length) return bytes;
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, Math.max(0, end - start));
}

/** @param {any} index @param {number} length */
const clamp = (index, length) => Math.min(Math.max(Math.trunc(index) || 0, 0), length);

/** @param {any} index @param {number} length */
const fromEitherEnd = (index, length) =>
  clamp(Math.trunc(index) < 0 ? Math.trunc(index) + length : index, length);

/**
 * Writes as many whole characters as fit.
 * @param {Uint8Array} target @param {Codec} codec @param {string} text @param {number} offset @param {number} room
 */
function writeText(target, codec, text, offset, room) {
  const bytes = codec.encode(codec === utf8 && text.length > room ? text.slice(0, room + 1) : text);
  let length = Math.min(bytes.length, room);
  if (codec === utf16le) length &= ~1;
  if (codec === utf8) while (length > 0 && bytes[length] >> 6 === 0b10) length--;
  target.set(view(bytes, 0, length), offset);
  return length;
}

/** @param {Uint8Array} bytes @param {Uint8Array} needle @param {number} from @param {boolean} forward */
function findOnce(bytes, needle, from, forward) {
  if (forward) return native.findBytes(bytes, needle, from);
  for (let at = Math.min(from, bytes.length - needle.length); at >= 0; at--) {
    at = lastIndexOfByte.call(bytes, needle[0], at);
    if (at < 0 || native.compareBytes(view(bytes, at, at + needle.length), needle) === 0) return at;
  }
  return -1;
}

/** @param {Uint8Array} bytes @param {any} value @param {any} offset @param {unknown} encoding @param {boolean} forward */
function find(bytes, value, offset, encoding, forward) {
  const name = typeof offset === "string" ? offset : encoding;
  let from = typeof offset === "string" ? Number.NaN : Math.trunc(+offset);
  if (Number.isNaN(from)) from = forward ? 0 : bytes.length;
  if (typeof value === "number")
    return (forward ? indexOfByte : lastIndexOfByte).call(bytes, value & 255, from);
  if (typeof value !== "string" && !isUint8Array(value)) {
    throw invalidArgType("value", ["number", "string", "Buffer", "Uint8Array"], value);
  }
  const codec = typeof value === "string" ? codecFor(name) : findCodec(name);
  const needle = typeof value === "string" ? codec?.encode(value) : value;
  if (from < 0) from += bytes.length;
  if (needle.length === 0) return clamp(from, bytes.length);
  if (from < 0 && !forward) return -1;
  from = clamp(from, bytes.length);
  if (codec !== utf16le) return findOnce(bytes, needle, from, forward);
  if (needle.length < 2) return -1;
  let at = findOnce(bytes, needle, from & ~1, forward);
  while (at % 2 === 1) at = findOnce(bytes, needle, at + (forward ? 1 : -1), forward);
  return at;
}

/** @param {Uint8Array} bytes @param {number} size */
function swap(bytes, size) {
  if (bytes.length % size !== 0) {
    throw coded(
      RangeError,
      "ERR_INVALID_BUFFER_SIZE",
      `Buffer size must be a multiple of ${size * 8}-bits`,
    );
  }
  for (let group = 0; group < bytes.length; group += size) {
    for (let low = group, high = group + size - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
  return bytes;
}

/** @param {any} value @param {string} name */
function copyIndex(value, name) {
  const index = Number.isSafeInteger(Math.floor(value)) ? Math.floor(value) : 0;
  if (index < 0) throw outOfRange(name, ">= 0", index);
  return index;
}

/** @type {Record<string | symbol, any> & ThisType<Uint8Array & Record<string, any>>} */
export const methods = {
  /**
   * @this {Uint8Array} @param {any} target @param {number} [targetStart] @param {number} [sourceStart]
   * @param {number} [sourceEnd]
   */
  copy(target, targetStart = 0, sourceStart = 0, sourceEnd = this.length) {
    if (!ArrayBuffer.isView(target))
      throw invalidArgType("target", ["Buffer", "Uint8Array"], target);
    const to = copyIndex(targetStart, "targetStart");
    const from = Number.isFinite(+sourceStart) ? Math.floor(sourceStart) : 0;
    if (from < 0 || from > this.length)
      throw outOfRange("sourceStart", `>= 0 && <= ${this.length}`, from);
    const count = Math.min(
      copyIndex(sourceEnd, "sourceEnd") - from,
      this.length - from,
      target.byteLength - to,
    );
    if (count <= 0) return 0;
    (target instanceof Uint8Array ? target : bytesOf(target)).set(
      view(this, from, from + count),
      to,
    );
    return count;
  },

  /** @param {string} [encoding] @param {number} [start] @param {number} [end] */
  toString(encoding, start, end) {
    const { length } = this;
    const from = start === undefined ? 0 : clamp(start, length);
    const to = end === undefined ? length : clamp(end, length);
    return to <= from ? "" : codecFor(encoding).decode(view(this, from, to));
  },

  /** @param {Uint8Array} other */
  equals(other) {
    validateBytes(other, "otherBuffer");
    return this.length === other.length && native.compareBytes(this, other) === 0;
  },

  /** @param {number} [_depth] @param {any} [options] */
  [inspectSymbol](_depth, options) {
    const parts = this.length > 0 ? [showBytes(this, settings.inspectMaxBytes)] : [];
    for (const key of options ? namedKeys(this, options.showHidden) : []) {
      const shown = inspect(
        { [key]: Reflect.get(this, key) },
        {
          ...options,
          breakLength: Infinity,
          compact: true,
          depth: Math.max(options.depth ?? Infinity, 0),
        },
      );
      parts.push(shown.slice(2, -2));
    }
    return `<${this.constructor.name} ${parts.join(", ")}>`;
  },

  /**
   * @this {Uint8Array} @param {Uint8Array} target @param {number} [targetStart] @param {number} [targetEnd]
   * @param {number} [sourceStart] @param {number} [sourceEnd]
   */
  compare(
    target,
    targetStart = 0,
    targetEnd = target?.length,
    sourceStart = 0,
    sourceEnd = this.length,
  ) {
    validateBytes(target, "target");
    validateInteger(targetStart, "targetStart", 0, MAX_LENGTH);
    validateInteger(targetEnd, "targetEnd", 0, target.length);
    validateInteger(sourceStart, "sourceStart", 0, MAX_LENGTH);
    validateInteger(sourceEnd, "sourceEnd", 0, this.length);
    return native.compareBytes(
      view(this, Math.min(sourceStart, sourceEnd), sourceEnd),
      view(target, Math.min(targetStart, targetEnd), targetEnd),
    );
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  indexOf(value, offset, encoding) {
    return find(this, value, offset, encoding, true);
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  lastIndexOf(value, offset, encoding) {
    return find(this, value, offset, encoding, false);
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  includes(value, offset, encoding) {
    return find(this, value, offset, encoding, true) >= 0;
  },

  /** @param {any} value @param {any} [offset] @param {any} [end] @param {any} [encoding] */
  fill(value, offset, end, encoding) {
    let pattern = ArrayBuffer.isView(value) ? bytesOf(value) : undefined;
    if (typeof value === "string") {
      if (offset === undefined || typeof offset === "string")
        [offset, end, encoding] = [0, undefined, offset];
      else if (typeof end === "string") [end, encoding] = [undefined, end];
      if (encoding) validateString(encoding, "encoding");
      const codec = codecFor(encoding || undefined);
      pattern = value === "" ? undefined : codec.encode(value);
    }
    if (offset === undefined) [offset, end] = [0, undefined];
    validateInteger(offset, "offset", 0, MAX_LENGTH);
    if (end === undefined) end = this.length;
    validateInteger(end, "end", 0, this.length);
    if (offset >= end) return this;
    if (!pattern) return fillWithByte.call(this, value, offset, end);
    if (pattern.length === 0) throw invalidArgValue("value", value);
    this.set(view(pattern, 0, Math.min(pattern.length, end - offset)), offset);
    for (let done = pattern.length; done < end - offset; done *= 2) {
      this.copyWithin(offset + done, offset, Math.min(offset + done, end - done));
    }
    return this;
  },

  /** @param {string} text @param {any} [offset] @param {any} [length] @param {any} [encoding] */
  write(text, offset, length, encoding) {
    if (offset === undefined) [offset, length, encoding] = [0, undefined, undefined];
    else if (length === undefined && typeof offset === "string") [offset, encoding] = [0, offset];
    else if (typeof length === "string") [length, encoding] = [undefined, length];
    validateInteger(offset, "offset", 0, this.length);
    if (length !== undefined) validateInteger(length, "length", 0, this.length);
    const codec = codecFor(encoding || undefined);
    if (typeof text !== "string") throw notText();
    return writeText(this, codec, text, offset, Math.min(length ?? Infinity, this.length - offset));
  },

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  },

  /** @param {number} [start] @param {number} [end] */
  subarray(start, end) {
    const from = fromEitherEnd(start, this.length);
    const to = end === undefined ? this.length : fromEitherEnd(end, this.length);
    return new FastBuffer(
      /** @type {ArrayBuffer} */ (this.buffer),
      this.byteOffset + from,
      Math.max(0, to - from),
    );
  },

  /** @param {number} [start] @param {number} [end] */
  slice(start, end) {
    return this.subarray(start, end);
  },

  swap16() {
    return swap(this, 2);
  },

  swap32() {
    return swap(this, 4);
  },

  swap64() {
    return swap(this, 8);
  },
};
methods.inspect = methods[inspectSymbol];
methods.toLocaleString = methods.toString;

const notText = () =>
  Object.assign(new TypeError("argument must be a string"), { code: "ERR_INVALID_ARG_TYPE" });

// Undocumented, but called directly by packages that want speed.
for (const [name, codec] of Object.entries(codecs)) {
  /** @this {Uint8Array} */
  methods[`${name}Slice`] = function (start = 0, end = this.length) {
    if (start > this.length) throw outOfBounds();
    if (start < 0 || end > this.length)
      throw coded(RangeError, "ERR_OUT_OF_RANGE", "Index out of range");
    return codec.decode(view(this, start, end));
  };
  /** @this {Uint8Array} @param {string} text */
  methods[`${name}Write`] = function (text, offset = 0, length = this.length - offset) {
    if (typeof text !== "string") throw notText();
    if (offset < 0 || offset > this.length) throw outOfBounds("offset");
    const isChecked = ["ascii", "latin1", "utf8"].includes(name);
    if (isChecked && (length < 0 || length > this.length - offset)) throw outOfBounds("length");
    return writeText(this, codec, text, offset, Math.min(length, this.length - offset));
  };
}
