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
  if (typeof input !== "string" && typeof input !== "object")
    throw refusal("ERR_INVALID_ARG_TYPE", subject);
}

/** @param {any} dictionary which may be a `URL` */
function membersOf(dictionary) {
  const members = [...PARTS, "baseURL", "ignoreCase"].map((name) => [name, dictionary[name]]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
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
    // Getters run here, so that what they throw is not taken for a bad pattern.
    const args = [input ?? {}, second, third].map((arg) =>
      Object(arg) === arg ? membersOf(arg) : (arg ?? undefined),
    );
    try {
      this.#pattern = Reflect.construct(Polyfill, args);
    } catch {
      throw refusal("ERR_INVALID_URL_PATTERN", "Failed to construct URLPattern");
    }
  }

  /** @param {any} [input] @param {string} [base] */
  test(input = {}, base = undefined) {
    URLPattern.#check(this);
    return this.#match(input, base) !== null;
  }

  /** @param {any} [input] @param {string} [base] */
  exec(input = {}, base = undefined) {
    URLPattern.#check(this);
    const found = this.#match(input, base);
    return found && Object.assign(Object.create(null), found);
  }

  /** @param {any} self */
  static #check(self) {
    if (Object(self) !== self || !(#pattern in self)) throw new TypeError("Illegal invocation");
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
        URLPattern.#check(this);
        return this.#pattern[part];
      }
      Object.defineProperty(URLPattern.prototype, part, { get, configurable: true });
    }
  }
}
defineInterface(URLPattern);
Reflect.deleteProperty(URLPattern.prototype, Symbol.toStringTag);
