// Carries a ClientRequest's bytes to the host, and its reply back.

import { joinBytes } from "../../web/idl.js";
import { Exchange, MAX_PIECE } from "../exchange.js";
import { STATUS_CODES } from "../status-codes.js";
import { feeder, IncomingMessage, merged } from "./incoming.js";
import { backlog, sent } from "./outgoing.js";
import { owner, route, touch } from "./socket.js";

/** @typedef {import("../exchange.js").Fields} Fields */

/** @param {number} minor */
const versionOf = (minor) => ({ httpVersion: `1.${minor}`, httpVersionMajor: 1, httpVersionMinor: minor });

export class Transfer {
  #exchange = new Exchange();
  #request;
  #socket;
  #onDone;
  /** @type {"new" | "connecting" | "idle" | "writing" | "written" | "stopped"} */
  #phase = "new";
  /** Whether the body goes through `write`. If not, it went with the head, or no server would take it for a body. */
  #streams = false;
  #reading = false;

  /**
   * @param {import("./request.js").ClientRequest} request
   * @param {import("./socket.js").Socket} socket
   * @param {() => void} onDone called when the request has been sent and its reply read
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
    if (this.#phase === "new") this.#open(fields);
    else if (this.#phase === "idle") this.#writeNext();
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
   * Goes on outside the promise, so that what a listener throws is an uncaught exception, as on Node.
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
      (error) => this.#socket.destroy(this.#request.res && error.message === "socket hang up" ? undefined : error),
    );
  }

  /** @param {Fields} fields */
  #open(fields) {
    this.#phase = "connecting";
    const request = this.#request;
    const framing = fields.find(([name]) => /^(content-length|transfer-encoding)$/i.test(name));
    const isWhole =
      request.finished && request.writableLength <= MAX_PIECE && framing?.[1] === `${request.writableLength}`;
    this.#streams = framing !== undefined && !isWhole;
    const body = this.#streams ? null : joinBytes(isWhole ? request[backlog].map((chunk) => chunk.bytes) : []);
    const { method, path: target } = request;
    const opened = this.#exchange.open(
      { client: "http", route: this.#socket[route], method, target, headers: fields, diverted: false },
      body,
    );
    const connected = opened.then(() => this.#exchange.connect());
    this.#then(connected, (peer) => this.#begin(peer));
  }

  /** @param {{ address: string | null, reused: boolean }} peer */
  #begin({ address, reused }) {
    const socket = this.#socket;
    const { host, port, tls } = socket[route];
    this.#request.reusedSocket = reused;
    this.#phase = "idle";
    socket.connecting = false;
    if (address !== null) {
      const family = address.includes(":") ? 6 : 4;
      Object.assign(socket, { remoteAddress: address, remotePort: port, remoteFamily: `IPv${family}` });
      if (address !== host) socket.emit("lookup", null, address, family, host);
    }
    if (tls) Object.assign(socket, { authorized: !tls.unverified });
    for (const event of tls ? ["connect", "ready", "secureConnect"] : ["connect", "ready"]) socket.emit(event);

    this.#then(this.#exchange.send(), (reply) => this.#respond(reply));
    if (this.#request.listenerCount("continue") + this.#request.listenerCount("information") > 0) this.#awaitInterim();
    if (this.#phase === "idle") this.#writeNext();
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
    const request = this.#request;
    const chunk = request[backlog].shift();
    if (!chunk && !request.finished) return;
    this.#phase = "writing";
    const exchange = this.#exchange;
    const written = !this.#streams ? Promise.resolve(true) : chunk ? exchange.write(chunk.bytes) : exchange.end();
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
  #respond({ status, reason, minor, headers, body }) {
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
    response[feeder] = {
      pull: () => this.#pull(response),
      abandon: (error) => this.#socket.destroy(response.complete ? undefined : (error ?? undefined)),
    };
    response.once("close", () => this.#releaseIfDone());
    this.#reading = true;
    try {
      if (!request.emit("response", response)) response.resume();
    } finally {
      this.#feed(response, body);
    }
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
      if (!response.destroyed) response.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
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
    this.#onDone();
    this.#socket.emit("free");
  }
}
