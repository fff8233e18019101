// `URL`. The host parses; this holds the parts.

import { call } from "../../core/host.js";
import { defineInterface, pick } from "../../web/idl.js";
import { missingArgs } from "../errors.js";
import { inspect, inspectSymbol } from "../inspect/inspect.js";
import { attach, URLSearchParams } from "./search-params.js";

/** In the order that the host sends them. */
const PARTS = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
];
const SEARCH = PARTS.indexOf("search");
const HOSTNAME = PARTS.indexOf("hostname");
const SPECIAL_SCHEME = /^(?:https?|wss?|ftp|file):/;

/** @param {unknown[]} args a URL, and perhaps its base @returns {[string, string | undefined]} */
function textsOf(args) {
  if (args.length === 0) throw missingArgs("url");
  return [`${args[0]}`, args[1] === undefined ? undefined : `${args[1]}`];
}

/** @param {string} input @param {string} [base] */
export function invalidUrl(input, base) {
  return Object.assign(
    new TypeError("Invalid URL"),
    { code: "ERR_INVALID_URL", input },
    base === undefined ? {} : { base },
  );
}

/** The host's parser is newer than Node's, and lets a label pass that is not valid Punycode. @param {string[]} parts */
function hasValidHost(parts) {
  const hostname = parts[HOSTNAME];
  if (!hostname.includes("xn--") || !SPECIAL_SCHEME.test(parts[0])) return true;
  return hostname
    .split(".")
    .every((label) => !label.startsWith("xn--") || ![label, ""].includes(domainToUnicode(label)));
}

/** @param {string} input @param {string} [base] @returns {string[] | null} */
function tryToParse(input, base) {
  const parts = call("url.parse", input, base);
  if (parts === null || !hasValidHost(parts)) return null;
  return base !== undefined && /xn--/i.test(base) && !tryToParse(base) ? null : parts;
}

/** @param {string} input @param {string} [base] @returns {string[]} */
function parse(input, base) {
  const parts = tryToParse(input, base);
  if (parts === null) throw invalidUrl(input, base);
  return parts;
}

class WebUrl {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;
  /**
   * Whether the parameters have changed since the parts were made. Adding many then costs one
   * serialisation.
   */
  #stale = false;

  /** @param {unknown[]} args */
  constructor(...args) {
    this.#parts = parse(...textsOf(args));
  }

  #current() {
    if (this.#stale) {
      const query = URLSearchParams.prototype.toString.call(this.#params);
      this.#parts = call("url.set", this.#parts[0], "search", query) ?? this.#parts;
      this.#stale = false;
    }
    return this.#parts;
  }

  #reloadParams() {
    if (!this.#params) return;
    attach(this.#params, this.#parts[SEARCH], () => {
      this.#stale = true;
    });
  }

  /** @param {string} part @param {string} value */
  #set(part, value) {
    const [href] = this.#current();
    this.#parts =
      part === "href" ? parse(value) : (call("url.set", href, part, value) ?? this.#parts);
    if (part === "href" || part === "search") this.#reloadParams();
  }

  toString() {
    return this.#current()[0];
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#reloadParams();
    }
    return this.#params;
  }

  toJSON() {
    return this.#current()[0];
  }

  /** @param {number} depth @param {object} options */
  [inspectSymbol](depth, options) {
    if (depth < 0) return this;
    return `${this.constructor.name} ${inspect(pick(this, PARTS.toSpliced(SEARCH + 1, 0, "searchParams")), options)}`;
  }

  /** @param {unknown[]} args */
  static canParse(...args) {
    return tryToParse(...textsOf(args)) !== null;
  }

  /** @param {unknown[]} args */
  static parse(...args) {
    const texts = textsOf(args);
    return WebUrl.canParse(...texts) ? new WebUrl(...texts) : null;
  }

  static {
    for (const [index, part] of PARTS.entries()) {
      /** @type {ThisType<WebUrl>} */
      const named = {
        get [part]() {
          return this.#current()[index];
        },
        /** @param {unknown} value */
        set [part](value) {
          this.#set(part, `${value}`);
        },
      };
      const { get, set } = Object.getOwnPropertyDescriptor(named, part) ?? {};
      Object.defineProperty(WebUrl.prototype, part, {
        get,
        set: part === "origin" ? undefined : set,
        configurable: true,
      });
    }
  }
}
defineInterface(
  Object.defineProperties(WebUrl, {
    name: { value: "URL" },
    length: { value: 1 },
    canParse: { enumerable: true },
    parse: { enumerable: true },
  }),
);

/** @type {typeof import("node:url").URL} */
export const URL = /** @type {any} */ (WebUrl);

/**
 * Node takes anything with these properties for a `URL`, so that other implementations work too.
 * @param {any} value
 */
export const isUrl = (value) =>
  Boolean(value?.href && value.protocol && value.auth === undefined && value.path === undefined);

/** @param {unknown} domain */
export const domainToAscii = (domain) => call("url.domain", `${domain}`, false);

/** @param {unknown} domain */
export const domainToUnicode = (domain) => call("url.domain", `${domain}`, true);
