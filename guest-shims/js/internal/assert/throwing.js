// `assert.throws`, `assert.rejects` and their opposites.

import { isDeepStrictEqual } from "../deep-equal.js";
import { coded, describeType, invalidArgType, invalidArgValue, validateFunction } from "../errors.js";
import { isError } from "../inspect/error.js";
import { inspect } from "../inspect/inspect.js";
import { isPromise, isRegExp } from "../types.js";
import { AssertionError, raise } from "./assertion-error.js";
import { describeDifference } from "./diff.js";

/** @typedef {{ error: any } | undefined} Caught */

/** @param {Function} block @returns {Caught} */
function attempt(block) {
  validateFunction(block, "fn");
  try {
    block();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @param {any} value */
const isPromiseLike = (value) =>
  isPromise(value) ||
  (typeof value === "object" && typeof value?.then === "function" && typeof value.catch === "function");

/** @param {any} source @returns {Promise<Caught>} */
async function settle(source) {
  const promise = typeof source === "function" ? source() : source;
  if (!isPromiseLike(promise)) {
    if (promise === source) throw invalidArgType("promiseFn", ["Function", "Promise"], source);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${describeType(promise)}.`;
    throw coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
  }
  try {
    await promise;
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @param {unknown} text @param {any} pattern */
const matchesPattern = (text, pattern) => typeof text === "string" && isRegExp(pattern) && pattern.test(text);

/** The name under which the compared properties of an error are shown. */
class Comparison {}

/** @param {any} error @param {any} expected @returns {string | undefined} */
function objectMismatch(error, expected) {
  const keys = Object.keys(expected).concat(expected instanceof Error ? ["name", "message"] : []);
  if (keys.length === 0) throw invalidArgValue("error", expected, "may not be an empty object");
  const matched = keys.filter((key) => matchesPattern(error[key], expected[key]));
  if (keys.every((key) => matched.includes(key) || (key in error && isDeepStrictEqual(error[key], expected[key]))))
    return undefined;
  const [ours, theirs] = [error, expected].map((source) => {
    const present = keys.filter((key) => key in source);
    return Object.assign(
      new Comparison(),
      Object.fromEntries(present.map((key) => [key, (matched.includes(key) ? error : source)[key]])),
    );
  });
  return describeDifference(ours, theirs, true);
}

/** @param {any} error @param {Function} Class */
function classMismatch(error, Class) {
  const heading = `The error is expected to be an instance of "${Class.name}". Received `;
  if (!isError(error)) return `${heading}"${inspect(error, { depth: -1 })}"`;
  const name = error.constructor?.name || error.name;
  const received = name === Class.name ? "an error with identical name but a different prototype." : `"${name}"`;
  return heading + received + (error.message ? `\n\nError message:\n\n${error.message}` : "");
}

/** @param {any} error @param {any} expected @returns {string | undefined} why the error is not the expected one */
function mismatch(error, expected) {
  if (isRegExp(expected)) {
    if (expected.test(String(error))) return undefined;
    return `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected !== "function") return objectMismatch(error, expected);
  if (expected.prototype !== undefined && error instanceof expected) return undefined;
  if (Object.prototype.isPrototypeOf.call(Error, expected)) return classMismatch(error, expected);
  const verdict = expected.call({}, error);
  if (verdict === true) return undefined;
  const name = expected.name ? `"${expected.name}" ` : "";
  const caught = isError(error) ? `\n\nCaught error:\n\n${error}` : "";
  return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

/** @param {Function} stackStartFn @param {Caught} caught @param {any[]} args what is expected, and a message */
function expectError(stackStartFn, caught, args) {
  const onlyMessage = typeof args[0] === "string";
  if (onlyMessage ? args.length > 1 : (args[0] ?? null) !== null && Object(args[0]) !== args[0]) {
    throw invalidArgType("error", ["Object", "Error", "Function", "RegExp"], args[0]);
  }
  const [expected, message] = onlyMessage ? [undefined, args[0]] : args;
  const operator = stackStartFn.name;
  if (!caught) {
    const details = `${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}`;
    const missing = `Missing expected ${stackStartFn === rejects ? "rejection" : "exception"}${details}`;
    throw new AssertionError({ expected, operator, stackStartFn, message: missing });
  }
  const actual = caught.error;
  if (onlyMessage && (actual === message || actual?.message === message)) {
    const problem = `The error ${actual === message ? "" : "message "}"${message}" is identical to the message.`;
    throw coded(TypeError, "ERR_AMBIGUOUS_ARGUMENT", `The "error/message" argument is ambiguous. ${problem}`);
  }
  if (expected && typeof expected === "object" && !isRegExp(expected) && (typeof actual !== "object" || !actual)) {
    const failure = new AssertionError({ actual, expected, message, operator: "deepStrictEqual", stackStartFn });
    throw Object.assign(failure, { operator });
  }
  const reason = expected ? mismatch(actual, expected) : undefined;
  if (reason !== undefined) raise({ actual, expected, message, operator, stackStartFn }, reason);
}

/** @param {any} error @param {any} expected */
function isOfKind(error, expected) {
  if (isRegExp(expected)) return expected.test(String(error));
  if (typeof expected !== "function") throw invalidArgType("expected", ["Function", "RegExp"], expected);
  if (expected.prototype !== undefined && error instanceof expected) return true;
  return !Object.prototype.isPrototypeOf.call(Error, expected) && expected.call({}, error) === true;
}

/** @param {Function} stackStartFn @param {Caught} caught @param {any[]} args */
function expectNoError(stackStartFn, caught, args) {
  if (!caught) return;
  const actual = caught.error;
  const [expected, given] = typeof args[0] === "string" ? [undefined, args[0]] : args;
  if (expected && !isOfKind(actual, expected)) throw actual;
  const what = stackStartFn === doesNotReject ? "rejection" : "exception";
  const message = `Got unwanted ${what}${given ? `: ${given}` : "."}\nActual message: "${actual?.message}"`;
  throw new AssertionError({ actual, expected, operator: stackStartFn.name, message, stackStartFn });
}

/** @param {Function} block @param {unknown[]} args */
export function throws(block, ...args) {
  expectError(throws, attempt(block), args);
}

/** @param {unknown} source @param {unknown[]} args */
export async function rejects(source, ...args) {
  expectError(rejects, await settle(source), args);
}

/** @param {Function} block @param {unknown[]} args */
export function doesNotThrow(block, ...args) {
  expectNoError(doesNotThrow, attempt(block), args);
}

/** @param {unknown} source @param {unknown[]} args */
export async function doesNotReject(source, ...args) {
  expectNoError(doesNotReject, await settle(source), args);
}
