// Carries a ClientRequest's bytes to the host, and its reply back.

import { unsupported } from "../../core/unsupported.js";
import { MAX_PIECE } from "../../net/handle.js";
import { announce, attach, detach, owner, route, touch, whenIdle } from "../../net/socket.js";
import { accept, TLSSocket } from "../../net/tls-socket.js";
import { joinBytes } from "../../web/idl.js";
import { Exchange } from "../exchange.js";
import { STATUS_CODES } from "../status-codes.js";
import { feeder, IncomingMessage, merged } from "./incoming.js";
import { backlog, sent } from "./outgoing.js";

/** @typedef {import("../exchange.js").Fields} Fields */

/** @param {number} minor */
const versionOf = (minor) => ({
  httpVersion: `1.${minor}`,
  httpVersionMajor: 1,
  httpVersionMinor: minor,
});

export class Transfer {
  #exchange = new Exchange();
  #request;
  #socket;
  #onDone;
  /** @type {"new" | "waiting" | "connecting" | "idle" | "writing" | "written" | "stopped"} */
  #phase = "new";
  /** Whether the body goes through `write`. If not, it went with the head. */
  #streams = false;
  #reading = false;
  #isFramed = false;
  /** Whether the script opened the socket itself, as a proxy's agent does. */
  #isOwnConnection = false;
  /** @type {Fields | undefined} */
  #fields;

  /**
   * @param {import("./request.js").ClientRequest} request
   * @param {import("../../net/socket.js").Socket} socket
   * @param {(isUpgraded: boolean) => void} onDone called when the request has been sent and its reply read
   */
  constructor(request, socket, onDone) {
    this.#request = request;
    this.#socket = socket;
    this.#onDone = onDone;
  }

  /**
   * Sends whatever can be sent now.
   * @param {Fields} fields
   */
  advance(fields) {
    this.#fields = fields;
    if (this.#phase === "new") this.#open(fields);
    else if (this.#phase === "idle") this.#writeNext();
  }

  /** Has the request wait for the socket's own connection, and go over that. */
  takeOver() {
    this.#phase = "waiting";
    this.#isOwnConnection = true;
    whenIdle(this.#socket, () => {
      if (this.#phase !== "waiting") return;
      this.#phase = "new";
      if (this.#fields) this.#open(this.#fields);
    });
  }

  stop() {
    this.#phase = "stopped";
    this.#exchange.close();
  }

  /** @param {boolean} refed */
  setRef(refed) {
    this.#exchange.setRef(refed);
  }

  /**
   * Goes on outside the promise, so that what a listener throws is an uncaught exception, as on
   * Node.
   * @template T
   * @param {Promise<T>} promise
   * @param {(value: T) => void} next
   */
  #then(promise, next) {
    const proceed = (/** @type {T} */ value) => {
      if (this.#phase === "stopped") return;
      this.#socket[touch]();
      next(value);
    };
    promise.then(
      (value) => process.nextTick(proceed, value),
      // A reply that is cut short has an error of its own.
      (error) =>
        this.#socket.destroy(
          this.#request.res && error.message === "socket hang up" ? undefined : error,
        ),
    );
  }

  /** @param {Fields} fields */
  #open(fields) {
    this.#phase = "connecting";
    const request = this.#request;
    const framing = fields.find(([name]) => /^(content-length|transfer-encoding)$/i.test(name));
    const isWhole =
      request.finished &&
      request.writableLength <= MAX_PIECE &&
      framing?.[1] === `${request.writableLength}`;
    this.#isFramed = framing !== undefined;
    if (this.#refusesBody()) return;
    this.#streams = framing !== undefined && !isWhole;
    const body = this.#streams
      ? null
      : joinBytes(isWhole ? request[backlog].map((chunk) => chunk.bytes) : []);
    const { method, path: target } = request;
    const where = /** @type {import("../../net/address.js").Route} */ (this.#socket[route]);
    const over = this.#isOwnConnection ? this.#socket[detach]() : undefined;
    const opened = this.#exchange.open(
      { client: "http", route: where, method, target, headers: fields, diverted: false, over },
      body,
    );
    const connected = opened.then(() => this.#exchange.connect());
    this.#then(connected, (peer) => this.#begin(peer));
  }

  /** @param {import("../exchange.js").Peer} peer */
  #begin({ ends, secured, reused }) {
    const socket = this.#socket;
    this.#request.reusedSocket = reused;
    if (!this.#isOwnConnection) {
      socket[announce](ends);
      if (socket instanceof TLSSocket && !socket.destroyed) {
        if (secured && !socket[accept](secured, Boolean(socket[route]?.tls?.anyName))) return;
        socket.emit("secureConnect");
      }
    }
    if (socket.destroyed) return;
    this.#phase = "idle";
    this.#then(this.#exchange.send(), (reply) => this.#respond(reply));
    if (this.#request.listenerCount("continue") + this.#request.listenerCount("information") > 0)
      this.#awaitInterim();
    if (this.#phase === "idle") this.#writeNext();
  }

  /**
   * Node sends the bytes of a body that no header announces, and a server reads them as the next
   * request.
   */
  #refusesBody() {
    const { method, writableLength } = this.#request;
    if (this.#isFramed || writableLength === 0) return false;
    this.#socket.destroy(
      unsupported(`A ${method} request's body with no Content-Length or Transfer-Encoding`),
    );
    return true;
  }

  #awaitInterim() {
    this.#then(this.#exchange.interim(), (reply) => {
      if (!reply) return;
      const [statusCode, fields] = reply;
      const rawHeaders = fields.flat();
      const statusMessage = Reflect.get(STATUS_CODES, statusCode) ?? "";
      if (statusCode === 100) this.#request.emit("continue");
      this.#request.emit("information", {
        statusCode,
        statusMessage,
        ...versionOf(1),
        headers: merged(rawHeaders),
        rawHeaders,
      });
      this.#awaitInterim();
    });
  }

  #writeNext() {
    if (this.#refusesBody()) return;
    const request = this.#request;
    const chunk = request[backlog].shift();
    if (!chunk && !request.finished) return;
    this.#phase = "writing";
    const exchange = this.#exchange;
    const written = !this.#streams
      ? Promise.resolve(true)
      : chunk
        ? exchange.write(chunk.bytes)
        : exchange.end();
    this.#then(written, () => {
      if (chunk) {
        this.#phase = "idle";
        request[sent](chunk);
        if (this.#phase === "idle") this.#writeNext();
      } else {
        this.#phase = "written";
        request.writableFinished = true;
        request.emit("finish");
        this.#releaseIfDone();
      }
    });
  }

  /** @param {import("../exchange.js").Reply} reply */
  #respond({ status, reason, minor, headers, body, upgraded }) {
    const request = this.#request;
    const rawHeaders = headers.flat();
    const response = Object.assign(new IncomingMessage(this.#socket), versionOf(minor), {
      statusCode: status,
      statusMessage: reason,
      rawHeaders,
      headers: merged(rawHeaders, request.joinDuplicateHeaders),
      req: request,
    });
    request.res = response;
    if (upgraded !== null) return this.#switchProtocols(response, upgraded);
    response[feeder] = {
      pull: () => this.#pull(response),
      abandon: (error) =>
        this.#socket.destroy(response.complete ? undefined : (error ?? undefined)),
    };
    response.once("close", () => this.#releaseIfDone());
    this.#reading = true;
    try {
      if (!request.emit("response", response)) response.resume();
    } finally {
      this.#feed(response, body);
    }
  }

  /**
   * @param {IncomingMessage} response
   * @param {number} id
   */
  #switchProtocols(response, id) {
    const [request, socket] = [this.#request, this.#socket];
    Object.assign(response, { upgrade: true, complete: true });
    this.stop();
    socket[owner] = undefined;
    socket[attach](id);
    socket.setTimeout(0).emit("agentRemove");
    if (!request.emit("upgrade", response, socket, Buffer.alloc(0))) socket.destroy();
    this.#onDone(true);
  }

  /** @param {IncomingMessage} response */
  #pull(response) {
    if (this.#reading || response.complete) return;
    this.#reading = true;
    this.#then(this.#exchange.read(), (portion) => this.#feed(response, portion));
  }

  /**
   * @param {IncomingMessage} response
   * @param {import("../exchange.js").Portion} portion
   */
  #feed(response, { chunks, trailers }) {
    for (const chunk of chunks) {
      if (!response.destroyed)
        response.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    }
    this.#reading = false;
    if (trailers) {
      response.rawTrailers = trailers.flat();
      response.trailers = merged(response.rawTrailers);
      response.complete = true;
      if (this.#phase === "written") this.#exchange.close();
      response.push(null);
    } else if (Reflect.get(response, "_readableState").reading) {
      // It asked for more while it was being fed.
      this.#pull(response);
    }
  }

  /** The socket goes back to its agent without closing, as one that is kept alive does. */
  #releaseIfDone() {
    if (this.#phase !== "written" || !this.#request.res?.readableEnded) return;
    this.stop();
    this.#socket[owner] = undefined;
    this.#socket.setTimeout(0);
    this.#onDone(false);
    this.#socket.emit("free");
  }
}
