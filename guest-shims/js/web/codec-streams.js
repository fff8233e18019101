// The web's transform streams for text and for compression.

import { native } from "../core/native.js";
import { coded, invalidArgType } from "../internal/errors.js";
import { TextDecoder } from "../internal/text.js";
import { isSharedArrayBuffer } from "../internal/types.js";
import { Coder } from "../zlib/coder.js";
import { defineInterface, pick, showAs, viewOf } from "./idl.js";
import { TransformStream } from "./streams.js";

/** @typedef {import("./streams.js").Transformer} Transformer */

export class TextEncoderStream {
  /** A high surrogate that ended the last chunk. */
  #held = "";
  #pair = new TransformStream({
    transform: (chunk, controller) => {
      const text = `${this.#held}${chunk}`;
      this.#held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      const whole = text.slice(0, text.length - this.#held.length);
      if (whole) controller.enqueue(native.encodeUtf8(whole));
    },
    flush: (controller) => {
      if (this.#held) controller.enqueue(native.encodeUtf8(this.#held));
    },
  });

  get encoding() {
    return "utf-8";
  }
  get readable() {
    return this.#pair.readable;
  }
  get writable() {
    return this.#pair.writable;
  }
}

export class TextDecoderStream {
  #decoder;
  #pair = new TransformStream({
    transform: (chunk, controller) => {
      const text = this.#decoder.decode(chunk, { stream: true });
      if (text) controller.enqueue(text);
    },
    flush: (controller) => {
      const text = this.#decoder.decode();
      if (text) controller.enqueue(text);
    },
  });

  /** @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
  constructor(encoding = "utf-8", options = {}) {
    this.#decoder = new TextDecoder(encoding, options);
  }

  get encoding() {
    return this.#decoder.encoding;
  }
  get fatal() {
    return this.#decoder.fatal;
  }
  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
  get readable() {
    return this.#pair.readable;
  }
  get writable() {
    return this.#pair.writable;
  }
}

/** @type {Record<string, "gzip" | "zlib" | "raw" | "brotli">} */
const FORMATS = { gzip: "gzip", deflate: "zlib", "deflate-raw": "raw", brotli: "brotli" };

/** @param {unknown} chunk */
function bytesOf(chunk) {
  if (chunk === null)
    throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  const bytes = typeof chunk === "string" ? native.encodeUtf8(chunk) : viewOf(chunk);
  if (bytes && !isSharedArrayBuffer(bytes.buffer)) return bytes;
  throw invalidArgType(
    "chunk",
    [bytes ? "ArrayBuffer" : "string", "Buffer", "TypedArray", "DataView"],
    chunk,
  );
}

/**
 * @param {unknown} given
 * @param {boolean} compress
 */
function zlibPair(given, compress) {
  const format = `${given}`;
  if (!Object.hasOwn(FORMATS, format)) {
    const message =
      `Failed to construct '${compress ? "Compression" : "Decompression"}Stream': 1st argument ` +
      `value '${format}' is not a valid enum value of type CompressionFormat.`;
    throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_VALUE" });
  }
  const coder = new Coder({ format: FORMATS[format], compress });
  /** @param {Uint8Array} bytes @param {number} flush @param {{ enqueue(piece: Uint8Array): void }} controller */
  function feed(bytes, flush, controller) {
    try {
      for (const piece of coder.runSync(bytes, flush)) controller.enqueue(piece);
    } catch (cause) {
      throw "errno" in cause
        ? Object.assign(new TypeError(undefined, { cause }), { code: cause.code })
        : cause;
    }
    if (!coder.hasExcess) return;
    const message = "Trailing junk found after the end of the compressed stream";
    throw coded(TypeError, "ERR_TRAILING_JUNK_AFTER_STREAM_END", message);
  }
  /** @type {Transformer} */
  const transformer = {
    transform: (chunk, controller) => feed(bytesOf(chunk), 0, controller),
    flush(controller) {
      feed(new Uint8Array(), coder.finish, controller);
      coder.close();
    },
  };
  // As on Node, a script may write before it has begun to read.
  return new TransformStream(transformer, undefined, { highWaterMark: 16 });
}

export class CompressionStream {
  #pair;

  /** @param {string} format */
  constructor(format) {
    this.#pair = zlibPair(format, true);
  }

  get readable() {
    return this.#pair.readable;
  }
  get writable() {
    return this.#pair.writable;
  }
}

export class DecompressionStream {
  #pair;

  /** @param {string} format */
  constructor(format) {
    this.#pair = zlibPair(format, false);
  }

  get readable() {
    return this.#pair.readable;
  }
  get writable() {
    return this.#pair.writable;
  }
}

for (const Class of [
  TextEncoderStream,
  TextDecoderStream,
  CompressionStream,
  DecompressionStream,
]) {
  defineInterface(Class);
  showAs(Class, (stream) => pick(stream, Object.keys(Class.prototype)));
}
