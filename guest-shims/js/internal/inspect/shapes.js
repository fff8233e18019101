// Decides what kind of thing an object is shown as.

import { native } from "../../core/native.js";
import { isEnumerable, namedKeys, ownKeys } from "../own-keys.js";
import { isAsyncFunction, isGeneratorFunction, isTypedArray } from "../types.js";
import * as entries from "./entries.js";
import { isError, readSafely, showError } from "./error.js";
import { inspect, plain } from "./inspect.js";
import { showPrimitive } from "./primitives.js";

/** @import { Context } from "./inspect.js" */

/**
 * An object is shown as `base open entries, keys close`.
 * @typedef {object} Shape
 * @property {string} base
 * @property {string} open
 * @property {string} close
 * @property {(string | symbol)[]} [keys]
 * @property {import("./entries.js").Entries} [entries]
 * @property {string[]} [slots] shown in brackets, before the keys
 * @property {string} [bare] the whole text, if there turn out to be no entries and no keys
 * @property {boolean} [isList]
 */

/** @typedef {{ className: string | null, tag: string }} Naming */

/** @type {Record<string, Function>} */
const BOXES = { Number, String, Boolean, BigInt, Symbol };

/** @param {unknown} value @param {Function} Class */
function isInstance(value, Class) {
  try {
    return value instanceof Class;
  } catch {
    return false;
  }
}

/**
 * The nearest named constructor on the prototype chain, or null for an object with no prototype.
 * @param {Context} context @param {object} value @param {number} level
 * @returns {string | null}
 */
function classNameOf(context, value, level) {
  for (let holder = value; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const Class = Object.getOwnPropertyDescriptor(holder, "constructor")?.value;
    if (typeof Class === "function" && Class.name !== "" && isInstance(value, Class))
      return String(Class.name);
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) return null;
  if (level > context.limit) return `${native.classOf(value)} <Complex prototype>`;
  const inherited = classNameOf(context, prototype, level + 1);
  return `${native.classOf(value)} <${inherited ?? inspect(prototype, { ...context, customInspect: false, depth: -1 })}>`;
}

/** @param {Context} context @param {any} value @param {number} level @returns {Naming} */
export function namingOf(context, value, level) {
  const className = classNameOf(context, value, level);
  const tag = readSafely(value, Symbol.toStringTag);
  if (typeof tag !== "string") return { className, tag: "" };
  const listed = (context.showHidden ? Object.hasOwn : isEnumerable)(value, Symbol.toStringTag);
  return { className, tag: listed ? "" : tag };
}

/** Whether `word` is in the name, and ends where the name does or a capital follows. @param {string} name @param {string} word */
function hasWord(name, word) {
  const at = name.indexOf(word);
  const next = name.charAt(at + word.length);
  return at >= 0 && (next === "" || next !== next.toLowerCase());
}

/** @param {Naming} naming @param {string} fallback the name to use when there is no prototype @param {string} [size] */
export function labelOf({ className, tag }, fallback, size = "") {
  const name = className === null ? `[${fallback}${size}: null prototype]` : className + size;
  const isImplied = className === null ? tag === fallback : hasWord(className, tag);
  return tag === "" || isImplied ? name : `${name} [${tag}]`;
}

/** @param {Function} value @param {Naming} naming */
function showFunction(value, { className, tag }) {
  const tagged = tag !== "" && tag !== className ? ` [${tag}]` : "";
  if (/^class(?:[\s{]|\/[/*])(?!\s*\()/.test(Function.prototype.toString.call(value))) {
    const name = (Object.hasOwn(value, "name") && value.name) || "(anonymous)";
    const kind = className === "Function" || className === null ? "" : ` [${className}]`;
    const parent = className === null ? "[null prototype]" : Object.getPrototypeOf(value).name;
    return `[class ${name}${kind}${tagged}${parent ? ` extends ${parent}` : ""}]`;
  }
  const kind = `${isAsyncFunction(value) ? "Async" : ""}${isGeneratorFunction(value) ? "Generator" : ""}Function`;
  const name =
    value.name === ""
      ? " (anonymous)"
      : `: ${typeof value.name === "string" ? value.name : inspect(value.name)}`;
  if (className === null) return `[${kind} (null prototype)${name}]${tagged}`;
  return `[${kind}${name}]${className === kind ? "" : ` ${className}`}${tagged}`;
}

/** @param {Context} context @param {unknown} primitive @param {string} kind @param {Naming} naming */
function showBox(context, primitive, kind, { className, tag }) {
  const subclass = className === kind ? "" : ` (${className ?? "null prototype"})`;
  return `[${kind}${subclass}: ${showPrimitive(context, primitive, plain)}]${tag && tag !== className ? ` [${tag}]` : ""}`;
}

/**
 * Something that is shown as a piece of text, with braces only if it has properties.
 * @param {Context} context @param {string} base @param {(string | symbol)[]} keys @param {string} [style]
 * @returns {Shape}
 */
const atom = (context, base, keys, style) => ({
  base,
  open: "{",
  close: "}",
  keys,
  bare: style ? context.stylize(base, style) : base,
});

/**
 * @param {string} label @param {(string | symbol)[]} keys @param {import("./entries.js").Entries} [entries]
 * @returns {Shape}
 */
const braced = (label, keys, entries) => ({
  base: "",
  open: label ? `${label} {` : "{",
  close: "}",
  keys,
  entries,
});

/**
 * @param {string} label @param {(string | symbol)[]} keys @param {import("./entries.js").Entries} [entries]
 * @returns {Shape}
 */
const list = (label, keys, entries) => ({
  base: "",
  open: label ? `${label} [` : "[",
  close: "]",
  keys,
  entries,
  isList: true,
});

/**
 * Arrays, typed arrays, maps, sets and their iterators.
 * @param {Context} context @param {any} value @param {string} kind @param {Naming} naming
 * @returns {Shape | undefined}
 */
function iterableShape(context, value, kind, naming) {
  const { showHidden } = context;
  if (Array.isArray(value)) {
    const label =
      naming.className === "Array" && naming.tag === ""
        ? ""
        : labelOf(naming, "Array", `(${value.length})`);
    return list(
      label,
      namedKeys(value, showHidden),
      value.length > 0 ? entries.arrayEntries : undefined,
    );
  }
  if (isTypedArray(value)) {
    const length = entries.lengthOf(value);
    const contents = length > 0 ? entries.typedArrayEntries : undefined;
    const slots = showHidden
      ? ["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset", "buffer"]
      : undefined;
    return {
      ...list(labelOf(naming, kind, `(${length})`), namedKeys(value, showHidden), contents),
      slots,
    };
  }
  if (kind === "Map" || kind === "Set") {
    const size = Reflect.get(kind === "Map" ? Map.prototype : Set.prototype, "size", value);
    const contents = kind === "Map" ? entries.mapEntries : entries.setEntries;
    return braced(
      labelOf(naming, kind, `(${size})`),
      ownKeys(value, showHidden),
      size > 0 ? contents : undefined,
    );
  }
  if (kind === "Map Iterator" || kind === "Set Iterator") {
    const name = native.previewEntries(value)[1] ? kind.replace("Iterator", "Entries") : kind;
    const label =
      naming.tag === kind || naming.tag === "" ? `[${name}]` : `[${naming.tag}] [${name}]`;
    return braced(label, ownKeys(value, showHidden), entries.iteratorEntries);
  }
  return undefined;
}

/** @param {Context} context @param {any} value @param {Naming} naming @returns {Shape} */
export function shapeOf(context, value, naming) {
  const kind = native.classOf(value);
  const { className, tag } = naming;
  if (kind !== "Object" && (className === null || Symbol.iterator in value)) {
    const shape = iterableShape(context, value, kind, naming);
    if (shape) return shape;
  }
  if (kind === "Module")
    return braced(
      labelOf(naming, kind),
      context.showHidden ? [Symbol.toStringTag] : [],
      entries.moduleEntries,
    );

  const keys = ownKeys(value, context.showHidden);
  if (typeof value === "function")
    return atom(context, showFunction(value, naming), keys, "special");
  if (className === "Object") {
    if (kind === "Arguments") return braced("[Arguments]", keys);
    return braced(tag === "" ? "" : labelOf(naming, "Object"), keys);
  }
  if (isError(value)) {
    const label = labelOf(naming, className === null ? "" : "Error");
    return atom(context, showError(context, value, className, label, keys), keys);
  }
  const label = labelOf(naming, kind);
  const prefix = label === kind ? "" : `${label} `;
  switch (kind) {
    case "RegExp":
      return atom(
        context,
        prefix + RegExp.prototype.toString.call(new RegExp(value)),
        keys,
        "regexp",
      );
    case "Date": {
      const date = new Date(Date.prototype.getTime.call(value));
      return atom(context, prefix + (date.toJSON() ?? "Invalid Date"), keys, "date");
    }
    case "ArrayBuffer":
    case "SharedArrayBuffer": {
      const contents = context.viewed === value ? undefined : entries.arrayBufferEntries;
      return { ...braced(label, keys, contents), slots: ["byteLength"] };
    }
    case "DataView":
      return { ...braced(label, keys), slots: ["byteLength", "byteOffset", "buffer"] };
    case "Promise":
      return braced(label, keys, entries.promiseEntries);
    case "WeakMap":
    case "WeakSet":
      return braced(label, keys, entries.weakEntries);
  }
  if (!Object.hasOwn(BOXES, kind)) return braced(label, keys);
  const primitive = BOXES[kind].prototype.valueOf.call(value);
  const rest = kind === "String" ? keys.slice(primitive.length) : keys;
  return atom(context, showBox(context, primitive, kind, naming), rest, kind.toLowerCase());
}
