// `TextEncoder` and `TextDecoder`. UTF-8 is decoded here; every other encoding by the host.

import { call } from "../core/host.js";
import { native } from "../core/native.js";
import { defineInterface, joinBytes } from "../web/idl.js";
import { FastBuffer } from "./buffer/methods.js";
import { bytesOf, isUtf8, unfinishedUtf8 } from "./encodings.js";
import { coded, invalidArgType, validateString } from "./errors.js";
import { inspect, inspectSymbol } from "./inspect/inspect.js";
import { isAnyArrayBuffer, isUint8Array } from "./types.js";

const NOTHING = new Uint8Array(0);

/** @param {any} options */
function settingsOf(options) {
  if (typeof options !== "object" && typeof options !== "function")
    throw invalidArgType("options", "Object", options);
  return options ?? {};
}

/**
 * How many bytes at the end could still become a character. A start that no byte can mend is not
 * waited on.
 * @param {Uint8Array} bytes
 */
function mendableTail(bytes) {
  const count = unfinishedUtf8(bytes);
  const lead = bytes[bytes.length - count];
  return count > 0 &&
    lead >= 0xc2 &&
    lead <= 0xf4 &&
    native.decodeUtf8(bytes.subarray(-count)).length === 1
    ? count
    : 0;
}

export class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  /** @param {unknown} [input] */
  encode(input = "") {
    return native.encodeUtf8(`${input}`);
  }

  /** @param {string} source @param {Uint8Array} destination */
  encodeInto(source, destination) {
    validateString(source, "src");
    if (!isUint8Array(destination)) throw invalidArgType("dest", "Uint8Array", destination);
    const target = new FastBuffer(
      /** @type {ArrayBuffer} */ (destination.buffer),
      destination.byteOffset,
      destination.length,
    );
    const written = Reflect.get(target, "utf8Write").call(target, source);
    return {
      read:
        written === native.utf8Length(source)
          ? source.length
          : native.decodeUtf8(target.subarray(0, written)).length,
      written,
    };
  }

  /** @param {number} depth @param {object} options */
  [inspectSymbol](depth, options) {
    return depth < 0 ? this : inspect({ encoding: this.encoding }, options);
  }
}

export class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  /** @type {Uint8Array} The start of a UTF-8 character that the next chunk may finish. */
  #tail = NOTHING;
  #started = false;
  /** @type {number | null} The host's decoder, while a stream is open. */
  #handle = null;

  /** @param {unknown} [label] @param {{ fatal?: boolean, ignoreBOM?: boolean } | null} [options] */
  constructor(label = "utf-8", options = null) {
    const name = `${label}`;
    const { fatal, ignoreBOM } = settingsOf(options);
    /** @type {string | null} */
    const encoding = name === "utf-8" || name === "utf8" ? "utf-8" : call("text.name", name);
    if (encoding === null)
      throw coded(
        RangeError,
        "ERR_ENCODING_NOT_SUPPORTED",
        `The "${name}" encoding is not supported`,
      );
    this.#encoding = encoding;
    this.#fatal = Boolean(fatal);
    this.#ignoreBOM = Boolean(ignoreBOM);
  }

  /** @param {any} [input] @param {{ stream?: boolean } | null} [options] @returns {string} */
  decode(input = NOTHING, options = null) {
    if (!ArrayBuffer.isView(input) && !isAnyArrayBuffer(input)) {
      const message =
        'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
      throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
    }
    const bytes = input instanceof Uint8Array ? input : bytesOf(input);
    const more = options !== null && Boolean(settingsOf(options).stream);
    const text =
      this.#encoding === "utf-8" ? this.#decodeUtf8(bytes, more) : this.#decodeOnHost(bytes, more);
    if (text !== null) return text;
    throw coded(
      TypeError,
      "ERR_ENCODING_INVALID_ENCODED_DATA",
      `The encoded data was not valid for encoding ${this.#encoding}`,
    );
  }

  /** @param {Uint8Array} chunk @param {boolean} more */
  #decodeUtf8(chunk, more) {
    let bytes = this.#tail.length > 0 ? joinBytes([this.#tail, chunk]) : chunk;
    const kept = more ? mendableTail(bytes) : 0;
    this.#tail = kept > 0 ? new Uint8Array(bytes.subarray(-kept)) : NOTHING;
    if (kept > 0) bytes = bytes.subarray(0, -kept);
    const text = native.decodeUtf8(bytes);
    const dropsMark = !this.#started && !this.#ignoreBOM && text[0] === "\ufeff";
    this.#started = more && (this.#started || text !== "");
    if (this.#fatal && !isUtf8(bytes, text)) return null;
    return dropsMark ? text.slice(1) : text;
  }

  /** @param {Uint8Array} bytes @param {boolean} more @returns {string | null} */
  #decodeOnHost(bytes, more) {
    const handle = this.#handle ?? call("text.open", this.#encoding, this.#fatal, this.#ignoreBOM);
    // The host closes a decoder at the end of its input, and at bad input.
    const text = call("text.decode", handle, bytes, !more);
    this.#handle = more && text !== null ? handle : null;
    return text;
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {number} depth @param {object} options */
  [inspectSymbol](depth, options) {
    const { encoding, fatal, ignoreBOM } = this;
    return depth < 0 ? this : `TextDecoder ${inspect({ encoding, fatal, ignoreBOM }, options)}`;
  }
}

defineInterface(TextEncoder);
defineInterface(TextDecoder);
