// FormData.

import { inspect } from "../internal/inspect/inspect.js";
import { File, isBlob } from "./blob.js";
import {
  defineInterface,
  definePairIteration,
  requireArguments,
  showAs,
  toUsvString,
} from "./idl.js";

/** @typedef {[name: string, value: string | File]} Entry */

/**
 * Whether this is a blob, ours or a package's own.
 * @param {any} value
 */
export function isBlobLike(value) {
  return (
    isBlob(value) ||
    (typeof value?.stream === "function" && /^(Blob|File)$/.test(value[Symbol.toStringTag]))
  );
}

/**
 * A package's blob cannot be read at once, so it is kept behind a file's face until the form is
 * sent.
 * @param {any} blob
 * @param {string} name
 * @returns {any}
 */
function foreignFile(blob, name) {
  const { size, type, lastModified = Date.now() } = blob;
  const face = { [Symbol.toStringTag]: "File", name, size, type, lastModified };
  const methods = ["stream", "arrayBuffer", "slice", "text"].map((method) => [
    method,
    blob[method]?.bind(blob),
  ]);
  return Object.assign(face, Object.fromEntries(methods));
}

/**
 * @param {string} method
 * @param {any[]} args
 * @returns {Entry}
 */
function toEntry(method, args) {
  requireArguments(args.length, 2, `FormData.${method}`);
  const [name, value, filename] = args;
  if (!isBlobLike(value)) {
    if (args.length < 3) return [toUsvString(name), toUsvString(value)];
    const shown = typeof value === "string" ? `"${value}"` : inspect(value);
    throw new TypeError(
      `FormData.${method}: Expected value ("${shown}") to be an instance of Blob.`,
    );
  }
  const isFile = value[Symbol.toStringTag] === "File";
  if (isFile && filename === undefined) return [toUsvString(name), value];
  const called = filename === undefined ? "blob" : toUsvString(filename);
  const options = { type: value.type, lastModified: value.lastModified };
  return [
    toUsvString(name),
    isBlob(value) ? new File([value], called, options) : foreignFile(value, called),
  ];
}

export class FormData {
  /** @type {Entry[]} */
  #entries = [];

  /** @param {undefined} [form] */
  constructor(form = undefined) {
    if (form !== undefined)
      throw new TypeError("FormData constructor: Argument 1 could not be converted to: undefined.");
  }

  /** @param {[name: string, value: unknown, filename?: string]} args */
  append(...args) {
    this.#entries.push(toEntry("append", args));
  }

  /** @param {[name: string]} args */
  delete(...args) {
    const name = nameIn("delete", args);
    this.#entries = this.#entries.filter((entry) => entry[0] !== name);
  }

  /** @param {[name: string]} args */
  get(...args) {
    const name = nameIn("get", args);
    return this.#entries.find((entry) => entry[0] === name)?.[1] ?? null;
  }

  /** @param {[name: string]} args */
  getAll(...args) {
    const name = nameIn("getAll", args);
    return this.#entries.filter((entry) => entry[0] === name).map((entry) => entry[1]);
  }

  /** @param {[name: string]} args */
  has(...args) {
    const name = nameIn("has", args);
    return this.#entries.some((entry) => entry[0] === name);
  }

  /** @param {[name: string, value: unknown, filename?: string]} args */
  set(...args) {
    const added = toEntry("set", args);
    const first = this.#entries.findIndex((entry) => entry[0] === added[0]);
    this.#entries = this.#entries.filter((entry) => entry[0] !== added[0]);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, added);
  }

  static {
    definePairIteration(FormData, (/** @type {FormData} */ form) => form.#entries);
  }
}

/** @param {string} method @param {unknown[]} args */
function nameIn(method, args) {
  requireArguments(args.length, 1, `FormData.${method}`);
  return toUsvString(args[0]);
}

defineInterface(FormData);
showAs(FormData, (form) => {
  const fields = [...form.keys()].map((name) => [name, form.getAll(name)]);
  return Object.fromEntries(
    fields.map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
  );
});
