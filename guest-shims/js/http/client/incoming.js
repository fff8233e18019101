// http.IncomingMessage: a reply.

import { Readable } from "../../node/stream.js";

/** Of these Node keeps the first and drops the rest. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since
  last-modified location max-forwards proxy-authorization referer retry-after server user-agent`.split(
    /\s+/,
  ),
);

/** The request that feeds a reply. */
export const feeder = Symbol("feeder");

/**
 * @param {string[]} raw names and values in turn
 * @returns {Record<string, string[]>}
 */
function distinct(raw) {
  const lists = Object.create(null);
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index].toLowerCase();
    lists[name] ??= [];
    lists[name].push(raw[index + 1]);
  }
  return lists;
}

/**
 * @param {string[]} raw
 * @param {boolean} [joinAll] the request's `joinDuplicateHeaders`
 */
export function merged(raw, joinAll = false) {
  const merge = (/** @type {string} */ name, /** @type {string[]} */ values) => {
    if (name === "set-cookie") return values;
    return SINGLE.has(name) && !joinAll ? values[0] : values.join(name === "cookie" ? "; " : ", ");
  };
  return Object.fromEntries(
    Object.entries(distinct(raw)).map(([name, values]) => [name, merge(name, values)]),
  );
}

export class IncomingMessage extends Readable {
  /** @type {{ pull(): void, abandon(error: Error | null): void } | undefined} */
  [feeder];
  /** @type {AbortSignal | undefined} */
  #signal;
  /** @type {number | null} */
  httpVersionMajor = null;
  /** @type {number | null} */
  httpVersionMinor = null;
  /** @type {string | null} */
  httpVersion = null;
  complete = false;
  /** @type {string[]} */
  rawHeaders = [];
  /** @type {string[]} */
  rawTrailers = [];
  aborted = false;
  upgrade = false;
  url = "";
  method = null;
  /** @type {number | null} */
  statusCode = null;
  /** @type {string | null} */
  statusMessage = null;
  headers = {};
  trailers = {};
  #consuming = false;

  /** @param {any} [socket] */
  constructor(socket) {
    super();
    this.socket = socket;
    this.client = socket;
    // No reading ahead until the script reads, so that a reply that it ignores does not keep the
    // step alive.
    /** @type {any} */ (this)._readableState.readingMore = true;
  }

  get connection() {
    return this.socket;
  }

  get headersDistinct() {
    return distinct(this.rawHeaders);
  }

  get trailersDistinct() {
    return distinct(this.rawTrailers);
  }

  /** @param {number} ms @param {() => void} [listener] */
  setTimeout(ms, listener) {
    if (listener) this.on("timeout", listener);
    this.socket?.setTimeout(ms);
    return this;
  }

  _read() {
    if (!this.#consuming) /** @type {any} */ (this)._readableState.readingMore = false;
    this.#consuming = true;
    this[feeder]?.pull();
  }

  /** Aborted when the message closes. */
  get signal() {
    if (!this.#signal) {
      const control = new AbortController();
      this.#signal = control.signal;
      if (this.destroyed) control.abort();
      else this.once("close", () => control.abort());
    }
    return this.#signal;
  }

  /** @param {Error | null} error @param {(error: Error | null) => void} done */
  _destroy(error, done) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit("aborted");
      this[feeder]?.abandon(error);
    }
    // As on Node, a reply's error is not an uncaught one when nobody listens for it.
    process.nextTick(done, this.listenerCount("error") > 0 ? error : null);
  }
}
