// http.OutgoingMessage: the headers of a request, and the part of its body that has not been sent.

import { unsupportedFunction } from "../../core/unsupported.js";
import { coded, invalidArgType, validateString } from "../../internal/errors.js";
import { isUint8Array } from "../../internal/types.js";
import Stream from "../../node/stream.js";
import { NOT_FIELD_TEXT, TOKEN } from "../syntax.js";

const HIGH_WATER_MARK = 16 << 10;

/**
 * A subclass's method, called when the headers become final. It gets the body's length if that is
 * known.
 */
export const commit = Symbol("commit");
/** A subclass's method, called when there is more to send. */
export const flush = Symbol("flush");
/** The chunks that wait to be sent. */
export const backlog = Symbol("backlog");
/** Call it when a chunk has been sent. */
export const sent = Symbol("sent");

/** @typedef {{ bytes: Uint8Array, callback?: Function }} Chunk */

/** @param {unknown} name */
export function validateHeaderName(name, label = "Header name") {
  if (typeof name !== "string" || !TOKEN.test(name)) {
    throw coded(
      TypeError,
      "ERR_INVALID_HTTP_TOKEN",
      `${label} must be a valid HTTP token ["${name}"]`,
    );
  }
}

/** @param {string} name @param {unknown} value */
export function validateHeaderValue(name, value) {
  if (value === undefined) {
    throw coded(
      TypeError,
      "ERR_HTTP_INVALID_HEADER_VALUE",
      `Invalid value "undefined" for header "${name}"`,
    );
  }
  if (NOT_FIELD_TEXT.test(`${value}`)) {
    throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
  }
}

/** @param {string} action */
const headersSent = (action) =>
  coded(
    Error,
    "ERR_HTTP_HEADERS_SENT",
    `Cannot ${action} headers after they are sent to the client`,
  );

export class OutgoingMessage extends Stream {
  /** @type {Map<string, [name: string, value: any]>} */
  #headers = new Map();
  #committed = false;
  #needsDrain = false;
  /** @type {Chunk[]} */
  [backlog] = [];
  writable = true;
  destroyed = false;
  closed = false;
  /** @type {Error | null} */
  errored = null;
  writableCorked = 0;
  finished = false;
  writableFinished = false;
  writableLength = 0;
  /** @type {any} */
  socket = null;

  get connection() {
    return this.socket;
  }
  get headersSent() {
    return this.#committed;
  }
  get writableEnded() {
    return this.finished;
  }
  get writableNeedDrain() {
    return this.#needsDrain && !this.destroyed && !this.finished;
  }
  get writableHighWaterMark() {
    return HIGH_WATER_MARK;
  }
  get writableObjectMode() {
    return false;
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this.#committed) throw headersSent("set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  /** @param {Map<string, unknown>} headers or a `Headers` */
  setHeaders(headers) {
    if (typeof headers?.keys !== "function" || typeof headers.get !== "function") {
      throw invalidArgType("headers", ["Headers", "Map"], headers);
    }
    for (const name of headers.keys()) this.setHeader(name, headers.get(name));
    return this;
  }

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    if (this.#committed) throw headersSent("append");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    const known = this.#headers.get(name.toLowerCase());
    return known ? this.setHeader(known[0], [known[1], value].flat()) : this.setHeader(name, value);
  }

  /** @param {string} name */
  getHeader(name) {
    validateString(name, "name");
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  getHeaderNames() {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames() {
    return [...this.#headers.values()].map(([name]) => name);
  }

  getHeaders() {
    const headers = Object.create(null);
    for (const [key, [, value]] of this.#headers) headers[key] = value;
    return headers;
  }

  /** @param {string} name */
  hasHeader(name) {
    return this.getHeader(name) !== undefined;
  }

  /** @param {string} name */
  removeHeader(name) {
    validateString(name, "name");
    if (this.#committed) throw headersSent("remove");
    this.#headers.delete(name.toLowerCase());
  }

  flushHeaders() {
    this.#commit(null);
    this[flush]();
  }

  /** @param {any} chunk @param {any} [encoding] @param {any} [callback] */
  write(chunk, encoding, callback) {
    if (typeof encoding === "function") return this.#write(chunk, undefined, encoding, false);
    return this.#write(chunk, encoding, callback, false);
  }

  /** @param {any[]} args a chunk, its encoding and a callback, each optional */
  end(...args) {
    const callback = args.find((each) => typeof each === "function");
    const [chunk, encoding] = args.map((each) => (each === callback ? undefined : each));
    if (chunk) this.#write(chunk, encoding, this.finished ? callback : undefined, true);
    if (this.finished) {
      if (!chunk && callback && !this.writableFinished) this.once("finish", callback);
      else if (!chunk)
        callback?.(
          coded(
            Error,
            "ERR_STREAM_ALREADY_FINISHED",
            "Cannot call end after a stream was finished",
          ),
        );
      return this;
    }
    this.#commit(0);
    if (callback) this.once("finish", callback);
    this.finished = true;
    this[flush]();
    return this;
  }

  // Writes are gathered until the next tick as it is.
  cork() {}
  uncork() {}

  /** @param {Chunk} chunk */
  [sent]({ bytes, callback }) {
    this.writableLength -= bytes.length;
    callback?.(null);
    if (this.writableLength > 0 || !this.writableNeedDrain) return;
    this.#needsDrain = false;
    this.emit("drain");
  }

  /** @param {number | null} _length */
  [commit](_length) {
    throw coded(
      Error,
      "ERR_METHOD_NOT_IMPLEMENTED",
      "The _implicitHeader() method is not implemented",
    );
  }

  [flush]() {}

  /** @param {number | null} length */
  #commit(length) {
    if (this.#committed) return;
    this[commit](length);
    this.#committed = true;
  }

  /** @param {any} chunk @param {any} encoding @param {Function | undefined} callback @param {boolean} isLast */
  #write(chunk, encoding, callback, isLast) {
    if (chunk === null)
      throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
    if (typeof chunk !== "string" && !isUint8Array(chunk)) {
      throw invalidArgType("chunk", ["string", "Buffer", "Uint8Array"], chunk);
    }
    if (this.finished || this.destroyed) {
      const error = this.finished
        ? coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end")
        : coded(Error, "ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed");
      const emits = !this.destroyed;
      process.nextTick(() => {
        callback?.(error);
        if (emits) this.emit("error", error);
      });
      return false;
    }
    const bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding ?? undefined) : chunk;
    this.#commit(isLast ? bytes.length : null);
    this[backlog].push({ bytes, callback });
    this.writableLength += bytes.length;
    this.#needsDrain ||= this.writableLength >= HIGH_WATER_MARK;
    this[flush]();
    return this.writableLength < HIGH_WATER_MARK;
  }
}

Object.assign(OutgoingMessage.prototype, {
  addTrailers: unsupportedFunction("request.addTrailers"),
});
