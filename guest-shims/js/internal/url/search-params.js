// `URLSearchParams`.

import querystring from "../../node/querystring.js";
import {
  checkReceivers,
  defineInterface,
  definePairIteration,
  toUsvString,
} from "../../web/idl.js";
import { coded, invalidThis, missingArgs, validateFunction } from "../errors.js";
import { inspect, inspectSymbol } from "../inspect/inspect.js";
import { withoutColors } from "../inspect/styles.js";
import { ownKeys } from "../own-keys.js";

/** @typedef {[string, string]} Pair */

/** @param {string} text */
function decode(text) {
  const spaced = text.replaceAll("+", " ");
  return /%[\da-f]{2}/i.test(spaced) ? querystring.unescape(spaced) : spaced;
}

/** @type {Record<string, string>} Where form encoding differs from `encodeURIComponent`. */
const FORM_ESCAPES = { "%20": "+", "!": "%21", "'": "%27", "(": "%28", ")": "%29", "~": "%7E" };

/** @param {string} text */
const encode = (text) =>
  encodeURIComponent(text).replace(/%20|[!'()~]/g, (match) => FORM_ESCAPES[match]);

/** @param {string} query @returns {Pair[]} */
function parse(query) {
  const fields = (query[0] === "?" ? query.slice(1) : query).split("&").filter(Boolean);
  return fields.map((field) => {
    const at = field.indexOf("=");
    return at < 0 ? [decode(field), ""] : [decode(field.slice(0, at)), decode(field.slice(at + 1))];
  });
}

/** @param {any} pair @returns {Pair} */
function toPair(pair) {
  const items =
    Object(pair) === pair && typeof pair[Symbol.iterator] === "function" ? [...pair] : [];
  if (items.length === 2) return [toUsvString(items[0]), toUsvString(items[1])];
  throw coded(
    TypeError,
    "ERR_INVALID_TUPLE",
    "Each query pair must be an iterable [name, value] tuple",
  );
}

/** @param {any} init @returns {Pair[]} */
function pairsFrom(init) {
  if (init === undefined || init === null) return [];
  if (Object(init) !== init) return parse(toUsvString(init));
  const iterate = init[Symbol.iterator];
  if (typeof iterate === "function") return Array.from(init, toPair);
  if (iterate !== undefined && iterate !== null)
    throw coded(TypeError, "ERR_ARG_NOT_ITERABLE", "Query pairs must be iterable");
  return [...new Map(ownKeys(init).map((key) => toPair([key, init[key]])))];
}

/** @param {unknown[]} args a name, and perhaps a value @returns {(pair: Pair) => boolean} */
function matcher(args) {
  if (args.length === 0) throw missingArgs("name");
  const name = toUsvString(args[0]);
  const value = args[1] === undefined ? undefined : toUsvString(args[1]);
  return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
}

/** @param {unknown[]} args */
function newPair(args) {
  if (args.length < 2) throw missingArgs("name", "value");
  return toPair(args.slice(0, 2));
}

/**
 * Ties parameters to a URL's query.
 * @type {(params: URLSearchParams, query: string, onChange: () => void) => void}
 */
export let attach;

export class URLSearchParams {
  #pairs;
  /** @type {(() => void) | undefined} */
  #onChange;

  /** @param {unknown} [init] */
  constructor(init = undefined) {
    this.#pairs = pairsFrom(init);
  }

  /** @param {Pair[]} pairs */
  #update(pairs) {
    this.#pairs = pairs;
    this.#onChange?.();
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown[]} args */
  append(...args) {
    this.#pairs.push(newPair(args));
    this.#onChange?.();
  }

  /** @param {unknown[]} args */
  delete(...args) {
    const matches = matcher(args);
    this.#update(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {unknown[]} args */
  get(...args) {
    return this.#pairs.find(matcher(args.slice(0, 1)))?.[1] ?? null;
  }

  /** @param {unknown[]} args */
  getAll(...args) {
    return this.#pairs.filter(matcher(args.slice(0, 1))).map((pair) => pair[1]);
  }

  /** @param {unknown[]} args */
  has(...args) {
    return this.#pairs.some(matcher(args));
  }

  /** @param {unknown[]} args */
  set(...args) {
    const added = newPair(args);
    const first = this.#pairs.findIndex((pair) => pair[0] === added[0]);
    const others = this.#pairs.filter((pair) => pair[0] !== added[0]);
    others.splice(first < 0 ? others.length : first, 0, added);
    this.#update(others);
  }

  sort() {
    this.#update(this.#pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b))));
  }

  toString() {
    return this.#pairs.map((pair) => `${encode(pair[0])}=${encode(pair[1])}`).join("&");
  }

  /** @param {number} depth @param {any} options */
  [inspectSymbol](depth, options) {
    if (!(this instanceof URLSearchParams)) throw invalidThis("URLSearchParams");
    if (depth < 0) return options.stylize("[Object]", "special");
    const entries = this.#pairs.map((pair) =>
      pair.map((text) => inspect(text, options)).join(" => "),
    );
    const { name } = this.constructor;
    if (entries.length === 0) return `${name} {}`;
    const line = entries.join(", ");
    return withoutColors(line).length > options.breakLength
      ? `${name} {\n  ${entries.join(",\n  ")} }`
      : `${name} { ${line} }`;
  }

  static {
    attach = (params, query, onChange) => {
      params.#pairs = parse(query);
      params.#onChange = onChange;
    };
    definePairIteration(URLSearchParams, (params) => params.#pairs);
    /** @this {URLSearchParams} @param {Function} callback @param {unknown} [thisArg] */
    function forEach(callback, thisArg = undefined) {
      validateFunction(callback, "callback");
      for (let i = 0; i < this.#pairs.length; i++)
        callback.call(thisArg, this.#pairs[i][1], this.#pairs[i][0], this);
    }
    Object.assign(URLSearchParams.prototype, { forEach });
    checkReceivers(URLSearchParams.prototype, "URLSearchParams", (value) => #pairs in value);
    Reflect.set(
      URLSearchParams.prototype,
      Symbol.iterator,
      Reflect.get(URLSearchParams.prototype, "entries"),
    );
    defineInterface(URLSearchParams);
  }
}
