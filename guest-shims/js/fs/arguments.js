// Reading the arguments of `node:fs`, with Node's errors.

import { unsupported } from "../core/unsupported.js";
import {
  coded,
  invalidArgType,
  invalidArgValue,
  validateAbortSignal,
  validateInt32,
  validateUint32,
} from "../internal/errors.js";
import { isDate, isUint8Array } from "../internal/types.js";
import { Buffer } from "../node/buffer.js";
import { fileURLToPath } from "../node/url.js";
import { constants } from "./constants.js";

/** @typedef {string | Uint8Array} Path */

/**
 * @param {any} value
 * @param {string} [name]
 * @returns {Path}
 */
export function toPath(value, name = "path") {
  const isUrl =
    value?.href && value.protocol && value.auth === undefined && value.path === undefined;
  /** @type {any} */
  const path = isUrl ? fileURLToPath(value) : value;
  if (typeof path !== "string" && !isUint8Array(path))
    throw invalidArgType(name, ["string", "Buffer", "URL"], path);
  if (typeof path === "string" ? path.includes("\0") : path.includes(0)) {
    throw invalidArgValue(name, path, "must be a string, Uint8Array, or URL without null bytes");
  }
  return path;
}

/**
 * @param {Path} path
 * @returns {string}
 */
export const pathText = (path) => (typeof path === "string" ? path : decode(path, "utf8"));

/**
 * The standard streams can be read or written, and no more.
 * @param {unknown} fd
 * @param {string} [use] what is done with it, if that is neither
 * @returns {number}
 */
export function toFd(fd, use) {
  validateInt32(fd, "fd", 0);
  if (use && fd <= 2) throw unsupported(`fs.${use} of a standard stream`);
  return fd;
}

/**
 * Options that may be given as just an encoding.
 * @param {any} options
 * @param {object} [defaults]
 * @returns {Record<string, any>}
 */
export function toOptions(options, defaults) {
  /** @type {Record<string, any>} */
  const all = { ...defaults };
  if (typeof options === "string") all.encoding = options;
  else if (typeof options === "object") for (const key in options) all[key] = options[key];
  else if (options !== undefined && typeof options !== "function") {
    throw invalidArgType("options", ["string", "Object"], options);
  }
  if (all.encoding && all.encoding !== "buffer" && !Buffer.isEncoding(all.encoding)) {
    throw invalidArgValue("encoding", all.encoding, "is invalid encoding");
  }
  validateAbortSignal(all.signal, "options.signal");
  return all;
}

const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = constants;

/**
 * @param {unknown} flags
 * @param {string} fallback
 * @returns {number}
 */
export function toFlags(flags, fallback) {
  if (typeof flags === "number") {
    validateInt32(flags, "flags");
    return flags >>> 0;
  }
  const text = flags ?? fallback;
  if (typeof text !== "string" || !/^(?:[rwa]|[ra]s|s[ra]|[wa]x|x[wa])\+?$/.test(text)) {
    throw invalidArgValue("flags", flags);
  }
  const access = text.includes("+") ? O_RDWR : text.includes("r") ? 0 : O_WRONLY;
  const letters = Object.entries({
    w: O_CREAT | O_TRUNC,
    a: O_CREAT | O_APPEND,
    x: O_EXCL,
    s: O_SYNC,
  });
  return letters.reduce(
    (bits, [letter, more]) => (text.includes(letter) ? bits | more : bits),
    access,
  );
}

/**
 * @param {unknown} given
 * @param {number} [fallback]
 * @returns {number}
 */
export function toMode(given, fallback) {
  if (typeof given === "string" && !/^[0-7]+$/.test(given)) {
    throw invalidArgValue("mode", given, "must be a 32-bit unsigned integer or an octal string");
  }
  const mode = typeof given === "string" ? Number.parseInt(given, 8) : (given ?? fallback);
  validateUint32(mode, "mode");
  return mode;
}

/**
 * The `mode` of `access`, `copyFile` and `cp`.
 * @param {unknown} given
 * @returns {number}
 */
export function toThreeBits(given) {
  const mode = given ?? 0;
  if (typeof mode !== "number")
    throw coded(TypeError, "ERR_INVALID_ARG_TYPE", "mode must be int32 or null/undefined");
  if (!(mode > -1 && mode < 8))
    throw coded(RangeError, "ERR_OUT_OF_RANGE", "mode is out of range: >= 0 && <= 7");
  return mode | 0;
}

/**
 * @param {any} time
 * @param {string} [name]
 * @returns {number} seconds
 */
export function toUnixTimestamp(time, name = "time") {
  if (typeof time === "string" && !Number.isNaN(Number(time))) return Number(time);
  if (Number.isFinite(time)) return time < 0 ? Date.now() / 1000 : time;
  if (isDate(time)) return time.getTime() / 1000;
  throw invalidArgType(name, ["Date", "Time in seconds"], time);
}

/**
 * @param {ArrayBufferView} view
 * @returns {Uint8Array}
 */
export const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/**
 * @param {unknown} data
 * @param {any} encoding
 * @param {string} name
 * @returns {Uint8Array}
 */
export function toBytes(data, encoding, name) {
  if (ArrayBuffer.isView(data)) return bytesOf(data);
  if (typeof data !== "string")
    throw invalidArgType(name, ["string", "Buffer", "TypedArray", "DataView"], data);
  return Buffer.from(data, encoding || "utf8");
}

/**
 * Text in the encoding, or else a Buffer over the same memory.
 * @param {Uint8Array} bytes
 * @param {any} encoding
 * @returns {any}
 */
export function decode(bytes, encoding) {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  return encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer;
}
