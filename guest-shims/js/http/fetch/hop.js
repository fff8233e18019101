// One request of a fetch and its reply, with their bodies.

import { MAX_PIECE } from "../../net/handle.js";
import { skipsVerification } from "../../net/trust.js";
import { Exchange } from "../exchange.js";
import { nextBytes } from "./content.js";
import { lengthMismatch, networkError } from "./failures.js";
import { wireHeaders } from "./wire-headers.js";

/** @typedef {import("./content.js").Content} Content */
/** @typedef {import("./content.js").Source} Source */

const NO_BYTES = new Uint8Array();

/**
 * Leaves out empty chunks, and fails if the bytes do not come to the length that the headers
 * promise.
 * @param {Source} source
 * @param {number | null} length
 * @returns {Source}
 */
function checked(source, length) {
  let total = 0;
  return {
    async read() {
      const chunk = await nextBytes(source);
      total += chunk?.length ?? 0;
      if (length !== null && (chunk ? total > length : total < length)) throw lengthMismatch();
      return chunk;
    },
    cancel: (reason) => source.cancel(reason),
  };
}

export class Hop {
  #exchange = new Exchange();
  #signal;
  /** @type {Source | undefined} */
  #upload;
  /** @type {Uint8Array<ArrayBuffer>[]} */
  #chunks = [];
  #received = false;
  /** @type {{ error: unknown } | undefined} */
  #failure;
  /**
   * Fails the wait that is in progress.
   * @type {((error: unknown) => void) | undefined}
   */
  #interrupt;
  #onAbort;

  /** @param {AbortSignal | null} signal */
  constructor(signal) {
    this.#signal = signal;
    // Held weakly, so that a reply that the script drops unread gives up its connection and its
    // memory at once.
    const weak = new WeakRef(this);
    this.#onAbort = () => {
      const hop = weak.deref();
      if (hop) hop.#fail(signal?.reason);
    };
  }

  /**
   * @param {import("./request.js").RequestState} request
   * @param {Content | undefined} content
   * @param {boolean} diverted whether a redirect from another host led here
   * @returns {Promise<import("../exchange.js").Reply>}
   */
  async send(request, content, diverted) {
    const { url, method } = request;
    const { fields, length } = wireHeaders(request, content ? content.length : 0);
    const tls = url.protocol === "https:" ? { unverified: skipsVerification() } : undefined;
    const route = { host: url.hostname, port: Number(url.port || (tls ? 443 : 80)), tls };
    const bytes = content ? content.bytes : NO_BYTES;
    const whole = bytes && bytes.length <= MAX_PIECE ? bytes : null;

    this.#signal?.addEventListener("abort", this.#onAbort);
    const target =
      url.pathname + (url.search || (url.href.split("#", 1)[0].endsWith("?") ? "?" : ""));
    await this.#wait(
      this.#exchange.open(
        { client: "fetch", route, method, target, headers: fields, diverted },
        whole,
      ),
    );
    const upload =
      content && !whole ? await this.#wait(this.#beginUpload(content, length)) : undefined;
    if (upload?.first === null) {
      // A stream that turns out to be empty is announced as no body at all.
      this.#upload = undefined;
      this.#exchange.close();
      this.#exchange = new Exchange();
      return this.send(request, undefined, diverted);
    }
    const replied = this.#exchange.send();
    if (upload) this.#stream(upload.source, upload.first).catch((error) => this.#fail(error));
    const reply = await this.#wait(replied);
    this.#accept(reply.body);
    return reply;
  }

  /** @returns {Promise<Uint8Array<ArrayBuffer> | null>} the next chunk of the reply's body */
  async read() {
    try {
      if (this.#signal?.aborted) throw this.#signal.reason;
      while (this.#chunks.length === 0 && !this.#received)
        this.#accept(await this.#wait(this.#exchange.read()));
      return this.#chunks.shift() ?? null;
    } catch (error) {
      throw this.#signal?.aborted ? this.#signal.reason : networkError("terminated", error);
    }
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    this.#exchange.close();
    this.#signal?.removeEventListener("abort", this.#onAbort);
    const upload = this.#upload;
    this.#upload = undefined;
    // The script has been told of the first failure, and nobody is left to tell of a second.
    if (upload) new Promise((resolve) => resolve(upload.cancel(reason))).catch(() => {});
  }

  /**
   * Connects, and waits for the body's first bytes. As on Node, the server hears nothing of a
   * request whose body fails before then.
   * @param {Content} content
   * @param {number | null} length
   */
  async #beginUpload(content, length) {
    const source = checked(content.open(true), length);
    this.#upload = source;
    const reading = source.read();
    const connected = this.#exchange
      .connect()
      .then(() => Promise.race([reading, this.#exchange.watch()]));
    const [first] = await Promise.all([reading, connected]);
    return { source, first };
  }

  /**
   * @param {Source} source
   * @param {Uint8Array | null} chunk the first, which has been read already
   */
  async #stream(source, chunk) {
    while (chunk && (await this.#exchange.write(chunk))) chunk = await source.read();
    await this.#exchange.end();
    this.#upload = undefined;
    if (this.#received) this.cancel();
  }

  /** @param {import("../exchange.js").Portion} portion */
  #accept({ chunks, trailers }) {
    this.#chunks = chunks;
    this.#received = trailers !== null;
    if (this.#received && !this.#upload) this.cancel();
  }

  /**
   * @template T
   * @param {Promise<T>} promise
   * @returns {Promise<T>}
   */
  #wait(promise) {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject;
      if (this.#failure) reject(this.#failure.error);
      promise.then(resolve, (error) => this.#fail(error));
    });
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#failure ??= { error };
    this.cancel(error);
    this.#interrupt?.(this.#failure.error);
  }
}
