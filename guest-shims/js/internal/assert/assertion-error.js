// `assert.AssertionError`, and the messages that it writes for itself.

import { validateObject } from "../errors.js";
import { inspect, inspectSymbol } from "../inspect/inspect.js";
import { describeDifference, shortened, spelledOut } from "./diff.js";

/**
 * @typedef {object} Failure
 * @property {any} [actual]
 * @property {any} [expected]
 * @property {any} [message]
 * @property {string} [operator]
 * @property {Function} [stackStartFn]
 */

/** @param {string} text @param {number} limit */
const cut = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 3)}...` : text);

/**
 * Stacks always differ, and would drown the difference that matters.
 * @param {Error} error
 */
function withoutStack(error) {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(error)), error);
  return Object.defineProperty(copy, "message", { value: error.message });
}

/** @param {unknown} actual @param {string} operator */
function describeSameness(actual, operator) {
  const lines = spelledOut(actual).split("\n");
  const shallow = Object(actual) === actual ? 'not to be reference-equal to "expected"' : "to be strictly unequal to";
  const heading = `Expected "actual" ${operator === "notStrictEqual" ? shallow : "not to be strictly deep-equal to"}:`;
  if (lines.length > 1) return `${heading}\n\n${shortened(lines)}\n`;
  return `${heading}${lines[0].length > 5 ? "\n\n" : " "}${lines[0]}`;
}

/** @param {Failure} failure */
function describe({ actual, expected, operator, message }) {
  if (operator === "strictEqual" || operator === "deepStrictEqual") {
    return describeDifference(actual, expected, operator === "deepStrictEqual", message);
  }
  if (message !== undefined && message !== null) return String(message);
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual") return describeSameness(actual, operator);
  const shown = [spelledOut(actual), spelledOut(expected)];
  if (operator === "notDeepEqual" && shown[0] === shown[1]) {
    return cut(`Expected "actual" not to be loosely deep-equal to:\n\n${shown[0]}`, 1024);
  }
  const [ours, theirs] = shown.map((text) => cut(text, 512));
  if (operator !== "deepEqual" && operator !== "notDeepEqual") return `${ours} ${operator} ${theirs}`;
  const not = operator === "notDeepEqual" ? "not " : "";
  return `Expected values ${not}to be loosely deep-equal:\n\n${ours}\n\nshould ${not}loosely deep-equal\n\n${theirs}`;
}

/** @param {unknown} value */
function excerpt(value) {
  if (typeof value !== "string") return value;
  const lines = value.split("\n", 11);
  if (lines.length > 10) return `${lines.slice(0, 10).join("\n")}\n...`;
  return value.length > 512 ? `${value.slice(512)}...` : value;
}

export class AssertionError extends Error {
  /** @param {Failure} options */
  constructor(options) {
    validateObject(options, "options");
    const failure = { ...options };
    if ((failure.message ?? null) === null && failure.actual instanceof Error && failure.expected instanceof Error) {
      Object.assign(failure, { actual: withoutStack(failure.actual), expected: withoutStack(failure.expected) });
    }
    super(describe(failure));
    this.generatedMessage = !failure.message;
    this.code = "ERR_ASSERTION";
    this.actual = failure.actual;
    this.expected = failure.expected;
    this.operator = failure.operator;
    // The stack's first line takes the name as it is at this moment.
    Object.defineProperty(this, "name", {
      value: "AssertionError [ERR_ASSERTION]",
      writable: true,
      configurable: true,
    });
    Error.captureStackTrace(this, failure.stackStartFn);
    void this.stack;
    this.name = "AssertionError";
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /** @param {number} _depth @param {object} options */
  [inspectSymbol](_depth, options) {
    const { actual, expected } = this;
    Object.assign(this, { actual: excerpt(actual), expected: excerpt(expected) });
    try {
      return inspect(this, { ...options, customInspect: false, depth: 0 });
    } finally {
      Object.assign(this, { actual, expected });
    }
  }
}

/**
 * Throws the caller's own error if the message is one, else an `AssertionError`.
 * @param {Failure} failure
 * @param {string} [generated] the message to use when the caller gave none
 * @returns {never}
 */
export function raise(failure, generated) {
  if (failure.message instanceof Error) throw failure.message;
  if (generated === undefined || failure.message) throw new AssertionError(failure);
  throw Object.assign(new AssertionError({ ...failure, message: generated }), { generatedMessage: true });
}
