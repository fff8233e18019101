// `URLPattern`, over the reference polyfill, with Node's errors and results.

import { URLPattern as Polyfill } from "urlpattern-polyfill/urlpattern";
import { defineInterface } from "../../web/idl.js";

const PARTS = /** @type {const} */ ([
  "protocol",
  "username",
  "password",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
]);

/** @type {(code: string, message: string) => Error} */
const refusal = (code, message) => Object.assign(new TypeError(message), { code });

/** @param {unknown} input @param {string} subject */
function checkInput(input, subject) {
  if (typeof input !== "string" && typeof input !== "object") throw refusal("ERR_INVALID_ARG_TYPE", subject);
}

export class URLPattern {
  #pattern;

  /** @param {any} [input] @param {any[]} rest a base URL, options, or both */
  constructor(input = {}, ...rest) {
    checkInput(input, "Input must be an object or a string");
    const [second, third] = rest;
    if (second !== undefined) checkInput(second, "second argument must be a string or object");
    if (third !== undefined && typeof third !== "object") {
      throw refusal("ERR_INVALID_ARG_TYPE", "options must be an object");
    }
    try {
      this.#pattern = Reflect.construct(Polyfill, [input ?? {}, second ?? undefined, third ?? undefined]);
    } catch (error) {
      throw error instanceof TypeError ? refusal("ERR_INVALID_URL_PATTERN", "Failed to construct URLPattern") : error;
    }
  }

  /** @param {any} [input] @param {string} [base] */
  test(input = {}, base = undefined) {
    if (!(#pattern in this)) throw new TypeError("Illegal invocation");
    return this.#match(input, base) !== null;
  }

  /** @param {any} [input] @param {string} [base] */
  exec(input = {}, base = undefined) {
    if (!(#pattern in this)) throw new TypeError("Illegal invocation");
    const found = this.#match(input, base);
    return found && Object.assign(Object.create(null), found);
  }

  /** @param {any} input @param {unknown} base */
  #match(input, base) {
    checkInput(input, "URLPattern input needs to be a string or an object");
    if (base !== undefined && typeof base !== "string")
      throw refusal("ERR_INVALID_ARG_TYPE", "baseURL must be a string");
    return this.#pattern.exec(input ?? {}, base) ?? null;
  }

  static {
    for (const part of [...PARTS, "hasRegExpGroups"]) {
      /** @this {URLPattern} */
      function get() {
        if (!(#pattern in this)) throw new TypeError("Illegal invocation");
        return this.#pattern[part];
      }
      Object.defineProperty(URLPattern.prototype, part, { get, configurable: true });
    }
  }
}
defineInterface(URLPattern);
Reflect.deleteProperty(URLPattern.prototype, Symbol.toStringTag);
