// Node's coded errors and argument validators, with Node's messages.

import { inspect } from "./inspect/inspect.js";

/** @typedef {Error & { code: string, [property: string]: any }} CodedError */

const TYPEOF_NAMES = [
  "string",
  "function",
  "number",
  "object",
  "Function",
  "Object",
  "boolean",
  "bigint",
  "symbol",
];

/** @this {CodedError} */
function toStringWithCode() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/**
 * An error as Node makes its own: `code` is a property, and shows in the stack's first line and in
 * `toString`.
 * @param {ErrorConstructor} Base
 * @param {string} code
 * @param {string} message
 * @param {object} [properties]
 * @returns {CodedError}
 */
export function coded(Base, code, message, properties) {
  const error = new Base(message);
  Object.defineProperty(error, "name", { value: `${error.name} [${code}]`, configurable: true });
  Error.captureStackTrace(error, coded);
  // The first line may be computed only when the stack is first read.
  void error.stack;
  Reflect.deleteProperty(error, "name");
  Object.defineProperty(error, "toString", {
    value: toStringWithCode,
    writable: true,
    configurable: true,
  });
  return Object.assign(error, { code }, properties);
}

/**
 * "a", "a or b", "a, b, or c".
 * @param {string[]} items
 * @param {string} [word]
 */
export function listOf(items, word = "or") {
  return items.length < 3
    ? items.join(` ${word} `)
    : `${items.slice(0, -1).join(", ")}, ${word} ${items.at(-1)}`;
}

/**
 * What follows "Received" in a type error.
 * @param {any} value
 * @returns {string}
 */
export function describeType(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name
      ? `an instance of ${value.constructor.name}`
      : inspect(value, { depth: -1 });
  }
  if (typeof value !== "string")
    return `type ${typeof value} (${inspect(value, { colors: false })})`;
  const text = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${text.includes("'") ? JSON.stringify(text) : `'${text}'`})`;
}

/** @param {string[]} expected */
function describeExpected(expected) {
  let types = expected
    .filter((name) => TYPEOF_NAMES.includes(name))
    .map((name) => name.toLowerCase());
  const rest = expected.filter((name) => !TYPEOF_NAMES.includes(name));
  const classes = rest.filter((name) => /^[A-Z][a-zA-Z0-9]*$/.test(name));
  const others = rest.filter((name) => !classes.includes(name));
  if (classes.length > 0 && types.includes("object")) {
    types = types.filter((name) => name !== "object");
    classes.push("Object");
  }
  const parts = [];
  if (types.length > 0)
    parts.push(`${types.length > 1 ? "one of type" : "of type"} ${listOf(types)}`);
  if (classes.length > 0) parts.push(`an instance of ${listOf(classes)}`);
  if (others.length > 1) parts.push(`one of ${listOf(others)}`);
  else if (others.length === 1)
    parts.push(others[0].toLowerCase() === others[0] ? others[0] : `an ${others[0]}`);
  return parts.join(" or ");
}

/** @param {string} name */
const roleOf = (name) => (name.includes(".") ? "property" : "argument");

/**
 * ERR_INVALID_ARG_TYPE.
 * @param {string} name such as "path" or "options.mode"
 * @param {string | string[]} expected `typeof` names and class names
 * @param {unknown} actual
 */
export function invalidArgType(name, expected, actual) {
  const subject = name.endsWith(" argument") ? name : `"${name}" ${roleOf(name)}`;
  const message = `The ${subject} must be ${describeExpected([expected].flat())}. Received ${describeType(actual)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

/**
 * ERR_INVALID_ARG_VALUE.
 * @param {string} name
 * @param {unknown} value
 * @param {string} [reason]
 * @param {ErrorConstructor} [Base]
 */
export function invalidArgValue(name, value, reason = "is invalid", Base = TypeError) {
  const shown = inspect(value);
  const received = shown.length > 128 ? `${shown.slice(0, 128)}...` : shown;
  return coded(
    Base,
    "ERR_INVALID_ARG_VALUE",
    `The ${roleOf(name)} '${name}' ${reason}. Received ${received}`,
  );
}

/**
 * ERR_OUT_OF_RANGE.
 * @param {string} name
 * @param {string} range such as ">= 0 && <= 255" or "an integer"
 * @param {any} value
 */
export function outOfRange(name, range, value) {
  const large =
    (typeof value === "bigint" || Number.isInteger(value)) &&
    (value > 2 ** 32 || value < -(2 ** 32));
  const received = large
    ? String(value).replace(/(?<=[^-])(?=(?:.{3})+$)/g, "_") +
      (typeof value === "bigint" ? "n" : "")
    : inspect(value);
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${received}`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

/**
 * ERR_MISSING_ARGS.
 * @param {string[]} names
 */
export function missingArgs(...names) {
  const quoted = names.map((name) => `"${name}"`);
  const message = `The ${listOf(quoted, "and")} argument${names.length > 1 ? "s" : ""} must be specified`;
  return coded(TypeError, "ERR_MISSING_ARGS", message);
}

/** @param {string} type */
export const invalidThis = (type) =>
  coded(TypeError, "ERR_INVALID_THIS", `Value of "this" must be of type ${type}`);

export const illegalConstructor = () =>
  coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");

/** @param {unknown} encoding */
export function unknownEncoding(encoding) {
  const name = typeof encoding === "string" ? encoding : inspect(encoding);
  return coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
}

/** What Node's own APIs fail with when their signal is aborted; `cause` is the signal's reason. */
export class AbortError extends Error {
  /**
   * @param {string} [message]
   * @param {ErrorOptions} [options]
   */
  constructor(message = "The operation was aborted", options = undefined) {
    super(message, options);
    this.code = "ABORT_ERR";
    this.name = "AbortError";
  }
}

/** @param {unknown} value @param {string} name @returns {asserts value is string} */
export function validateString(value, name) {
  if (typeof value !== "string") throw invalidArgType(name, "string", value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is boolean} */
export function validateBoolean(value, name) {
  if (typeof value !== "boolean") throw invalidArgType(name, "boolean", value);
}

/** @param {unknown} value @param {string} name */
export function validateFunction(value, name) {
  if (typeof value !== "function") throw invalidArgType(name, "Function", value);
}

/**
 * Refuses null, arrays and functions too.
 * @param {unknown} value @param {string} name
 */
export function validateObject(value, name) {
  if (value === null || typeof value !== "object" || Array.isArray(value))
    throw invalidArgType(name, "Object", value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is any[]} */
export function validateArray(value, name) {
  if (!Array.isArray(value)) throw invalidArgType(name, "Array", value);
}

/** @param {unknown} value @param {string} name */
export function validateStringArray(value, name) {
  validateArray(value, name);
  for (const [index, item] of value.entries()) validateString(item, `${name}[${index}]`);
}

/** @param {unknown} value @param {string} [name] */
export function validateBuffer(value, name = "buffer") {
  if (!ArrayBuffer.isView(value))
    throw invalidArgType(name, ["Buffer", "TypedArray", "DataView"], value);
}

/**
 * @param {unknown} value @param {string} name @param {number} [min] @param {number} [max]
 * @returns {asserts value is number}
 */
export function validateNumber(value, name, min, max) {
  if (typeof value !== "number") throw invalidArgType(name, "number", value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const bounds = [
    min === undefined ? [] : `>= ${min}`,
    max === undefined ? [] : `<= ${max}`,
  ].flat();
  throw outOfRange(name, bounds.join(" && "), value);
}

/**
 * @param {unknown} value @param {string} name @param {number} [min] @param {number} [max]
 * @returns {asserts value is number}
 */
export function validateInteger(
  value,
  name,
  min = Number.MIN_SAFE_INTEGER,
  max = Number.MAX_SAFE_INTEGER,
) {
  if (typeof value !== "number") throw invalidArgType(name, "number", value);
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
}

/**
 * @param {unknown} value @param {string} name @param {number} [min] @param {number} [max]
 * @returns {asserts value is number}
 */
export function validateInt32(value, name, min = -(2 ** 31), max = 2 ** 31 - 1) {
  validateInteger(value, name, min, max);
}

/** @param {unknown} value @param {string} name @param {boolean} [positive] @returns {asserts value is number} */
export function validateUint32(value, name, positive = false) {
  validateInteger(value, name, positive ? 1 : 0, 2 ** 32 - 1);
}

/** @param {unknown} value @param {string} name @param {unknown[]} admitted */
export function validateOneOf(value, name, admitted) {
  if (admitted.includes(value)) return;
  const shown = admitted.map((each) => (typeof each === "string" ? `'${each}'` : String(each)));
  throw invalidArgValue(name, value, `must be one of: ${shown.join(", ")}`);
}

/**
 * Admits undefined.
 * @param {unknown} signal @param {string} name
 */
export function validateAbortSignal(signal, name) {
  if (
    signal !== undefined &&
    (signal === null || typeof signal !== "object" || !("aborted" in signal))
  ) {
    throw invalidArgType(name, "AbortSignal", signal);
  }
}
