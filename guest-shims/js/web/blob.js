// Blob and File.

import { native } from "../core/native.js";
import { invalidArgType, invalidArgValue, missingArgs } from "../internal/errors.js";
import { defineInterface, joinBytes, pick, showAs, toUsvString, viewOf } from "./idl.js";
import { streamOf } from "./streams.js";

/** @typedef {{ type?: string, endings?: string, lastModified?: number }} BlobOptions */

/** @type {(value: unknown) => value is Blob} */
export let isBlob;

/**
 * A blob's own bytes, which must not be changed.
 * @type {(blob: Blob) => Uint8Array}
 */
export let bytesOf;

/**
 * UTF-8 as the web decodes it, without a byte order mark.
 * @param {Uint8Array} bytes
 */
export function decodeText(bytes) {
  const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return native.decodeUtf8(marked ? bytes.subarray(3) : bytes);
}

/** @param {unknown} type */
function normalizeType(type) {
  const text = `${type}`;
  return /[^ -~]/.test(text) ? "" : text.toLowerCase();
}

export class Blob {
  /** @type {Uint8Array} */
  #bytes;
  #type;

  /**
   * @param {Iterable<unknown>} [sources]
   * @param {BlobOptions | null} [options]
   */
  constructor(sources = [], options = undefined) {
    if (typeof sources === "string" || typeof sources?.[Symbol.iterator] !== "function") {
      throw Object.assign(new TypeError("Value can not be converted to sequence."), {
        code: "ERR_INVALID_ARG_TYPE",
      });
    }
    if (options != null && Object(options) !== options)
      throw invalidArgType("options", "a dictionary", options);
    const { type = "", endings = "transparent" } = options ?? {};
    if (`${endings}` !== "transparent" && `${endings}` !== "native")
      throw invalidArgValue("options.endings", endings);
    const parts = Array.from(sources, (source) => {
      if (isBlob(source)) return source.#bytes;
      return (
        viewOf(source) ??
        native.encodeUtf8(endings === "native" ? `${source}`.replaceAll("\r\n", "\n") : `${source}`)
      );
    });
    this.#bytes = joinBytes(parts);
    this.#type = normalizeType(type);
  }

  get type() {
    return this.#type;
  }

  get size() {
    return this.#bytes.length;
  }

  slice(start = 0, end = this.#bytes.length, type = "") {
    const part = new Blob([], { type });
    part.#bytes = this.#bytes.subarray(start, end);
    return part;
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return decodeText(this.#bytes);
  }

  async bytes() {
    return this.#bytes.slice();
  }

  stream() {
    return streamOf(this.#bytes);
  }

  static {
    isBlob = (value) => typeof value === "object" && value !== null && #bytes in value;
    bytesOf = (blob) => blob.#bytes;
  }
}

export class File extends Blob {
  #name;
  #lastModified;

  /** @param {[fileBits: Iterable<unknown>, fileName: string, options?: BlobOptions | null]} args */
  constructor(...args) {
    if (args.length < 2) throw missingArgs("fileBits", "fileName");
    const [bits, name, options] = args;
    super(bits, options);
    this.#name = toUsvString(name);
    this.#lastModified =
      options?.lastModified === undefined ? Date.now() : Number(options.lastModified) || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}

defineInterface(Blob, ["bytes"]);
defineInterface(File);
showAs(Blob, (blob) => pick(blob, ["size", "type"]));
showAs(File, (file) => pick(file, ["size", "type", "name", "lastModified"]));
