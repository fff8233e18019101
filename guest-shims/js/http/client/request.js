// http.ClientRequest: what a script sees of a request, and the order of its events.

import { unsupported } from "../../core/unsupported.js";
import { AbortError, validateNumber } from "../../internal/errors.js";
import { isUnopened, owner, route, Socket } from "../../net/socket.js";
import { globalAgents } from "./agent.js";
import { pairsIn, readArguments, settle } from "./options.js";
import { commit, flush, OutgoingMessage } from "./outgoing.js";
import { Transfer } from "./transfer.js";

const { setImmediate } = globalThis;

/** Node frames a body by itself only for the other methods. */
const USUALLY_BARE = /^(GET|HEAD|DELETE|OPTIONS|TRACE|CONNECT)$/;

/** @param {string} message */
const reset = (message) => Object.assign(new Error(message), { code: "ECONNRESET" });

export class ClientRequest extends OutgoingMessage {
  /** @type {import("./incoming.js").IncomingMessage | null} */
  res = null;
  aborted = false;
  reusedSocket = false;
  /** @type {Transfer | undefined} */
  #transfer;
  /** @type {import("../exchange.js").Fields | undefined} */
  #fields;
  /** Headers whose values are joined on one line. */
  #unique;
  #closed = false;
  /** @type {Error | undefined} */
  #error;
  #forgetSignal = () => {};

  /** @param {any[]} args */
  constructor(...args) {
    super();
    const [options, listener] = readArguments(args);
    const { agent, protocol, path, host, port, authority, method } = settle(
      options,
      options._defaultAgent ?? globalAgents.http,
    );
    this.agent = agent;
    this.method = method;
    this.path = path;
    this.host = host;
    this.protocol = protocol;
    this.timeout = options.timeout;
    this.joinDuplicateHeaders = options.joinDuplicateHeaders;
    this.shouldKeepAlive = Boolean(agent?.keepAlive) || Number.isFinite(agent?.maxSockets);
    this.#unique = ["cookie", ...(options.uniqueHeaders ?? [])].map((name) => name.toLowerCase());
    if (listener) this.once("response", /** @type {any} */ (listener));

    const { headers, auth, setHost = true, signal } = options;
    if (Array.isArray(headers)) {
      for (const [name, value] of pairsIn(headers)) this.appendHeader(name, value);
    } else {
      for (const [name, value] of Object.entries(headers ?? {})) this.setHeader(name, value);
      if (setHost && !this.getHeader("host")) this.setHeader("Host", authority);
      if (auth && !this.getHeader("authorization")) {
        this.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
      }
    }
    if (Array.isArray(headers) || this.hasHeader("expect")) this.flushHeaders();

    if (signal) {
      const abort = () => this.destroy(new AbortError(undefined, { cause: signal.reason }));
      signal.addEventListener("abort", abort);
      this.#forgetSignal = () => signal.removeEventListener("abort", abort);
      if (signal.aborted) abort();
    }
    if (agent) agent.addRequest(this, { ...options, host, port });
    else this.#connectWith({ ...options, host, port, path: options.socketPath });
  }

  /** @param {any} options with a `createConnection`, which returns its socket or calls back with it */
  #connectWith(options) {
    let called = false;
    const created = (/** @type {unknown} */ error, /** @type {unknown} */ socket = undefined) => {
      if (!called) this.onSocket(socket, error);
      called = true;
    };
    try {
      const socket = options.createConnection(options, created);
      if (socket) created(null, socket);
    } catch (error) {
      created(error);
    }
  }

  /**
   * An agent calls it when the request's turn has come.
   * @param {any} socket
   * @param {any} [error]
   */
  onSocket(socket, error) {
    if (!error && !(socket instanceof Socket && socket[route])) {
      error = unsupported("A request over a stream that is no socket");
    }
    // Claimed now, since in a tick the socket would connect by itself.
    const isClaimed = !error && socket[isUnopened] && socket.writableLength === 0;
    if (isClaimed) socket[isUnopened] = false;
    process.nextTick(() => {
      if (error || this.destroyed || socket.destroyed) {
        if (socket instanceof Socket) socket.destroy();
        return this.#close(
          this.#error ?? error ?? (this.aborted ? undefined : reset("socket hang up")),
        );
      }
      const onDone = (/** @type {boolean} */ isUpgraded) =>
        this.shouldKeepAlive || isUpgraded ? this.#close() : this.#lose(undefined);
      const transfer = new Transfer(this, socket, onDone);
      this.#transfer = transfer;
      this.socket = socket;
      if (!isClaimed) transfer.takeOver();
      socket[owner] = {
        destroy: (/** @type {Error} */ cause) => this.#lose(cause),
        setRef: (/** @type {boolean} */ refed) => transfer.setRef(refed),
      };
      if (this.timeout && !this.agent) socket.setTimeout(this.timeout);
      if (socket.timeout) this.#relayTimeout();
      socket.on("timeout", () => this.res?.emit("timeout"));
      this.emit("socket", socket);
      this[flush]();
    });
  }

  /** @param {number} ms @param {() => void} [listener] */
  setTimeout(ms, listener) {
    validateNumber(ms, "msecs", 0);
    if (this.#closed) return this;
    if (listener) this.once("timeout", listener);
    this.#whenConnected((socket) => {
      this.#relayTimeout();
      socket.setTimeout(ms);
    });
    return this;
  }

  /** @param {() => void} [listener] */
  clearTimeout(listener) {
    this.setTimeout(0, listener);
  }

  // These only tune TCP, which a script cannot observe.
  setNoDelay() {}
  setSocketKeepAlive() {}

  abort() {
    if (!this.aborted) process.nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.#error = error;
    this.errored = error ?? null;
    this.res?.removeAllListeners("data").resume();
    this.socket?.destroy(error);
    return this;
  }

  /** @param {number | null} length */
  [commit](length) {
    /** @type {import("../exchange.js").Fields} */
    const fields = [];
    for (const name of this.getRawHeaderNames()) {
      const values = [this.getHeader(name)].flat();
      for (const value of this.#unique.includes(name.toLowerCase())
        ? [values.join("; ")]
        : values) {
        fields.push([name, `${value}`]);
      }
    }
    if (!this.hasHeader("connection"))
      fields.push(["Connection", this.shouldKeepAlive ? "keep-alive" : "close"]);
    if (
      !this.hasHeader("content-length") &&
      !this.hasHeader("transfer-encoding") &&
      !USUALLY_BARE.test(this.method)
    ) {
      fields.push(
        length === null ? ["Transfer-Encoding", "chunked"] : ["Content-Length", `${length}`],
      );
    }
    this.#fields = fields;
  }

  [flush]() {
    if (this.#fields && !this.destroyed) this.#transfer?.advance(this.#fields);
  }

  #emitTimeout = () => this.emit("timeout");

  #relayTimeout() {
    this.socket.off("timeout", this.#emitTimeout).once("timeout", this.#emitTimeout);
  }

  /** @param {(socket: Socket) => void} action */
  #whenConnected(action) {
    if (!this.socket) this.once("socket", () => this.#whenConnected(action));
    else if (this.socket.connecting) this.socket.once("connect", () => action(this.socket));
    else action(this.socket);
  }

  /**
   * The socket has been destroyed.
   * @param {Error | undefined} error
   */
  #lose(error) {
    this.#transfer?.stop();
    setImmediate(() => this.#close(error ?? (this.res ? undefined : reset("socket hang up"))));
  }

  /** @param {Error} [error] */
  #close(error) {
    if (this.#closed) return;
    this.#closed = true;
    this.destroyed = true;
    this.#forgetSignal();
    const { res } = this;
    try {
      if (error) this.emit("error", error);
    } finally {
      if (res && !res.complete) res.destroy(reset("aborted"));
      this.closed = true;
      this.emit("close");
    }
  }
}
