// tls.TLSSocket: a socket whose connection the host secures, from the start or after a plain
// beginning.

import { call } from "../core/host.js";
import { unsupported, unsupportedFunction } from "../core/unsupported.js";
import { readConnectArguments } from "./address.js";
import { checkServerIdentity, describeCertificate } from "./certificate.js";
import {
  after,
  announce,
  attach,
  detach,
  END_PROPERTIES,
  establish,
  owner,
  route,
  Socket,
  whenIdle,
} from "./socket.js";
import { trustIn } from "./trust.js";

/**
 * What a handshake agreed on.
 * @typedef {object} Secured
 * @property {string} protocol
 * @property {string} cipher By its standard name.
 * @property {string | null} alpn
 * @property {Uint8Array[]} chain
 * @property {string | null} distrust The code of the failure that `rejectUnauthorized: false` passed over.
 */

/**
 * Takes in a finished handshake. It returns false if the script's own check has refused the server.
 */
export const accept = Symbol("accept");

/** @param {string} standardName */
function opensslName(standardName) {
  if (!standardName.includes("_WITH_")) return standardName;
  const short = standardName.replace(/^TLS_|WITH_/g, "").replace("AES_", "AES");
  return short.replace("POLY1305_SHA256", "POLY1305").replaceAll("_", "-");
}

export class TLSSocket extends Socket {
  encrypted = true;
  authorized = false;
  /** @type {string | null} */
  authorizationError = null;
  /** @type {string | false | null} */
  alpnProtocol = null;
  /** @type {string | false | null} */
  servername = null;
  secureConnecting = true;
  /** http2-wrapper, which got imports, makes a socket only to find the class of this. */
  _handle = { _parentWrap: { constructor: unsupportedFunction("A TLS socket's handle") } };
  #trust;
  /** @type {typeof checkServerIdentity} */
  #checkIdentity;
  /** @type {Secured | undefined} */
  #secured;
  /**
   * The socket whose connection this one took over.
   * @type {Socket | undefined}
   */
  #beneath;

  /**
   * @param {any} [socket]
   * @param {any} [options]
   */
  constructor(socket, options = {}) {
    super({ ...options, allowHalfOpen: socket ? socket.allowHalfOpen : options.allowHalfOpen });
    if (options.isServer) throw unsupported("The server's side of TLS");
    this.#trust = trustIn(options);
    this.#checkIdentity = options.checkServerIdentity ?? checkServerIdentity;
    if (socket) this.#layerOn(socket, options.host);
  }

  /** @param {any[]} args */
  connect(...args) {
    super.connect(...args);
    if (this[route]) this[route].tls = this.#trust;
    return this;
  }

  /**
   * @param {unknown} socket
   * @param {string | undefined} host
   */
  #layerOn(socket, host) {
    if (!(socket instanceof Socket) || !socket[route] || socket[owner]) return;
    this.#beneath = socket;
    this[route] = { ...socket[route], host: host || socket[route].host, tls: this.#trust };
    this.connecting = socket.connecting;
    socket.on("error", (error) => this.destroy(error)).once("close", () => this.destroy());
    whenIdle(socket, () => {
      if (this.destroyed) return;
      for (const name of END_PROPERTIES) Reflect.set(this, name, Reflect.get(socket, name));
      this.#shakeHands(socket[detach]());
      if (!this.connecting) return;
      this.connecting = false;
      this.emit("connect");
    });
  }

  /** @param {Uint8Array} bytes @param {string} encoding @param {(error?: Error) => void} done */
  _write(bytes, encoding, done) {
    if (this[route]) super._write(bytes, encoding, done);
    else done(unsupported("TLS over a stream that is no connected socket"));
  }

  /** @param {import("./socket.js").Ends} ends */
  [establish](ends) {
    this.#shakeHands(this[detach]());
    this[announce](ends);
  }

  /** @param {number | undefined} plain */
  #shakeHands(plain) {
    const servername = this.#trust.servername ?? this[route]?.host;
    try {
      const id = call("socket.layer", plain ?? 0);
      // The name is checked here, since Node's check also knows of common names.
      const secured = this[attach](id, false).start("socket.secure", {
        ...this.#trust,
        servername,
        anyName: true,
      });
      this[after](secured, (agreed) => {
        if (!this[accept](agreed, true)) return;
        this[attach](id);
        this.emit("secureConnect");
        this.emit("secure");
      });
    } catch (error) {
      this.destroy(error);
    }
  }

  /**
   * @param {Secured} secured
   * @param {boolean} checksName whether the host has left the server's name unchecked
   */
  [accept](secured, checksName) {
    const { servername, unverified } = this.#trust;
    this.#secured = secured;
    this.alpnProtocol = secured.alpn ?? false;
    this.servername = servername ?? false;
    const host = servername ?? this[route]?.host ?? "localhost";
    /** @type {any} */
    const refusal =
      checksName && !secured.distrust && this.#checkIdentity(host, this.getPeerCertificate(true));
    this.authorizationError =
      secured.distrust ?? (refusal ? (refusal.code ?? refusal.message) : null);
    this.authorized = !secured.distrust && !refusal;
    if (refusal && !unverified) {
      this.destroy(refusal);
      return false;
    }
    this.secureConnecting = false;
    return true;
  }

  /** @param {Error | null} error @param {(error: Error | null) => void} done */
  _destroy(error, done) {
    super._destroy(error, done);
    this.#beneath?.destroy();
  }

  /** @param {boolean} [detailed] whether each certificate names the next that the server sent */
  getPeerCertificate(detailed) {
    if (this.destroyed) return null;
    const chain = (this.#secured?.chain ?? [])
      .slice(0, detailed ? undefined : 1)
      .map(describeCertificate);
    for (const [index, certificate] of detailed ? chain.entries() : []) {
      const isRoot = JSON.stringify(certificate.issuer) === JSON.stringify(certificate.subject);
      if (isRoot || chain[index + 1])
        certificate.issuerCertificate = isRoot ? certificate : chain[index + 1];
    }
    return chain[0] ?? {};
  }

  getProtocol() {
    return this.destroyed ? null : (this.#secured?.protocol ?? "TLSv1.3");
  }

  getCipher() {
    if (!this.#secured || this.destroyed) return undefined;
    const { cipher, protocol } = this.#secured;
    return { name: opensslName(cipher), standardName: cipher, version: protocol };
  }

  // Sessions are never resumed.
  getSession() {}

  isSessionReused() {
    return false;
  }
}

/** @param {any[]} args options, or a port, a host and options; then a listener */
export function connect(...args) {
  const [place, listener] = readConnectArguments(args);
  const options = { ...place, ...args.slice(1, 3).find((each) => typeof each === "object") };
  const socket = new TLSSocket(options.socket, options);
  if (options.socket && !socket[route])
    throw unsupported("TLS over a stream that is no connected socket");
  if (listener) socket.once("secureConnect", listener);
  if (options.socket) return socket;
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options);
}
