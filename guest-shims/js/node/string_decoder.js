// `node:string_decoder`. A plain function, since packages call it on their own objects.

import { Buffer } from "../internal/buffer/buffer.js";
import { bytesOf, codecFor, normalizeEncoding, unfinishedUtf8 } from "../internal/encodings.js";
import { invalidArgType, invalidThis, unknownEncoding } from "../internal/errors.js";

const kHeld = Symbol("held");
const NOTHING = Buffer.alloc(0);

/** @type {Record<string, (bytes: Uint8Array, held: number) => number>} How many bytes at the end must wait for more. */
const UNFINISHED = {
  utf8: unfinishedUtf8,
  utf16le(bytes, held) {
    const odd = bytes.length % 2;
    const endsInHighSurrogate = (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8;
    // Node keeps a surrogate before an odd byte only if it was keeping it already.
    return odd + (endsInHighSurrogate && (odd === 0 || (bytes.length === 3 && held > 0)) ? 2 : 0);
  },
  base64: (bytes) => bytes.length % 3,
  base64url: (bytes) => bytes.length % 3,
};

/** @this {any} @param {string} [encoding] */
export function StringDecoder(encoding) {
  this.encoding = normalizeEncoding(encoding);
  if (this.encoding === undefined) throw unknownEncoding(encoding);
  this[kHeld] = NOTHING;
}

/** @type {Record<string, any> & ThisType<any>} */
const methods = {
  /** @param {string | ArrayBufferView} chunk */
  write(chunk) {
    if (typeof chunk === "string") return chunk;
    if (!ArrayBuffer.isView(chunk))
      throw invalidArgType("buf", ["Buffer", "TypedArray", "DataView"], chunk);
    if (!this[kHeld]) throw invalidThis("StringDecoder");
    const bytes =
      this[kHeld].length > 0 ? Buffer.concat([this[kHeld], bytesOf(chunk)]) : bytesOf(chunk);
    const held = UNFINISHED[this.encoding]?.(bytes, this[kHeld].length) ?? 0;
    this[kHeld] = held > 0 ? Buffer.from(bytes.subarray(-held)) : NOTHING;
    return codecFor(this.encoding).decode(held > 0 ? bytes.subarray(0, -held) : bytes);
  },

  /** @param {string | ArrayBufferView} [chunk] */
  end(chunk) {
    const text =
      (chunk === undefined ? "" : this.write(chunk)) + this[kHeld].toString(this.encoding);
    this[kHeld] = NOTHING;
    return text;
  },

  /** @param {Uint8Array} chunk @param {number} offset */
  text(chunk, offset) {
    this[kHeld] = NOTHING;
    return this.write(chunk.slice(offset));
  },

  get lastChar() {
    return Buffer.concat([this[kHeld], NOTHING], 4);
  },

  get lastTotal() {
    const held = this[kHeld];
    if (held.length === 0) return 0;
    if (this.encoding === "utf8") return Math.clz32(~held[0] << 24);
    return this.encoding === "utf16le" ? (held.length === 1 ? 2 : 4) : 3;
  },

  get lastNeed() {
    return this.lastTotal - this[kHeld].length;
  },
};
Object.defineProperties(StringDecoder.prototype, Object.getOwnPropertyDescriptors(methods));

/** @type {typeof import("node:string_decoder")} */
export default /** @type {any} */ ({ StringDecoder });
