// Buffer's encodings.

import { native } from "../core/native.js";
import { unknownEncoding } from "./errors.js";

/**
 * @typedef {object} Codec
 * @property {BufferEncoding} name
 * @property {(text: string) => Uint8Array<ArrayBuffer>} encode
 * @property {(bytes: Uint8Array) => string} decode
 * @property {(text: string) => number} byteLength
 */

const { fromBase64, fromHex } = Uint8Array;
const { toBase64, toHex } = Uint8Array.prototype;

/** @param {string} text Node reads only the low byte of each character of base64 and hex. */
const lowBytes = (text) => native.decodeLatin1(native.encodeLatin1(text));

/**
 * Takes either alphabet, skips what is in neither, and stops at padding.
 * @param {string} text
 */
function encodeBase64(text) {
  try {
    return fromBase64(
      text,
      text.includes("-") || text.includes("_") ? { alphabet: "base64url" } : undefined,
    );
  } catch {
    const [data] = lowBytes(text).split("=", 1);
    const clean = data
      .replaceAll("-", "+")
      .replaceAll("_", "/")
      .replace(/[^A-Za-z\d+/]+/g, "");
    return fromBase64(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
  }
}

/** @param {string} text */
function base64Length(text) {
  let { length } = text;
  if (text[length - 1] === "=") length--;
  if (length > 1 && text[length - 1] === "=") length--;
  return (length * 3) >>> 2;
}

/**
 * Stops at the first pair that is not hex.
 * @param {string} text
 */
function encodeHex(text) {
  try {
    return fromHex(text);
  } catch {
    const digits = lowBytes(text);
    return fromHex(digits.slice(0, digits.search(/[^\da-f]|$/i) & ~1));
  }
}

/** @type {Codec} */
export const utf8 = {
  name: "utf8",
  encode: native.encodeUtf8,
  decode: native.decodeUtf8,
  byteLength: native.utf8Length,
};

/** @type {Codec} */
export const utf16le = {
  name: "utf16le",
  encode: native.encodeUtf16,
  decode: (bytes) => native.decodeUtf16(bytes.length % 2 ? bytes.subarray(0, -1) : bytes),
  byteLength: (text) => text.length * 2,
};

/** @type {Codec} */
const latin1 = {
  name: "latin1",
  encode: native.encodeLatin1,
  decode: native.decodeLatin1,
  byteLength: (text) => text.length,
};

/** @type {Codec} */
const ascii = {
  ...latin1,
  name: "ascii",
  decode(bytes) {
    const text = native.decodeLatin1(bytes);
    return native.utf8Length(text) === text.length
      ? text
      : native.decodeLatin1(bytes.map((byte) => byte & 127));
  },
};

/** @type {Codec} */
const base64 = {
  name: "base64",
  encode: encodeBase64,
  decode: (bytes) => toBase64.call(bytes),
  byteLength: base64Length,
};

/** @type {Codec} */
const base64url = {
  ...base64,
  name: "base64url",
  decode: (bytes) => toBase64.call(bytes, { alphabet: "base64url", omitPadding: true }),
};

/** @type {Codec} */
const hex = {
  name: "hex",
  encode: encodeHex,
  decode: (bytes) => toHex.call(bytes),
  byteLength: (text) => text.length >>> 1,
};

export const codecs = { utf8, ucs2: utf16le, latin1, ascii, base64, base64url, hex };

const byName = new Map(
  Object.entries({
    ...codecs,
    "utf-8": utf8,
    utf16le,
    "utf-16le": utf16le,
    "ucs-2": utf16le,
    binary: latin1,
  }),
);

/** @param {any} name */
export const findCodec = (name) => byName.get(name) ?? byName.get(`${name}`.toLowerCase());

/** @param {unknown} name undefined means UTF-8 */
export function codecFor(name) {
  const codec = name === undefined ? utf8 : findCodec(name);
  if (!codec) throw unknownEncoding(name);
  return codec;
}

/**
 * The usual name of an encoding, or undefined if there is no such encoding. No name at all means
 * UTF-8.
 * @param {unknown} name
 * @returns {BufferEncoding | undefined}
 */
export const normalizeEncoding = (name) =>
  name === undefined || name === null || name === "" ? "utf8" : findCodec(name)?.name;

/**
 * How many bytes at the end of `bytes` start a UTF-8 character without finishing it.
 * @param {Uint8Array} bytes
 */
export function unfinishedUtf8(bytes) {
  for (let count = 1; count <= 3 && count <= bytes.length; count++) {
    const byte = bytes[bytes.length - count];
    if (byte >> 6 === 0b10) continue;
    const wanted = Math.clz32(~byte << 24);
    return wanted <= 4 && count < wanted ? count : 0;
  }
  return 0;
}

/** @param {Uint8Array} bytes @param {string} [text] what they decode to, if that is known */
export function isUtf8(bytes, text = native.decodeUtf8(bytes)) {
  return !text.includes("\ufffd") || native.compareBytes(native.encodeUtf8(text), bytes) === 0;
}

/**
 * The same memory, as bytes.
 * @param {ArrayBufferLike | ArrayBufferView} source
 * @returns {Uint8Array}
 */
export const bytesOf = (source) =>
  ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
