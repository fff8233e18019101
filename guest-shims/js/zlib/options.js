// The options of node:zlib, checked as Node checks them.

import { unsupported } from "../core/unsupported.js";
import { coded, invalidArgType, outOfRange } from "../internal/errors.js";
import { isAnyArrayBuffer } from "../internal/types.js";

/** @typedef {import("./coder.js").Settings} Settings */

const LAST_BROTLI_PARAMETER = 8;
const LAST_ZSTD_PARAMETER = { compressing: 402, decompressing: 100 };

/**
 * @param {unknown} value undefined and NaN mean the fallback
 * @param {string} name
 * @param {number} min
 * @param {number} max
 * @param {number} fallback
 */
export function numberOption(value, name, min, max, fallback) {
  if (value === undefined || Number.isNaN(value)) return fallback;
  if (typeof value !== "number") throw invalidArgType(name, "number", value);
  if (!Number.isFinite(value)) throw outOfRange(name, "a finite number", value);
  if (value < min || value > max)
    throw outOfRange(name, `>= ${min}${max < Infinity ? ` and <= ${max}` : ""}`, value);
  return Math.trunc(value);
}

/** @param {unknown} dictionary */
function dictionaryOf(dictionary) {
  if (dictionary === undefined) return undefined;
  if (ArrayBuffer.isView(dictionary)) {
    return new Uint8Array(dictionary.buffer, dictionary.byteOffset, dictionary.byteLength).slice();
  }
  if (isAnyArrayBuffer(dictionary))
    return new Uint8Array(/** @type {ArrayBuffer} */ (dictionary)).slice();
  throw invalidArgType(
    "options.dictionary",
    ["Buffer", "TypedArray", "DataView", "ArrayBuffer"],
    dictionary,
  );
}

/** @param {object} params @param {"Brotli" | "zstd"} library @param {number} last @returns {[number, number][]} */
function parametersOf(params, library, last) {
  const seen = new Set();
  return Object.entries(params).map(([key, value]) => {
    const number = Number(key);
    if (!(number >= 0 && number <= last) || seen.has(number)) {
      throw coded(
        RangeError,
        `ERR_${library.toUpperCase()}_INVALID_PARAM`,
        `${key} is not a valid ${library} parameter`,
      );
    }
    seen.add(number);
    if (typeof value !== "number" && typeof value !== "boolean") {
      throw invalidArgType("options.params[key]", "number", value);
    }
    return [number | 0, library === "zstd" ? Number(value) | 0 : Number(value) >>> 0];
  });
}

/** @param {boolean} compress @param {any} options @returns {Settings} */
function zstdSettings(compress, { params, dictionary, pledgedSrcSize }) {
  if (pledgedSrcSize < 0) {
    throw Object.assign(new TypeError("pledgedSrcSize may not be negative"), {
      code: "ERR_INVALID_ARG_VALUE",
    });
  }
  return {
    format: "zstd",
    compress,
    parameters: parametersOf(
      params ?? {},
      "zstd",
      LAST_ZSTD_PARAMETER[compress ? "compressing" : "decompressing"],
    ),
    dictionary: ArrayBuffer.isView(dictionary) ? dictionaryOf(dictionary) : undefined,
    pledgedSize: typeof pledgedSrcSize === "number" ? Math.trunc(pledgedSrcSize) : undefined,
  };
}

/**
 * @param {Settings["format"]} format
 * @param {boolean} compress
 * @param {any} options
 * @returns {Settings}
 */
export function settingsOf(format, compress, options) {
  if (format === "zstd") return zstdSettings(compress, options);
  if (format === "brotli") {
    if (dictionaryOf(options.dictionary)) throw unsupported("A Brotli dictionary");
    return {
      format,
      compress,
      parameters: parametersOf(options.params ?? {}, "Brotli", LAST_BROTLI_PARAMETER),
    };
  }
  const fromHeader = !compress && format !== "raw" && (options.windowBits ?? 0) === 0;
  const least = compress && format === "gzip" ? 9 : 8;
  const windowBits = fromHeader
    ? 0
    : numberOption(options.windowBits, "options.windowBits", least, 15, 15);
  return {
    format,
    compress,
    windowBits: compress && format === "raw" ? Math.max(windowBits, 9) : windowBits,
    level: numberOption(options.level, "options.level", -1, 9, -1),
    memLevel: numberOption(options.memLevel, "options.memLevel", 1, 9, 8),
    strategy: numberOption(options.strategy, "options.strategy", 0, 4, 0),
    dictionary: dictionaryOf(options.dictionary),
  };
}
