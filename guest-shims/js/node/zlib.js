// node:zlib.

import { call } from "../core/host.js";
import { warnOfDeprecation } from "../internal/deprecation.js";
import { invalidArgType, validateFunction, validateUint32 } from "../internal/errors.js";
import { isAnyArrayBuffer } from "../internal/types.js";
import { codes, constants } from "../zlib/constants.js";
import { ZlibBase, tooLarge } from "../zlib/stream.js";
import { Buffer } from "./buffer.js";

/** @type {[name: string, format: import("../zlib/coder.js").Settings["format"], compress: boolean][]} */
const ENGINES = [
  ["Deflate", "zlib", true],
  ["Inflate", "zlib", false],
  ["Gzip", "gzip", true],
  ["Gunzip", "gzip", false],
  ["DeflateRaw", "raw", true],
  ["InflateRaw", "raw", false],
  ["Unzip", "either", false],
  ["BrotliCompress", "brotli", true],
  ["BrotliDecompress", "brotli", false],
  ["ZstdCompress", "zstd", true],
  ["ZstdDecompress", "zstd", false],
];

/** @param {any} data @returns {Uint8Array} */
function toBytes(data) {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  if (typeof data === "string" || isAnyArrayBuffer(data)) return Buffer.from(data);
  throw invalidArgType(
    "buffer",
    ["string", "Buffer", "TypedArray", "DataView", "ArrayBuffer"],
    data,
  );
}

/** @param {ZlibBase} engine @param {unknown} buffer */
const resultOf = (engine, buffer) => (engine._info ? { buffer, engine } : buffer);

/** @param {ZlibBase} engine @param {unknown} data @param {(error: Error | null, result?: unknown) => void} callback */
function collect(engine, data, callback) {
  validateFunction(callback, "callback");
  const bytes = toBytes(data);
  /** @type {Uint8Array[]} */
  const pieces = [];
  let length = 0;
  engine.on("data", (piece) => {
    length += piece.length;
    if (length > engine._maxOutputLength) engine.destroy(tooLarge(engine._maxOutputLength));
    else pieces.push(piece);
  });
  engine.on("error", callback);
  engine.on("end", () => {
    engine.close();
    callback(null, resultOf(engine, Buffer.concat(pieces, length)));
  });
  engine.end(bytes);
}

/** @type {Record<string, unknown>} */
const zlib = {
  /** @param {unknown} data @param {number} [value] */
  crc32(data, value = 0) {
    if (typeof data !== "string" && !ArrayBuffer.isView(data)) {
      throw invalidArgType("data", ["Buffer", "TypedArray", "DataView", "string"], data);
    }
    validateUint32(value, "value");
    return call("zlib.crc32", toBytes(data), value);
  },
};
Object.defineProperties(zlib, {
  constants: { value: constants, enumerable: true },
  codes: { value: codes, enumerable: true },
});

for (const [name, format, compress] of ENGINES) {
  /** Works with and without `new`, as in Node. @this {any} @param {unknown} options @returns {ZlibBase} */
  function Engine(options) {
    if (!(this instanceof Engine)) {
      warnOfDeprecation(
        "DEP0184",
        `Instantiating ${name} without the 'new' keyword has been deprecated.`,
      );
    }
    return new ZlibBase(
      this instanceof Engine ? this : Object.create(Engine.prototype),
      format,
      compress,
      options,
    );
  }
  Object.defineProperty(Engine, "name", { value: name });
  Object.setPrototypeOf(Engine, ZlibBase);
  Object.setPrototypeOf(Engine.prototype, ZlibBase.prototype);

  const create = (/** @type {unknown} */ options) =>
    Engine.call(Object.create(Engine.prototype), options);
  const verb = name[0].toLowerCase() + name.slice(1);
  zlib[name] = Engine;
  zlib[`create${name}`] = create;
  zlib[verb] = (
    /** @type {unknown} */ data,
    /** @type {any} */ options,
    /** @type {any} */ callback,
  ) => {
    if (typeof options === "function") collect(create({}), data, options);
    else collect(create(options), data, callback);
  };
  zlib[`${verb}Sync`] = (/** @type {unknown} */ data, /** @type {unknown} */ options) => {
    const engine = create(options);
    return resultOf(engine, engine._processChunk(toBytes(data), engine._finishFlushFlag));
  };
}

for (const [name, value] of Object.entries(constants)) {
  if (!name.startsWith("BROTLI")) Object.defineProperty(zlib, name, { value });
}

export default zlib;
