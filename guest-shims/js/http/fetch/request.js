// Request.

import { unsupported } from "../../core/unsupported.js";
import { inspect } from "../../internal/inspect/inspect.js";
import { URL } from "../../node/url.js";
import { AbortController } from "../../web/abort.js";
import {
  defineInterface,
  pick,
  requireArguments,
  showAs,
  toByteString,
  toUsvString,
} from "../../web/idl.js";
import { TOKEN } from "../syntax.js";
import { Body, defineBodyReaders } from "./body.js";
import { extractContent } from "./content.js";
import { HeaderList, headersOver, toHeaderList } from "./headers.js";

/**
 * @typedef {object} RequestState
 * @property {URL} url
 * @property {string} method
 * @property {HeaderList} headers
 * @property {Body | null} body
 * @property {AbortSignal | null} signal The one that the script gave.
 * @property {string} referrer
 * @property {string} referrerPolicy
 * @property {string} mode
 * @property {string} credentials
 * @property {string} cache
 * @property {string} redirect
 * @property {string} integrity
 * @property {boolean} keepalive
 */

const DEFAULTS = {
  method: "GET",
  body: null,
  signal: null,
  referrer: "about:client",
  referrerPolicy: "",
  mode: "cors",
  credentials: "same-origin",
  cache: "default",
  redirect: "follow",
  integrity: "",
  keepalive: false,
};

/** The options that take one of a few words. */
const CHOICES = Object.entries({
  referrerPolicy: [
    "",
    "no-referrer",
    "no-referrer-when-downgrade",
    "same-origin",
    "origin",
    "strict-origin",
    "origin-when-cross-origin",
    "strict-origin-when-cross-origin",
    "unsafe-url",
  ],
  mode: ["navigate", "same-origin", "no-cors", "cors"],
  credentials: ["omit", "same-origin", "include"],
  cache: ["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"],
  redirect: ["follow", "manual", "error"],
  duplex: ["half"],
});

/** @param {string} text */
export function parseUrl(text) {
  try {
    return new URL(text);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

/** @param {unknown} given */
function toMethod(given) {
  const method = toByteString(given);
  if (!TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(CONNECT|TRACE|TRACK)$/i.test(method))
    throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(DELETE|GET|HEAD|OPTIONS|POST|PUT)$/i.test(method) ? method.toUpperCase() : method;
}

/** @param {string} text */
function toReferrer(text) {
  if (text === "") return text;
  if (!URL.canParse(text)) throw new TypeError(`Referrer "${text}" is not a valid URL.`);
  return new URL(text).href;
}

/**
 * Lays every option but the body over a state.
 * @param {RequestState} state
 * @param {any} init
 */
function applyOptions(state, init) {
  if (init.dispatcher != null) throw unsupported("The fetch option dispatcher");
  if (init.window != null) throw new TypeError("'window' option 'client' must be null");
  for (const [name, admitted] of CHOICES) {
    if (init[name] === undefined) continue;
    const value = `${init[name]}`;
    if (!admitted.includes(value)) {
      throw new TypeError(
        `undefined: ${value} is not an accepted type. Expected one of ${admitted.join(", ")}.`,
      );
    }
    Reflect.set(state, name, value);
  }
  if (state.mode === "navigate")
    throw new TypeError("Request constructor: invalid request mode navigate.");
  if (state.cache === "only-if-cached" && state.mode !== "same-origin") {
    throw new TypeError("'only-if-cached' can be set only with 'same-origin' mode");
  }
  const { method, referrer, integrity, keepalive, signal, headers } = init;
  if (method !== undefined) state.method = toMethod(method);
  if (state.mode === "no-cors" && !["GET", "HEAD", "POST"].includes(state.method)) {
    throw new TypeError(`'${state.method} is unsupported in no-cors mode.`);
  }
  if (referrer !== undefined) state.referrer = toReferrer(toUsvString(referrer));
  if (integrity != null) state.integrity = `${integrity}`;
  if (keepalive !== undefined) state.keepalive = Boolean(keepalive);
  if (
    signal != null &&
    (typeof signal.aborted !== "boolean" || typeof signal.addEventListener !== "function")
  ) {
    throw new TypeError(
      `RequestInit: Expected signal ("${inspect(signal)}") to be an instance of AbortSignal.`,
    );
  }
  if (signal !== undefined) state.signal = signal;
  if (headers !== undefined) state.headers = toHeaderList(headers);
}

/**
 * What the constructor's arguments describe. A request that is given as `input` loses its body to
 * it.
 * @param {unknown} input
 * @param {any} init
 * @returns {RequestState}
 */
export function describeRequest(input, init) {
  if (init != null && Object(init) !== init) {
    throw new TypeError(
      `Request constructor: Expected ${init} to be one of: Null, Undefined, Object.`,
    );
  }
  const base = stateOf(input);
  /** @type {RequestState} */
  const state = base
    ? { ...base, headers: base.headers.copy() }
    : { ...DEFAULTS, url: parseUrl(toUsvString(input)), headers: new HeaderList() };
  if (state.url.username || state.url.password) {
    throw new TypeError(
      `Request cannot be constructed from a URL that includes credentials: ${input}`,
    );
  }
  if (init != null) applyOptions(state, init);

  const given = init?.body;
  if ((given != null || state.body) && (state.method === "GET" || state.method === "HEAD")) {
    throw new TypeError("Request with GET/HEAD method cannot have body.");
  }
  if (given != null) {
    const [content, type] = extractContent(given);
    if (content.length === null && state.keepalive) throw new TypeError("keepalive");
    if (content.length === null && init.duplex === undefined) {
      throw new TypeError("RequestInit: duplex option is required when sending a body.");
    }
    if (type) state.headers.setDefault("content-type", type);
    state.body = new Body(content);
  } else if (state.body) {
    if (state.body.isUnusable) {
      throw new TypeError(
        "Cannot construct a Request with a Request object that has already been used.",
      );
    }
    state.body = new Body(state.body.take());
  }
  return state;
}

/** @type {(value: unknown) => RequestState | undefined} */
let stateOf;

export class Request {
  #state;
  /** @type {ReturnType<typeof headersOver> | undefined} */
  #headers;
  /** @type {AbortController | undefined} */
  #follower;

  /** @param {[input: unknown, init?: object]} args */
  constructor(...args) {
    requireArguments(args.length, 1, "Request constructor");
    this.#state = describeRequest(args[0], args[1]);
  }

  get method() {
    return this.#state.method;
  }
  get url() {
    return this.#state.url.href;
  }
  get headers() {
    this.#headers ??= headersOver(this.#state.headers);
    return this.#headers;
  }
  get destination() {
    return "";
  }
  get referrer() {
    return this.#state.referrer;
  }
  get referrerPolicy() {
    return this.#state.referrerPolicy;
  }
  get mode() {
    return this.#state.mode;
  }
  get credentials() {
    return this.#state.credentials;
  }
  get cache() {
    return this.#state.cache;
  }
  get redirect() {
    return this.#state.redirect;
  }
  get integrity() {
    return this.#state.integrity;
  }
  get keepalive() {
    return this.#state.keepalive;
  }
  get isReloadNavigation() {
    return false;
  }
  get isHistoryNavigation() {
    return false;
  }
  get signal() {
    if (!this.#follower) {
      const follower = new AbortController();
      const { signal } = this.#state;
      if (signal?.aborted) follower.abort(signal.reason);
      else signal?.addEventListener("abort", () => follower.abort(signal.reason), { once: true });
      this.#follower = follower;
    }
    return this.#follower.signal;
  }
  get body() {
    return this.#state.body?.stream ?? null;
  }
  get bodyUsed() {
    return this.#state.body?.isUsed ?? false;
  }
  get duplex() {
    return "half";
  }

  clone() {
    const { body, headers, url } = this.#state;
    if (body?.isUnusable) throw new TypeError("unusable");
    const copy = new Request(url);
    copy.#state = { ...this.#state, headers: headers.copy(), body: body?.clone() ?? null };
    return copy;
  }

  static {
    stateOf = (value) =>
      typeof value === "object" && value !== null && #state in value ? value.#state : undefined;
    defineBodyReaders(Request, (/** @type {Request} */ request) => request.#state);
  }
}

defineInterface(Request);
showAs(Request, (request) => {
  const names = Object.keys(Request.prototype);
  return pick(request, names.slice(0, names.indexOf("body")));
});
