// The bytes of a request's or a response's body, whatever a script made it from.

import { native } from "../../core/native.js";
import { isUint8Array } from "../../internal/types.js";
import { URLSearchParams } from "../../node/url.js";
import { bytesOf, isBlob } from "../../web/blob.js";
import { isBlobLike } from "../../web/form-data.js";
import { joinBytes, viewOf } from "../../web/idl.js";
import { isDisturbed, ReadableStream } from "../../web/streams.js";
import { writeMultipart } from "./multipart.js";

/** A pass over bytes copies this much at a time, so that a large body is not held twice. */
const PIECE = 1 << 20;

/**
 * One pass over some content. It is much cheaper than a `ReadableStream`, which most scripts never
 * ask for.
 * @typedef {object} Source
 * @property {() => Promise<Uint8Array<ArrayBuffer> | null>} read Null at the end.
 * @property {(reason: unknown) => unknown} cancel
 */

/**
 * @typedef {object} Content
 * @property {(sending?: boolean) => Source} open On its way to a server, a stream may also give text and any view.
 * @property {number | null} length If it is known, the content can be opened again, as a redirect needs.
 * @property {Uint8Array} [bytes] All of it, which must not be changed.
 * @property {ReadableStream} [stream] The stream that it is read from.
 */

/**
 * @param {Uint8Array} bytes
 * @returns {Content}
 */
export function contentOfBytes(bytes) {
  function* pieces() {
    for (let at = 0; at < bytes.length; at += PIECE) yield bytes.subarray(at, at + PIECE);
  }
  return { bytes, length: bytes.length, open: () => sourceOfIterable(pieces()) };
}

/** @param {unknown} chunk */
function asSent(chunk) {
  if (typeof chunk === "string") return native.encodeUtf8(chunk);
  return ArrayBuffer.isView(chunk) ? viewOf(chunk) : chunk;
}

/**
 * @param {ReadableStream} stream
 * @returns {Content}
 */
export function contentOfStream(stream) {
  function open(sending = false) {
    const reader = stream.getReader();
    return {
      async read() {
        const { done, value } = await reader.read();
        if (done) return null;
        const chunk = sending ? asSent(value) : value;
        if (!isUint8Array(chunk)) throw new TypeError("Received non-Uint8Array chunk");
        return /** @type {Uint8Array<ArrayBuffer>} */ (chunk);
      },
      cancel: (/** @type {unknown} */ reason) => reader.cancel(reason),
    };
  }
  return { stream, length: null, open };
}

/**
 * @param {any} iterable of bytes or strings, which are copied
 * @returns {Source}
 */
function sourceOfIterable(iterable) {
  const iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable);
  return {
    async read() {
      const { done, value } = await iterator.next();
      return done ? null : new Uint8Array(isUint8Array(value) ? value : Buffer.from(value));
    },
    cancel: () => iterator.return?.(),
  };
}

/**
 * @param {any[]} parts bytes and blobs, ours or a package's own
 * @returns {Content}
 */
function contentOfParts(parts) {
  const plain = parts.map((part) => (isBlob(part) ? bytesOf(part) : part));
  if (plain.every(isUint8Array))
    return contentOfBytes(plain.length === 1 ? plain[0] : joinBytes(plain));
  async function* chunks() {
    for (const part of plain) yield* isUint8Array(part) ? [part] : part.stream();
  }
  const length = plain.reduce((sum, part) => sum + (part.size ?? part.length), 0);
  return { length, open: () => sourceOfIterable(chunks()) };
}

/**
 * @param {any} value anything but null or undefined
 * @returns {[content: Content, type: string]} the type is empty if the value implies none
 */
export function extractContent(value) {
  if (typeof value === "object") {
    const bytes = viewOf(value);
    if (bytes) return [contentOfBytes(bytes.slice()), ""];
    if (value instanceof URLSearchParams) {
      return [
        contentOfBytes(native.encodeUtf8(`${value}`)),
        "application/x-www-form-urlencoded;charset=UTF-8",
      ];
    }
    if (isBlobLike(value)) return [contentOfParts([value]), value.type];
    if (value[Symbol.toStringTag] === "FormData") {
      const { type, parts } = writeMultipart(value);
      return [contentOfParts(parts), type];
    }
    if (typeof value[Symbol.asyncIterator] === "function") {
      const isStream = value instanceof ReadableStream;
      if (
        isStream
          ? isDisturbed(value) || value.locked
          : value.readableDidRead || value.readableAborted
      ) {
        throw new TypeError("Response body object should not be disturbed or locked");
      }
      return [
        isStream ? contentOfStream(value) : { length: null, open: () => sourceOfIterable(value) },
        "",
      ];
    }
  }
  return [contentOfBytes(native.encodeUtf8(`${value}`)), "text/plain;charset=UTF-8"];
}

/**
 * @param {Source} source
 * @returns {ReturnType<Source["read"]>} its next chunk that is not empty
 */
export async function nextBytes(source) {
  let chunk = await source.read();
  while (chunk?.length === 0) chunk = await source.read();
  return chunk;
}

/**
 * @param {Content} content
 * @returns {ReadableStream}
 */
export function streamOfContent(content) {
  const source = content.open();
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const chunk = await nextBytes(source);
      if (chunk) return controller.enqueue(chunk);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    async cancel(reason) {
      await source.cancel(reason);
    },
  });
}

/**
 * @param {Content} content
 * @returns {Promise<Uint8Array>} a fresh copy, unless the content has its `bytes`
 */
export async function readContent(content) {
  if (content.bytes) return content.bytes;
  const source = content.open();
  const chunks = [];
  for (let chunk = await source.read(); chunk; chunk = await source.read()) chunks.push(chunk);
  return joinBytes(chunks);
}
