// net.Socket, over a connection of the host's.
//
// It connects a tick after `connect`. An HTTP request that is handed the socket before then claims
// it, and has the host carry the request under `allow.net`. Only a socket that nobody claims is a
// raw one, which needs `allow.connect`.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { AbortError, coded, validateFunction, validateNumber } from "../internal/errors.js";
import { Duplex } from "../node/stream.js";
import { readConnectArguments, routeIn } from "./address.js";
import { rethrowAttempts } from "./attempts.js";
import { Handle, MAX_PIECE } from "./handle.js";

const { clearTimeout, setTimeout } = globalThis;

/** The most that is offered to the host without waiting. */
const MAX_OFFER = 64 << 10;

/** Where a socket leads. */
export const route = Symbol("route");
/** The request that has claimed a socket. */
export const owner = Symbol("owner");
/** Starts the idle timer afresh. */
export const touch = Symbol("touch");
/** Whether `connect` has been called and the host has not yet been asked. */
export const isUnopened = Symbol("isUnopened");
/** Gives a socket the host's number for an open connection. */
export const attach = Symbol("attach");
/** Takes that number away again, for a layer above the socket. */
export const detach = Symbol("detach");
/** Records the two ends of a connection, and tells the script of it. */
export const announce = Symbol("announce");
/** What becomes of a new connection. A TLS socket secures it first. */
export const establish = Symbol("establish");
/** Goes on once a call on the connection has ended. */
export const after = Symbol("after");

/** @typedef {[address: string, port: number]} End */
/** @typedef {{ local: End | null, remote: End | null }} Ends Both are null through the policy's proxy. */

/** @param {string} address */
const familyOf = (address) => (address.includes(":") ? 6 : 4);

export class Socket extends Duplex {
  connecting = false;
  bytesRead = 0;
  /** @type {number | undefined} */
  timeout;
  /** @type {import("./address.js").Route | undefined} */
  [route];
  /** @type {{ destroy(error?: Error): void, setRef(refed: boolean): void } | undefined} */
  [owner];
  [isUnopened] = false;
  #handle = new Handle();
  /** Whether the script's bytes can pass. */
  #isOpen = false;
  /**
   * The write, or the end of writing, that waits for the connection.
   * @type {{ resume(): void, done(error?: Error): void } | undefined}
   */
  #waiting;
  /** @type {((error?: Error) => void) | undefined} */
  #writing;
  #wantsData = false;
  #isReading = false;
  #written = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {any} [options] */
  constructor(options = {}) {
    const { allowHalfOpen, signal, highWaterMark, readableHighWaterMark, writableHighWaterMark } =
      options ?? {};
    const marks = { highWaterMark, readableHighWaterMark, writableHighWaterMark };
    super({ ...marks, allowHalfOpen: Boolean(allowHalfOpen), emitClose: false });
    const refused = ["fd", "handle", "onread"].find((name) => options?.[name] !== undefined);
    if (refused) throw unsupported(`The socket option ${refused}`);
    if (signal) abortWith(signal, this);
  }

  /** @param {any[]} args */
  connect(...args) {
    const [options, listener] = readConnectArguments(args);
    this[route] = routeIn(options);
    if (listener) this.once("connect", listener);
    if (this.destroyed) {
      /** @type {any} */ (this)._undestroy();
      this.#wantsData = false;
    }
    this.connecting = true;
    this[isUnopened] = true;
    this[touch]();
    process.nextTick(() => this.#open());
    return this;
  }

  #open() {
    const where = this[route];
    if (!this[isUnopened] || this.destroyed || !where) return;
    this[isUnopened] = false;
    try {
      this.#handle.id = call("socket.open", { ...where, tls: undefined });
    } catch (error) {
      this.destroy(error);
      return;
    }
    this[after](this.#handle.start("socket.connect").catch(rethrowAttempts), (ends) =>
      this[establish](ends),
    );
  }

  /** @param {Ends} ends */
  [establish](ends) {
    this.#isOpen = true;
    this[announce](ends);
    if (this.#isOpen) this[attach](this.#handle.id);
  }

  /** @param {Ends} ends */
  [announce]({ local, remote }) {
    this.connecting = false;
    if (local && remote) {
      const family = familyOf(remote[0]);
      Object.assign(this, {
        localAddress: local[0],
        localPort: local[1],
        localFamily: `IPv${family}`,
      });
      Object.assign(this, {
        remoteAddress: remote[0],
        remotePort: remote[1],
        remoteFamily: `IPv${family}`,
      });
      const host = this[route]?.host;
      if (host !== remote[0]) this.emit("lookup", null, remote[0], family, host);
    }
    this.emit("connect");
    this.emit("ready");
  }

  /**
   * @param {number | undefined} id
   * @param {boolean} [isOpen] false while a handshake is still to come
   */
  [attach](id, isOpen = true) {
    this.#handle.id = id;
    this.#isOpen = isOpen;
    if (!isOpen) return this.#handle;
    const waiting = this.#waiting;
    this.#waiting = undefined;
    waiting?.resume();
    // Reading begins unasked, so that the script hears of the server's end. A listener for
    // `connect` may pause it.
    process.nextTick(() => {
      if (this.#wantsData) this.#pull();
      else if (!this.isPaused()) this.read(0);
    });
    return this.#handle;
  }

  [detach]() {
    const { id } = this.#handle;
    this.#handle.id = undefined;
    this.#isOpen = false;
    this.#isReading = false;
    return id;
  }

  /**
   * Goes on outside the promise, so that what a listener throws is an uncaught exception, as on
   * Node.
   * @template T
   * @param {Promise<T>} promise
   * @param {(value: T) => void} next
   */
  [after](promise, next) {
    const proceed = (/** @type {T} */ value) => {
      if (this.destroyed) return;
      this[touch]();
      next(value);
    };
    promise.then(
      (value) => process.nextTick(proceed, value),
      (error) => this.destroy(error),
    );
  }

  _read() {
    this.#wantsData = true;
    this.#pull();
  }

  #pull() {
    if (!this.#isOpen || this.#isReading) return;
    this.#isReading = true;
    this[after](this.#handle.start("socket.read"), (/** @type {Uint8Array | null} */ bytes) => {
      this.#isReading = false;
      this.#wantsData = false;
      if (bytes) {
        this.bytesRead += bytes.length;
        this.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      } else {
        this.push(null);
        this.read(0);
      }
    });
  }

  /** @param {Uint8Array} bytes @param {string} encoding @param {(error?: Error) => void} done */
  _write(bytes, encoding, done) {
    if (this[owner] && bytes.length > 0) return done(unsupported("Writing to a request's socket"));
    if (!this.#isOpen) {
      if (!this[route]) return done(coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed"));
      this.#waiting = { resume: () => this._write(bytes, encoding, done), done };
      return;
    }
    this[touch]();
    let rest;
    try {
      // As on Node, what the system can take now is sent even if the socket is destroyed next.
      const [taken, isFlushed] = call(
        "socket.offer",
        this.#handle.id ?? 0,
        bytes.subarray(0, MAX_OFFER),
      );
      this.#written += taken;
      rest = taken === bytes.length && isFlushed ? undefined : bytes.subarray(taken);
    } catch (error) {
      return done(error);
    }
    if (!rest) return done();
    this.#writing = done;
    this.#send(rest);
  }

  /** @param {Uint8Array} bytes */
  #send(bytes) {
    const piece = bytes.subarray(0, MAX_PIECE);
    this[after](this.#handle.start("socket.write", piece), () => {
      this.#written += piece.length;
      if (piece.length < bytes.length) return this.#send(bytes.subarray(piece.length));
      const done = this.#writing;
      this.#writing = undefined;
      done?.();
    });
  }

  /** @param {{ chunk: Uint8Array }[]} chunks @param {(error?: Error) => void} done */
  _writev(chunks, done) {
    this._write(Buffer.concat(chunks.map(({ chunk }) => chunk)), "buffer", done);
  }

  /** @param {(error?: Error) => void} done */
  _final(done) {
    if (this[owner]) this.destroy();
    else if (this.#isOpen) this[after](this.#handle.start("socket.shutdown"), () => done());
    else if (this[route]) this.#waiting = { resume: () => this._final(done), done: () => {} };
    else done();
  }

  /** @param {any} chunk @param {any} [encoding] @param {any} [callback] */
  write(chunk, encoding, callback) {
    if (!(this.readableEnded && this.writableEnded && !this.allowHalfOpen))
      return super.write(chunk, encoding, callback);
    const error = Object.assign(new Error("This socket has been ended by the other party"), {
      code: "EPIPE",
    });
    const done = typeof encoding === "function" ? encoding : callback;
    if (typeof done === "function") process.nextTick(done, error);
    this.destroy(error);
    return false;
  }

  /** @param {Error | null} error @param {(error: Error | null) => void} done */
  _destroy(error, done) {
    const id = this[detach]();
    if (id !== undefined) call("socket.close", id);
    this.connecting = false;
    this[isUnopened] = false;
    clearTimeout(this.#timer);
    const unfinished = this.#writing ?? this.#waiting?.done;
    this.#writing = this.#waiting = undefined;
    // A request reports its socket's error as its own.
    if (this[owner]) this.once("error", () => {});
    this[owner]?.destroy(error ?? undefined);
    done(error);
    const message = "Socket closed before the connection was established";
    unfinished?.(error ?? coded(Error, "ERR_SOCKET_CLOSED_BEFORE_CONNECTION", message));
    process.nextTick(() => this.emit("close", Boolean(error)));
  }

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", () => this.destroy());
  }

  resetAndDestroy() {
    throw unsupported("socket.resetAndDestroy");
  }

  get pending() {
    return this.connecting || this.destroyed || !this[route];
  }

  get readyState() {
    if (this.connecting) return "opening";
    if (this.readable) return this.writable ? "open" : "readOnly";
    return this.writable ? "writeOnly" : "closed";
  }

  get bytesWritten() {
    return this.#written + (this.#writing ? 0 : this.writableLength);
  }

  get bufferSize() {
    return this.writableLength;
  }

  address() {
    const {
      localAddress: address,
      localFamily: family,
      localPort: port,
    } = /** @type {any} */ (this);
    return address === undefined ? {} : { address, family, port };
  }

  /** @param {number} ms @param {() => void} [listener] */
  setTimeout(ms, listener) {
    validateNumber(ms, "msecs", 0);
    if (listener !== undefined) {
      validateFunction(listener, "callback");
      if (ms === 0) this.off("timeout", listener);
      else this.once("timeout", listener);
    }
    this.timeout = ms;
    this[touch]();
    return this;
  }

  [touch]() {
    clearTimeout(this.#timer);
    if (!this.timeout || this.destroyed) return;
    this.#timer = setTimeout(
      () => this.emit("timeout"),
      Math.min(this.timeout, 2 ** 31 - 1),
    ).unref();
  }

  ref() {
    this.#handle.setRef(true);
    this[owner]?.setRef(true);
    return this;
  }

  unref() {
    this.#handle.setRef(false);
    this[owner]?.setRef(false);
    return this;
  }

  // These only tune TCP, which a script cannot observe.
  setNoDelay() {
    return this;
  }

  setKeepAlive() {
    return this;
  }

  setTypeOfService() {
    return this;
  }
}

/** The properties that say where a connected socket's ends are. */
export const END_PROPERTIES = ["local", "remote"].flatMap((end) => [
  `${end}Address`,
  `${end}Port`,
  `${end}Family`,
]);
for (const name of [...END_PROPERTIES, "bytesRead"]) {
  Object.defineProperty(Socket.prototype, name, {
    value: undefined,
    writable: true,
    configurable: true,
  });
}

/**
 * @param {AbortSignal} signal
 * @param {Socket} socket
 */
function abortWith(signal, socket) {
  const abort = () => socket.destroy(new AbortError(undefined, { cause: signal.reason }));
  if (signal.aborted) return process.nextTick(abort);
  signal.addEventListener("abort", abort);
  socket.once("close", () => signal.removeEventListener("abort", abort));
}

/** @param {any[]} args */
export function connect(...args) {
  const [options, listener] = readConnectArguments(args);
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options, listener);
}

/**
 * Calls back once a socket is connected and secured and has sent all that was written to it, so
 * that its connection can be taken over.
 * @param {Socket} socket
 * @param {() => void} action
 */
export function whenIdle(socket, action) {
  socket.write(Buffer.alloc(0), (/** @type {unknown} */ error) => {
    if (!error && !socket.destroyed) action();
  });
}
