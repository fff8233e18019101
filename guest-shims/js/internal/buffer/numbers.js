// Buffer's readUInt32LE, writeDoubleBE and the like.

import { coded, invalidArgType, outOfRange, validateNumber } from "../errors.js";

const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

/** @param {string} [name] */
export function outOfBounds(name) {
  const message = name
    ? `"${name}" is outside of buffer bounds`
    : "Attempt to access memory outside buffer bounds";
  return coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", message);
}

/** @param {Uint8Array} bytes @param {number} offset @param {number} size */
function checkOffset(bytes, offset, size) {
  if (typeof offset === "number" && bytes[offset] !== undefined && offset + size <= bytes.length)
    return;
  validateNumber(offset, "offset");
  if (Math.floor(offset) !== offset) throw outOfRange("offset", "an integer", offset);
  if (bytes.length < size) throw outOfBounds();
  throw outOfRange("offset", `>= 0 and <= ${bytes.length - size}`, offset);
}

/** @param {number} size */
function checkSize(size) {
  validateNumber(size, "byteLength");
  if (Math.floor(size) !== size) throw outOfRange("byteLength", "an integer", size);
  if (size < 1 || size > 6) throw outOfRange("byteLength", ">= 1 and <= 6", size);
}

/** @param {number | bigint} value @param {number} size @param {boolean} signed */
function checkValue(value, size, signed) {
  const bits = size * 8 - (signed ? 1 : 0);
  const limit = 2 ** bits;
  if (!(value < (signed ? -limit : 0) || (size === 8 ? value >= limit : value > limit - 1))) return;
  if (size <= 4) throw outOfRange("value", `>= ${signed ? -limit : 0} and <= ${limit - 1}`, value);
  const n = size === 8 ? "n" : "";
  const power = `2${n} ** ${bits}${n}`;
  throw outOfRange(
    "value",
    signed ? `>= -(${power}) and < ${power}` : `>= 0${n} and < ${power}`,
    value,
  );
}

/** @param {Uint8Array} bytes @param {number} offset @param {number} size @param {boolean} signed @param {boolean} little */
function readInteger(bytes, offset, size, signed, little) {
  checkOffset(bytes, offset, size);
  const step = little ? -1 : 1;
  let at = little ? offset + size - 1 : offset;
  let value = signed ? (bytes[at] << 24) >> 24 : bytes[at];
  for (let i = 1; i < size; i++) {
    at += step;
    value = value * 256 + bytes[at];
  }
  return value;
}

/**
 * @param {Uint8Array} bytes @param {number} value @param {number} offset @param {number} size @param {boolean} signed
 * @param {boolean} little
 */
function writeInteger(bytes, value, offset, size, signed, little) {
  checkValue(value, size, signed);
  checkOffset(bytes, offset, size);
  const high = Math.floor(value / 2 ** 32);
  for (let i = 0; i < size; i++)
    bytes[offset + (little ? i : size - 1 - i)] = (i < 4 ? value : high) >> (8 * i);
  return offset + size;
}

/** @type {Record<string, (this: Uint8Array, ...args: any[]) => unknown>} */
export const numberMethods = {};

/** @param {string} type @param {(typeof numberMethods)[string]} read @param {(typeof numberMethods)[string]} write */
function define(type, read, write) {
  for (const [verb, method] of Object.entries({ read, write })) {
    Object.defineProperty(method, "name", { value: verb + type });
    numberMethods[verb + type] = method;
    numberMethods[verb + type.replace("UInt", "Uint")] = method;
  }
}

/** @param {string} type @param {number} size @param {boolean} signed @param {boolean} little */
function defineInteger(type, size, signed, little) {
  define(
    type,
    function (offset = 0) {
      return readInteger(this, offset, size, signed, little);
    },
    function (value, offset = 0) {
      return writeInteger(this, +value, offset, size, signed, little);
    },
  );
}

/** @param {string} type @param {boolean} signed @param {boolean} little */
function defineSized(type, signed, little) {
  define(
    type,
    function (offset, size) {
      if (offset === undefined) throw invalidArgType("offset", "number", offset);
      checkSize(size);
      return readInteger(this, offset, size, signed, little);
    },
    function (value, offset, size) {
      checkSize(size);
      return writeInteger(this, +value, offset, size, signed, little);
    },
  );
}

/** @param {string} type @param {string} viewType as DataView names it @param {number} size @param {boolean} little */
function defineViewed(type, viewType, size, little) {
  const get = Reflect.get(scratch, `get${viewType}`).bind(scratch);
  const set = Reflect.get(scratch, `set${viewType}`).bind(scratch);
  const big = viewType.startsWith("Big");
  define(
    type,
    function (offset = 0) {
      checkOffset(this, offset, size);
      for (let i = 0; i < size; i++) scratchBytes[i] = this[offset + i];
      return get(0, little);
    },
    function (value, offset = 0) {
      if (big) checkValue(value, size, viewType === "BigInt64");
      checkOffset(this, offset, size);
      set(0, big ? value & -1n : +value, little);
      for (let i = 0; i < size; i++) this[offset + i] = scratchBytes[i];
      return offset + size;
    },
  );
}

defineInteger("Int8", 1, true, true);
defineInteger("UInt8", 1, false, true);
for (const [order, little] of Object.entries({ LE: true, BE: false })) {
  for (const [kind, signed] of Object.entries({ Int: true, UInt: false })) {
    defineInteger(`${kind}16${order}`, 2, signed, little);
    defineInteger(`${kind}32${order}`, 4, signed, little);
    defineSized(kind + order, signed, little);
    defineViewed(`Big${kind}64${order}`, signed ? "BigInt64" : "BigUint64", 8, little);
  }
  defineViewed(`Float${order}`, "Float32", 4, little);
  defineViewed(`Double${order}`, "Float64", 8, little);
}
