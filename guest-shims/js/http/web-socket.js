// The global WebSocket: the standard's interface around the `ws` package, which speaks through
// `node:http`.

import { blames } from "../core/host.js";
import { DOMException } from "../web/dom-exception.js";
import { defineHandler, Event, EventTarget } from "../web/events.js";
import { defineInterface, requireArguments, toUsvString, viewOf } from "../web/idl.js";
import { MessageEvent } from "../web/messaging.js";
import { TOKEN } from "./syntax.js";

const STATES = ["CONNECTING", "OPEN", "CLOSING", "CLOSED"];
const [CONNECTING, OPEN] = STATES.keys();
const ABNORMAL = 1006;
const MAX_REASON = 123;
/** What Node's own client sends. */
const HEADERS = { accept: "*/*", "accept-language": "*", "user-agent": "node" };

export class CloseEvent extends Event {
  #init;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = {}) {
    super(type, init);
    const { wasClean = false, code = 0, reason = "" } = init;
    this.#init = {
      wasClean: Boolean(wasClean),
      code: Number(code) & 0xffff,
      reason: toUsvString(reason),
    };
  }

  get wasClean() {
    return this.#init.wasClean;
  }
  get code() {
    return this.#init.code;
  }
  get reason() {
    return this.#init.reason;
  }
}

class ErrorEvent extends Event {
  /** @param {Error} cause */
  constructor(cause) {
    super("error");
    this.error = new TypeError("", { cause });
    this.message = "";
  }
}

/** @param {unknown} given */
function socketUrl(given) {
  const text = toUsvString(given);
  if (!URL.canParse(text)) throw new DOMException("TypeError: Invalid URL", "SyntaxError");
  const url = new URL(text);
  url.protocol = url.protocol.replace(/^http(s?):$/, "ws$1:");
  if (!/^wss?:$/.test(url.protocol))
    throw new DOMException("expected a ws: or wss: url", "SyntaxError");
  if (url.href.includes("#")) throw new DOMException("hash", "SyntaxError");
  return url;
}

export class WebSocket extends EventTarget {
  #url;
  /** @type {import("ws").WebSocket} */
  #socket;
  #binaryType = "blob";

  /**
   * @param {unknown} url
   * @param {any} [init] subprotocols, or an object with `protocols` and `headers`
   */
  constructor(url, init = []) {
    super();
    requireArguments(url === undefined ? 0 : 1, 1, "WebSocket constructor");
    this.#url = socketUrl(url);
    const options =
      typeof init === "object" && !(Symbol.iterator in Object(init))
        ? (init ?? {})
        : { protocols: init };
    const { protocols = [] } = options;
    const names = typeof protocols === "string" ? [protocols] : Array.from(protocols, String);
    if (
      !names.every((name) => TOKEN.test(name)) ||
      new Set(names.map((name) => name.toLowerCase())).size < names.length
    ) {
      throw new DOMException("Invalid Sec-WebSocket-Protocol value", "SyntaxError");
    }
    const headers = { ...HEADERS, ...Object.fromEntries(new Headers(options.headers)) };
    // Loaded on first use, because it reads the environment as it loads.
    const Client = /** @type {any} */ (require("ws"));
    this.#socket = new Client(this.#url.href, names, { headers });
    this.#socket
      .on("open", () => this.dispatchEvent(new Event("open")))
      .on("message", (data, isBinary) => this.#deliver(/** @type {Buffer} */ (data), isBinary))
      .on("error", (error) => {
        // A denial is no network failure, and a script that only waits for `open` would hide it.
        if (blames.has(error)) throw error;
        this.dispatchEvent(new ErrorEvent(error));
      })
      .on("close", (code, reason) => {
        this.dispatchEvent(
          new CloseEvent("close", { wasClean: code !== ABNORMAL, code, reason: `${reason}` }),
        );
      });
  }

  /** @param {Buffer} bytes @param {boolean} isBinary */
  #deliver(bytes, isBinary) {
    const binary = () =>
      this.#binaryType === "blob"
        ? new Blob([new Uint8Array(bytes)])
        : new Uint8Array(bytes).buffer;
    const data = isBinary ? binary() : bytes.toString();
    this.dispatchEvent(new MessageEvent("message", { data, origin: this.#url.origin }));
  }

  get url() {
    return this.#url.href;
  }
  get readyState() {
    return this.#socket.readyState;
  }
  get bufferedAmount() {
    return this.#socket.bufferedAmount;
  }
  get extensions() {
    return this.#socket.extensions;
  }
  get protocol() {
    return this.#socket.protocol;
  }
  get binaryType() {
    return this.#binaryType;
  }
  set binaryType(type) {
    this.#binaryType = type === "arraybuffer" ? type : "blob";
  }

  /** @param {any} data */
  send(data) {
    if (this.readyState === CONNECTING)
      throw new DOMException("Sent before connected.", "InvalidStateError");
    if (this.readyState !== OPEN) return;
    const isBytes = data instanceof ArrayBuffer || ArrayBuffer.isView(data);
    const message = isBytes ? Buffer.from(/** @type {Uint8Array} */ (viewOf(data))) : data;
    this.#socket.send(isBytes || data instanceof Blob ? message : toUsvString(data), {
      compress: false,
    });
  }

  /** @param {number} [code] @param {string} [reason] */
  close(code = undefined, reason = undefined) {
    if (code !== undefined && Number(code) !== 1000 && !(code >= 3000 && code <= 4999)) {
      throw new DOMException("invalid code", "InvalidAccessError");
    }
    const text = reason === undefined ? "" : toUsvString(reason);
    const size = Buffer.byteLength(text);
    if (size > MAX_REASON) {
      throw new DOMException(
        `Reason must be less than ${MAX_REASON} bytes; received ${size}`,
        "SyntaxError",
      );
    }
    this.#socket.close(code === undefined ? (text ? 1000 : undefined) : Number(code), text);
  }
}

for (const Class of [CloseEvent, WebSocket]) defineInterface(Class);
for (const type of ["open", "error", "close", "message"]) defineHandler(WebSocket, type);
for (const [value, name] of STATES.entries()) {
  for (const holder of [WebSocket, WebSocket.prototype])
    Object.defineProperty(holder, name, { value, enumerable: true });
}
