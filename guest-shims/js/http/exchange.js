// One HTTP request and its reply, on the host. `host/src/sandbox/capabilities/net/` is the other
// end.

import { call } from "../core/host.js";
import { rethrowAttempts } from "../net/attempts.js";
import { Handle, MAX_PIECE } from "../net/handle.js";

/**
 * How many requests may await a reply's head. It is more than the host puts on the wire, and few
 * enough that their calls cannot crowd out the writes that they wait for.
 */
const MAX_AWAITING = 256;

/** @typedef {[name: string, value: string][]} Fields */
/** @typedef {{ chunks: Uint8Array<ArrayBuffer>[], trailers: Fields | null }} Portion Trailers mark a body's end. */

/**
 * @typedef {object} Reply
 * @property {number} status
 * @property {string} reason
 * @property {number} minor
 * @property {Fields} headers
 * @property {Portion} body
 * @property {number | null} upgraded The host's number for the connection, if the reply switched protocols.
 */

/**
 * @typedef {object} Peer
 * @property {import("../net/socket.js").Ends} ends
 * @property {import("../net/tls-socket.js").Secured | null} secured
 * @property {boolean} reused
 */

/**
 * @typedef {object} Asked
 * @property {"fetch" | "http"} client
 * @property {import("../net/address.js").Route} route
 * @property {string} method
 * @property {string} target
 * @property {Fields} headers
 * @property {boolean} diverted Whether a redirect from another host led here.
 * @property {number} [over] A connection that the script opened itself.
 */

let awaiting = 0;
/** @type {Set<() => void>} */
const queue = new Set();

/** @type {FinalizationRegistry<number>} */
const abandoned = new FinalizationRegistry((id) => call("net.close", id));

export class Exchange extends Handle {
  /** The engine holds a registry's token strongly, so the exchange cannot be its own. */
  #token = {};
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
          this.id = call("net.open", asked, body);
        } catch (error) {
          return reject(error);
        }
        abandoned.register(this, /** @type {number} */ (this.id), this.#token);
        awaiting++;
        this.#leave = admitNext;
        resolve();
      };
      if (awaiting < MAX_AWAITING) return begin();
      queue.add(begin);
      this.#leave = () => queue.delete(begin);
    });
  }

  /** @returns {Promise<Peer>} */
  connect() {
    return this.start("net.connect").catch(rethrowAttempts);
  }

  /** @returns {Promise<void>} fails if the server closes the connection between `connect` and `send` */
  watch() {
    return this.start("net.watch");
  }

  /** @returns {Promise<Reply>} */
  send() {
    return this.start("net.send").then((reply) => {
      this.#leavePlace();
      return reply;
    }, rethrowAttempts);
  }

  /** @returns {Promise<[status: number, headers: Fields] | null>} */
  interim() {
    return this.start("net.interim");
  }

  /**
   * @param {Uint8Array} bytes
   * @returns {Promise<boolean>} whether the server still takes any
   */
  async write(bytes) {
    for (let at = 0; at < bytes.length; at += MAX_PIECE) {
      if (!(await this.start("net.write", bytes.subarray(at, at + MAX_PIECE)))) return false;
    }
    return true;
  }

  /** @returns {Promise<boolean>} */
  end() {
    return this.start("net.write", null);
  }

  /** @returns {Promise<Portion>} */
  read() {
    return this.start("net.read");
  }

  close() {
    if (this.id !== undefined) {
      abandoned.unregister(this.#token);
      call("net.close", this.id);
      this.id = undefined;
    }
    this.#leavePlace();
  }

  #leavePlace() {
    const leave = this.#leave;
    this.#leave = undefined;
    leave?.();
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
