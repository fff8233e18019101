// What a request has for a socket. The connection is the host's, so this holds where it leads, its events and its
// idle timer, and no data passes through it.

import { unsupported, unsupportedFunction } from "../../core/unsupported.js";
import { validateFunction, validateNumber } from "../../internal/errors.js";
import EventEmitter from "../../node/events.js";
import { skipsVerification } from "../exchange.js";

const { clearTimeout, setTimeout } = globalThis;

/** Options that the host cannot honour. */
const REFUSED = ["socketPath", "localAddress", "localPort", "lookup", "socket", "fd", "blockList"];
const REFUSED_WITH_TLS = `cert key pfx crl ciphers sigalgs ecdhCurve dhparam secureContext secureOptions secureProtocol
  maxVersion checkServerIdentity pskCallback clientCertEngine privateKeyEngine requestOCSP`.split(/\s+/);

/** The request that is using a socket. */
export const owner = Symbol("owner");
/** Where a socket leads. */
export const route = Symbol("route");
export const touch = Symbol("touch");

/**
 * @param {any} options
 * @returns {import("../exchange.js").Trust}
 */
function trustIn(options) {
  const { ca, minVersion, rejectUnauthorized, servername, ALPNProtocols } = options;
  if (minVersion === "TLSv1.3") throw unsupported("The TLS option minVersion");
  if (ALPNProtocols && `${ALPNProtocols}` !== "http/1.1") throw unsupported("The TLS option ALPNProtocols");
  const pem = ca ? [ca].flat().map((each) => Buffer.from(each).toString()) : undefined;
  return {
    ca: pem && Buffer.from(pem.join("\n")),
    unverified: skipsVerification(rejectUnauthorized),
    servername: servername || undefined,
  };
}

export class Socket extends EventEmitter {
  connecting = true;
  destroyed = false;
  readable = true;
  writable = true;
  /** @type {number | undefined} */
  timeout;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {{ destroy(error?: Error): void, setRef(refed: boolean): void } | undefined} */
  [owner];
  /** @type {import("../exchange.js").Route} */
  [route];

  /**
   * @param {any} options
   * @param {boolean} secure
   */
  constructor(options, secure) {
    super();
    const refused = [...REFUSED, ...(secure ? REFUSED_WITH_TLS : [])].find((name) => options[name]);
    if (refused) throw unsupported(`The request option ${refused}`);
    this[route] = {
      host: options.host ?? "localhost",
      port: Number(options.port),
      tls: secure ? trustIn(options) : undefined,
      family: [4, 6].find((family) => options.family === family || options.family === `IPv${family}`),
    };
    if (secure) this.encrypted = true;
    if (options.timeout) this.setTimeout(options.timeout);
  }

  get pending() {
    return this.connecting;
  }

  get readyState() {
    return this.connecting ? "opening" : this.destroyed ? "closed" : "open";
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

  /** Starts the idle timer afresh. */
  [touch]() {
    clearTimeout(this.#timer);
    if (!this.timeout || this.destroyed) return;
    this.#timer = setTimeout(() => this.emit("timeout"), Math.min(this.timeout, 2 ** 31 - 1)).unref();
  }

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    Object.assign(this, { destroyed: true, connecting: false, readable: false, writable: false });
    this[touch]();
    this[owner]?.destroy(error);
    process.nextTick(() => this.emit("close", Boolean(error)));
    return this;
  }

  end() {
    return this.destroy();
  }

  ref() {
    this[owner]?.setRef(true);
    return this;
  }

  unref() {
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
}

for (const name of ["address", "getCipher", "getPeerCertificate", "getProtocol", "pipe", "read", "write"]) {
  const value = unsupportedFunction(`A request's socket.${name}`);
  Object.defineProperty(Socket.prototype, name, { value, writable: true, configurable: true });
}
