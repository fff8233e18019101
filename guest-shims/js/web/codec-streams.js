// The web's transform streams for text and for compression.

import { native } from "../core/native.js";
import { invalidArgType, invalidArgValue } from "../internal/errors.js";
import { TextDecoder } from "../internal/text.js";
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

/** @type {Record<string, "gzip" | "zlib" | "raw">} */
const FORMATS = { gzip: "gzip", deflate: "zlib", "deflate-raw": "raw" };

/**
 * @param {string} format
 * @param {boolean} compress
 */
function zlibPair(format, compress) {
  if (!Object.hasOwn(FORMATS, format)) throw invalidArgValue("format", format);
  const coder = new Coder({ format: FORMATS[format], compress });
  /** @type {Transformer} */
  const transformer = {
    transform(chunk, controller) {
      const bytes = typeof chunk === "string" ? native.encodeUtf8(chunk) : ArrayBuffer.isView(chunk) && viewOf(chunk);
      if (!bytes) throw invalidArgType("chunk", ["string", "Buffer", "TypedArray", "DataView"], chunk);
      for (const piece of coder.runSync(bytes, 0)) controller.enqueue(piece);
    },
    flush(controller) {
      for (const piece of coder.runSync(new Uint8Array(), coder.finish)) controller.enqueue(piece);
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

for (const Class of [TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream]) {
  defineInterface(Class);
  showAs(Class, (stream) => pick(stream, Object.keys(Class.prototype)));
}
