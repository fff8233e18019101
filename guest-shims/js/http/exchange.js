// One HTTP request and its reply, on the host. `host/src/sandbox/capabilities/net/` is the other end.

import { call, setRef, start } from "../core/host.js";

/** The host's bound on how much of a body one call carries. */
export const MAX_PIECE = 256 << 10;

/**
 * How many requests may await a reply's head. It is more than the host puts on the wire, and few enough that their
 * calls cannot crowd out the writes that they wait for.
 */
const MAX_AWAITING = 256;

/** @typedef {[name: string, value: string][]} Fields */
/** @typedef {{ ca?: Uint8Array, unverified: boolean, servername?: string }} Trust */
/** @typedef {{ host: string, port: number, tls?: Trust, family?: number }} Route */
/** @typedef {{ chunks: Uint8Array<ArrayBuffer>[], trailers: Fields | null }} Portion Trailers mark a body's end. */
/** @typedef {{ status: number, reason: string, minor: number, headers: Fields, body: Portion }} Reply */

/**
 * @typedef {object} Asked
 * @property {"fetch" | "http"} client
 * @property {Route} route
 * @property {string} method
 * @property {string} target
 * @property {Fields} headers
 * @property {boolean} diverted Whether a redirect from another host led here.
 */

let awaiting = 0;
/** @type {Set<() => void>} */
const queue = new Set();

/** @type {FinalizationRegistry<number>} */
const abandoned = new FinalizationRegistry((id) => call("net.close", id));

/** @param {unknown} [rejectUnauthorized] */
export function skipsVerification(rejectUnauthorized) {
  return rejectUnauthorized === undefined
    ? process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0"
    : rejectUnauthorized === false;
}

/**
 * A failure to connect lists its attempts. Node reports a single one as itself.
 * @param {any} error
 * @returns {never}
 */
function rethrow(error) {
  if (!error.attempts) throw error;
  const errors = error.attempts.map((/** @type {any} */ attempt) =>
    Object.assign(new Error(`connect ${attempt.code} ${attempt.address}:${attempt.port}`), attempt),
  );
  throw errors.length === 1 ? errors[0] : Object.assign(new AggregateError(errors), { code: errors[0].code });
}

/** Once it is closed, what was pending on it never settles. */
export class Exchange {
  /** @type {number | undefined} */
  #id;
  /** The engine holds a registry's token strongly, so the exchange cannot be its own. */
  #token = {};
  #refed = true;
  /** @type {Set<Promise<unknown>>} */
  #pending = new Set();
  /**
   * Gives up its place, in the queue or among those that await a head.
   * @type {(() => void) | undefined}
   */
  #leave;

  /**
   * Has the host check a request, when its turn comes. Nothing is sent yet.
   * @param {Asked} asked
   * @param {Uint8Array | null} body at most `MAX_PIECE` bytes, or null for one that is streamed through `write`
   * @returns {Promise<void>}
   */
  open(asked, body) {
    return new Promise((resolve, reject) => {
      const begin = () => {
        try {
          this.#id = call("net.open", asked, body);
        } catch (error) {
          return reject(error);
        }
        abandoned.register(this, /** @type {number} */ (this.#id), this.#token);
        awaiting++;
        this.#leave = admitNext;
        resolve();
      };
      if (awaiting < MAX_AWAITING) return begin();
      queue.add(begin);
      this.#leave = () => queue.delete(begin);
    });
  }

  /** @returns {Promise<{ address: string | null, reused: boolean }>} */
  connect() {
    return this.#start("net.connect").catch(rethrow);
  }

  /** @returns {Promise<void>} fails if the server closes the connection between `connect` and `send` */
  watch() {
    return this.#start("net.watch");
  }

  /** @returns {Promise<Reply>} */
  send() {
    return this.#start("net.send").then((reply) => {
      this.#leavePlace();
      return reply;
    }, rethrow);
  }

  /** @returns {Promise<[status: number, headers: Fields] | null>} */
  interim() {
    return this.#start("net.interim");
  }

  /**
   * @param {Uint8Array} bytes
   * @returns {Promise<boolean>} whether the server still takes any
   */
  async write(bytes) {
    for (let at = 0; at < bytes.length; at += MAX_PIECE) {
      if (!(await this.#start("net.write", bytes.subarray(at, at + MAX_PIECE)))) return false;
    }
    return true;
  }

  /** @returns {Promise<boolean>} */
  end() {
    return this.#start("net.write", null);
  }

  /** @returns {Promise<Portion>} */
  read() {
    return this.#start("net.read");
  }

  /** @param {boolean} refed whether waiting on it keeps the event loop alive */
  setRef(refed) {
    this.#refed = refed;
    for (const promise of this.#pending) setRef(promise, refed);
  }

  close() {
    if (this.#id !== undefined) {
      abandoned.unregister(this.#token);
      call("net.close", this.#id);
      this.#id = undefined;
    }
    this.#leavePlace();
  }

  #leavePlace() {
    const leave = this.#leave;
    this.#leave = undefined;
    leave?.();
  }

  /**
   * @param {string} name
   * @param {unknown[]} args
   * @returns {Promise<any>}
   */
  #start(name, ...args) {
    return new Promise((resolve, reject) => {
      if (this.#id === undefined) return;
      const promise = start(name, this.#id, ...args);
      if (!this.#refed) setRef(promise, false);
      this.#pending.add(promise);
      const settle = (/** @type {(value: unknown) => void} */ finish) => (/** @type {unknown} */ value) => {
        this.#pending.delete(promise);
        if (this.#id !== undefined) finish(value);
      };
      promise.then(settle(resolve), settle(reject));
    });
  }
}

function admitNext() {
  awaiting--;
  for (const begin of queue) {
    if (awaiting >= MAX_AWAITING) break;
    queue.delete(begin);
    begin();
  }
}
