// `util.MIMEType` and `util.MIMEParams`.

import { coded } from "../errors.js";

const NOT_TOKEN = /[^!#$%&'*+\-.^_`|~A-Za-z\d]/;
const NOT_VALUE = /[^\t -~\x80-\xff]/;
const PARAMETER = /[\t\n\r ]*([^;=]*)(?:=(?:"((?:\\.?|[^\\"])*)"?[^;]*|([^;]*)))?(?:;|$)/gs;

/** @param {string} text */
const lowerCase = (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** @param {string} text */
const trimEnd = (text) => text.replace(/(?<![\t\n\r ])[\t\n\r ]+$/, "");

/** @param {string} part @param {string} whole @param {number} at */
function badSyntax(part, whole, at) {
  return coded(
    TypeError,
    "ERR_INVALID_MIME_SYNTAX",
    `The MIME syntax for a ${part} in "${whole}" is invalid${at < 0 ? "" : ` at ${at}`}`,
  );
}

/** @param {string} text @param {string} part @param {string} [whole] */
function token(text, part, whole = text) {
  if (text === "" || NOT_TOKEN.test(text)) throw badSyntax(part, whole, text.search(NOT_TOKEN));
  return text;
}

export class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  delete(name) {
    this.#values.delete(name);
  }

  /** @param {string} name */
  get(name) {
    return this.#values.get(name) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(name);
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    const [key, text] = [token(`${name}`, "parameter name"), `${value}`];
    if (NOT_VALUE.test(text)) throw badSyntax("parameter value", text, text.search(NOT_VALUE));
    this.#values.set(key, text);
  }

  *entries() {
    yield* this.#values.entries();
  }

  *keys() {
    yield* this.#values.keys();
  }

  *values() {
    yield* this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    const quoted = (/** @type {string} */ value) =>
      value === "" || NOT_TOKEN.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value;
    return [...this.#values].map(([name, value]) => `${name}=${quoted(value)}`).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

export class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {unknown} input */
  constructor(input) {
    const text = `${input}`;
    const [, type, subtype, parameters] = /^[\t\n\r ]*([^/]*)(?:\/([^;]*);?(.*))?$/s.exec(text) ?? [];
    this.#type = lowerCase(token(type, "type", text));
    if (subtype === undefined) throw badSyntax("type", text, -1);
    this.#subtype = lowerCase(token(trimEnd(subtype), "subtype", text));
    for (const [, key, quoted, bare = ""] of trimEnd(parameters).matchAll(PARAMETER)) {
      const name = lowerCase(key);
      const value = quoted?.replace(/\\(.)/gs, "$1") ?? trimEnd(bare);
      const usable = name !== "" && !NOT_TOKEN.test(name) && !NOT_VALUE.test(value) && (value !== "" || quoted === "");
      if (usable && !this.#params.has(name)) this.#params.set(name, value);
    }
  }

  get type() {
    return this.#type;
  }

  set type(value) {
    this.#type = lowerCase(token(`${value}`, "type"));
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(value) {
    this.#subtype = lowerCase(token(`${value}`, "subtype"));
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    const parameters = this.#params.toString();
    return parameters ? `${this.essence};${parameters}` : this.essence;
  }

  toJSON() {
    return this.toString();
  }
}
