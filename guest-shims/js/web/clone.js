// structuredClone, with the rules of V8's serializer.

import { native } from "../core/native.js";
import { unsupported } from "../core/unsupported.js";
import { missingArgs } from "../internal/errors.js";
import { Blob, File, isBlob } from "./blob.js";
import { DOMException } from "./dom-exception.js";
import { ReadableStream, TransformStream, WritableStream } from "./streams.js";

/** A method by which a built-in object, such as a key, gives a copy of itself. */
export const cloneSelf = Symbol("cloneSelf");

/**
 * A method by which a built-in object moves into a new one. Such an object can be transferred, and
 * not copied.
 */
export const transferSelf = Symbol("transferSelf");

/** @type {WeakSet<object>} */
const marked = new WeakSet();

/** @param {any} value */
export function markAsUncloneable(value) {
  if (Object(value) === value) marked.add(value);
}

/** @type {Record<string, any>} */
const ERRORS = {
  __proto__: null,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
};
/** @type {Record<string, any>} */
const WRAPPERS = { __proto__: null, Boolean, Number, String, BigInt };
/** @type {Record<string, any>} */
const VIEWS = Object.fromEntries(
  Object.getOwnPropertyNames(globalThis)
    .filter((name) => /^(Big)?(Int|Uint|Float)\d+(Clamped)?Array$/.test(name))
    .map((name) => [name, Reflect.get(globalThis, name)]),
);

/** @param {any} value */
const isStream = (value) =>
  [ReadableStream, WritableStream, TransformStream].some((Class) => value instanceof Class);

/** @param {any} value */
function refusal(value) {
  const shown =
    typeof value === "object" ? `#<${value.constructor?.name ?? "Object"}>` : String(value);
  return new DOMException(`${shown} could not be cloned.`, "DataCloneError");
}

/** @param {object} target @param {string} key @param {unknown} value @param {boolean} enumerable */
function define(target, key, value, enumerable) {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/**
 * The copy of an object, without its members.
 * @param {any} value
 * @param {string} kind the engine's class
 * @param {(member: unknown) => any} copy
 * @returns {any}
 */
function shellOf(value, kind, copy) {
  if (kind in WRAPPERS) return Object(WRAPPERS[kind].prototype.valueOf.call(value));
  if (Object.hasOwn(VIEWS, kind))
    return new VIEWS[kind](copy(value.buffer), value.byteOffset, value.length);
  switch (kind) {
    case "Object":
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
      return new Map();
    case "Set":
      return new Set();
    case "Date":
      return new Date(Date.prototype.getTime.call(value));
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "DataView":
      return new DataView(copy(value.buffer), value.byteOffset, value.byteLength);
    case "SharedArrayBuffer":
      return value;
    case "ArrayBuffer": {
      if (value.detached)
        throw new DOMException(
          "An ArrayBuffer is detached and could not be cloned.",
          "DataCloneError",
        );
      const buffer = new ArrayBuffer(
        value.byteLength,
        value.resizable ? { maxByteLength: value.maxByteLength } : {},
      );
      new Uint8Array(buffer).set(new Uint8Array(value));
      return buffer;
    }
    case "Error": {
      const error = new (ERRORS[value.name] ?? Error)();
      define(error, "stack", typeof value.stack === "string" ? value.stack : undefined, false);
      if (Object.hasOwn(value, "message")) define(error, "message", `${value.message}`, false);
      return error;
    }
    default:
      throw refusal(value);
  }
}

const unsupportedType = () =>
  new DOMException("Cannot clone object of unsupported type.", "DataCloneError");

/** The interfaces that Node refuses. It copies the rest as plain objects. */
const UNCLONEABLE = ["URL", "URLSearchParams", "Headers", "Request", "Response", "FormData"];

/** @param {any} value @returns {object | undefined} a copy, if the object is of a web interface that has one */
function copyOfInterface(value) {
  if (value instanceof File) return new File([value], value.name, value);
  if (isBlob(value)) return new Blob([value], { type: value.type });
  if (value instanceof DOMException) {
    return Object.assign(new DOMException(value.message, value.name), {
      stack: Reflect.get(value, "stack"),
    });
  }
  if (UNCLONEABLE.includes(value[Symbol.toStringTag])) throw unsupportedType();
  return value[cloneSelf]?.();
}

/**
 * @param {any} value
 * @param {Map<unknown, unknown>} copies
 * @returns {any}
 */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(value);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);

  const copy = (/** @type {unknown} */ member) => clone(member, copies);
  const kind = native.classOf(value);
  if (kind === "Object" && marked.has(value)) throw unsupportedType();
  if (kind === "Proxy" && value === process.env) return { ...value };
  if (kind === "Object" && Object.getPrototypeOf(value) !== Object.prototype) {
    if (transferSelf in value || isStream(value)) {
      const problem =
        "Object that needs transfer was found in message but not listed in transferList";
      throw new DOMException(problem, "DataCloneError");
    }
    const own = copyOfInterface(value);
    if (own) return copies.set(value, own).get(value);
  }

  const shell = shellOf(value, kind, copy);
  copies.set(value, shell);
  if (kind === "Object" || kind === "Array") {
    for (const key of Object.keys(value)) {
      if (!Object.hasOwn(value, key)) continue;
      if (key in shell) define(shell, key, copy(value[key]), true);
      else shell[key] = copy(value[key]);
    }
  } else if (kind === "Map") {
    for (const [key, member] of [...Map.prototype.entries.call(value)])
      shell.set(copy(key), copy(member));
  } else if (kind === "Set") {
    for (const member of [...Set.prototype.values.call(value)]) shell.add(copy(member));
  } else if (kind === "Error" && Object.hasOwn(value, "cause")) {
    define(shell, "cause", copy(value.cause), false);
  }
  return shell;
}

/**
 * @param {unknown} value
 * @param {any[]} transfer
 * @returns {[copy: any, moved: any[]]} the copy, and what the listed objects have become
 */
export function cloneWithTransfer(value, transfer) {
  for (const [index, item] of transfer.entries()) {
    if (isStream(item)) throw unsupported("Transferring a stream");
    const isBuffer = native.classOf(item) === "ArrayBuffer";
    if (!isBuffer && !item?.[transferSelf]) {
      throw new DOMException("Found invalid value in transferList.", "DataCloneError");
    }
    if (transfer.indexOf(item) < index) {
      const what = isBuffer ? "ArrayBuffer" : item.constructor.name;
      throw new DOMException(`Transfer list contains duplicate ${what}`, "DataCloneError");
    }
  }
  const copies = new Map(
    transfer.filter((item) => item[transferSelf]).map((item) => [item, item[transferSelf]()]),
  );
  const moved = [...copies.values()];
  const copy = clone(value, copies);
  // Only now, so that a value that cannot be cloned costs the script no buffer.
  for (const item of transfer) if (!item[transferSelf] && !item.detached) item.transfer(0);
  return [copy, moved];
}

/** @param {[value: unknown, options?: { transfer?: Iterable<unknown> }]} args */
export function structuredClone(...args) {
  if (args.length < 1) throw missingArgs("The value argument must be specified");
  const [value, options] = args;
  if (options != null && typeof options !== "object") {
    const message =
      "Failed to execute 'structuredClone': Options cannot be converted to a dictionary";
    throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
  }
  return cloneWithTransfer(value, [...(options?.transfer ?? [])])[0];
}
