// Headers.

import {
  defineInterface,
  definePairIteration,
  requireArguments,
  showAs,
  toByteString,
} from "../../web/idl.js";
import { TOKEN } from "../syntax.js";

/** @typedef {import("../exchange.js").Fields} Fields */

/** The fields behind a `Headers`, by lower-case name. Names and values are already valid. */
export class HeaderList {
  /** @type {Map<string, [name: string, value: string]>} */
  #fields = new Map();
  /** @type {Fields | undefined} */
  #sorted;
  /**
   * `Set-Cookie` values, which cannot be split again once they are joined.
   * @type {string[]}
   */
  cookies = [];
  immutable = false;

  /** @param {Fields} [fields] */
  constructor(fields = []) {
    for (const [name, value] of fields) this.append(name, value);
  }

  /** @param {string} key */
  get(key) {
    return this.#fields.get(key)?.[1] ?? null;
  }

  /** @param {string} key */
  has(key) {
    return this.#fields.has(key);
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    const key = name.toLowerCase();
    const known = this.#fields.get(key);
    this.#fields.set(
      key,
      known ? [known[0], `${known[1]}${key === "cookie" ? "; " : ", "}${value}`] : [name, value],
    );
    if (key === "set-cookie") this.cookies.push(value);
    this.#sorted = undefined;
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const key = name.toLowerCase();
    this.#fields.set(key, [name, value]);
    if (key === "set-cookie") this.cookies = [value];
    this.#sorted = undefined;
  }

  /** @param {string} key @param {string} value */
  setDefault(key, value) {
    if (!this.#fields.has(key)) this.set(key, value);
  }

  /** @param {string} key */
  delete(key) {
    this.#fields.delete(key);
    if (key === "set-cookie") this.cookies = [];
    this.#sorted = undefined;
  }

  /** @returns {Fields} as they were added and spelt */
  fields() {
    return [...this.#fields.values()];
  }

  /** @returns {Fields} as a script iterates over them */
  sorted() {
    this.#sorted ??= [...this.#fields.keys()].sort().flatMap((key) => {
      const values = key === "set-cookie" ? this.cookies : [/** @type {string} */ (this.get(key))];
      return values.map((value) => /** @type {[string, string]} */ ([key, value]));
    });
    return this.#sorted;
  }

  copy() {
    const copy = new HeaderList();
    copy.#fields = new Map(this.#fields);
    copy.cookies = [...this.cookies];
    return copy;
  }
}

/** @param {unknown} given @param {string} method */
function toName(given, method) {
  const name = toByteString(given);
  if (!TOKEN.test(name))
    throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  return name;
}

/** @param {unknown} given @param {string} method */
function toValue(given, method) {
  const value = toByteString(given).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
  if (/[\0\n\r]/.test(value))
    throw new TypeError(`Headers.${method}: "${value}" is an invalid header value.`);
  return value;
}

/** @param {unknown[]} args @param {string} method */
function keyIn(args, method) {
  requireArguments(args.length, 1, `Headers.${method}`);
  return toName(args[0], method).toLowerCase();
}

/**
 * A fresh list from anything that `new Headers` takes.
 * @param {any} init
 * @returns {HeaderList}
 */
export function toHeaderList(init) {
  const list = new HeaderList();
  if (init === undefined) return list;
  if (Object(init) !== init) {
    const forms = "sequence<sequence<ByteString>>, record<ByteString, ByteString>";
    throw new TypeError(
      `Headers constructor: Argument 1 could not be converted to one of: ${forms}.`,
    );
  }
  const own = listOf(init);
  if (own && init[Symbol.iterator] === Reflect.get(Headers.prototype, Symbol.iterator))
    return own.copy();
  for (const entry of init[Symbol.iterator] ? init : Object.entries(init)) {
    if (Object(entry) !== entry)
      throw new TypeError("Headers constructor: each entry must be a name/value pair.");
    const pair = [...entry];
    if (pair.length !== 2) {
      throw new TypeError(
        `Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`,
      );
    }
    list.append(toName(pair[0], "append"), toValue(pair[1], "append"));
  }
  return list;
}

/** @type {(value: object) => HeaderList | undefined} */
let listOf;

/**
 * A `Headers` that shows and changes this very list.
 * @type {(list: HeaderList) => Headers}
 */
export let headersOver;

export class Headers {
  #list;

  /** @param {unknown} [init] */
  constructor(init = undefined) {
    this.#list = toHeaderList(init);
  }

  /** @param {[name: string, value: string]} args */
  append(...args) {
    requireArguments(args.length, 2, "Headers.append");
    this.#changeable().append(toName(args[0], "append"), toValue(args[1], "append"));
  }

  /** @param {[name: string]} args */
  delete(...args) {
    this.#changeable().delete(keyIn(args, "delete"));
  }

  /** @param {[name: string]} args */
  get(...args) {
    return this.#list.get(keyIn(args, "get"));
  }

  /** @param {[name: string]} args */
  has(...args) {
    return this.#list.has(keyIn(args, "has"));
  }

  /** @param {[name: string, value: string]} args */
  set(...args) {
    requireArguments(args.length, 2, "Headers.set");
    this.#changeable().set(toName(args[0], "set"), toValue(args[1], "set"));
  }

  getSetCookie() {
    return [...this.#list.cookies];
  }

  #changeable() {
    if (this.#list.immutable) throw new TypeError("immutable");
    return this.#list;
  }

  static {
    listOf = (value) => (#list in value ? value.#list : undefined);
    headersOver = (list) => {
      const headers = new Headers();
      headers.#list = list;
      return headers;
    };
    definePairIteration(Headers, (/** @type {Headers} */ headers) => headers.#list.sorted());
    showAs(Headers, (/** @type {Headers} */ headers) => Object.fromEntries(headers.#list.fields()));
  }
}

defineInterface(Headers);
