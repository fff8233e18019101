// `node:assert`.

import { unsupportedFunction } from "../core/unsupported.js";
import { AssertionError, raise } from "../internal/assert/assertion-error.js";
import { quoteCall } from "../internal/assert/source.js";
import { doesNotReject, doesNotThrow, rejects, throws } from "../internal/assert/throwing.js";
import { isDeepEqual, isDeepStrictEqual } from "../internal/deep-equal.js";
import { invalidArgType, missingArgs } from "../internal/errors.js";
import { inspect } from "../internal/inspect/inspect.js";
import { isRegExp } from "../internal/types.js";

/** @param {string} name */
function truthiness(name) {
  /** @param {unknown[]} args */
  function check(...args) {
    const [actual, message] = args;
    if (actual) return;
    const source = args.length > 0 && (message ?? null) === null && quoteCall(check)?.replaceAll("\n", "\n  ");
    const quoted = source ? `The expression evaluated to a falsy value:\n\n  ${source}\n` : undefined;
    const generated = args.length === 0 ? "No value argument passed to `assert.ok()`" : quoted;
    raise({ actual, expected: true, message, operator: "==", stackStartFn: check }, generated);
  }
  return Object.defineProperty(check, "name", { value: name });
}

/** @param {string} name @param {(a: any, b: any) => boolean} holds @param {string} [operator] */
function comparison(name, holds, operator = name) {
  /** @param {unknown[]} args */
  function check(...args) {
    if (args.length < 2) throw missingArgs("actual", "expected");
    const [actual, expected, message] = args;
    if (!holds(actual, expected)) raise({ actual, expected, message, operator, stackStartFn: check });
  }
  return Object.defineProperty(check, "name", { value: name });
}

/** @param {string} operator @param {boolean} wanted */
function matching(operator, wanted) {
  /** @param {unknown} actual @param {RegExp} expected @param {unknown} [message] */
  function check(actual, expected, message) {
    if (!isRegExp(expected)) throw invalidArgType("regexp", "RegExp", expected);
    if (typeof actual === "string" && expected.test(actual) === wanted) return;
    const verb = wanted ? "did not match" : "was expected to not match";
    const generated =
      typeof actual === "string"
        ? `The input ${verb} the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`
        : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
    raise({ actual, expected, message, operator, stackStartFn: check }, generated);
  }
  return Object.defineProperty(check, "name", { value: operator });
}

/** @param {any[]} args a message or, as of old, actual, expected, message and operator */
function fail(...args) {
  if (args.length <= 1) raise({ message: args[0], operator: "fail", stackStartFn: fail }, "Failed");
  const [actual, expected, message, operator = args.length === 2 ? "!=" : "fail"] = args;
  raise({ actual, expected, message, operator, stackStartFn: fail });
}

/** @param {any} actual */
function ifError(actual) {
  if (actual === null || actual === undefined) return;
  const reason = typeof actual.message === "string" ? actual.message || actual.constructor?.name : inspect(actual);
  const message = `ifError got unwanted exception: ${reason}`;
  raise({ actual, expected: null, operator: "ifError", message, stackStartFn: ifError });
}

/** @param {unknown} a @param {unknown} b */
// biome-ignore lint/suspicious/noDoubleEquals: that is what loose means
const looselyEqual = (a, b) => a == b || Object.is(a, b);

const ok = truthiness("ok");
const members = {
  fail,
  AssertionError,
  ok,
  equal: comparison("equal", looselyEqual, "=="),
  notEqual: comparison("notEqual", (a, b) => !looselyEqual(a, b), "!="),
  deepEqual: comparison("deepEqual", isDeepEqual),
  notDeepEqual: comparison("notDeepEqual", (a, b) => !isDeepEqual(a, b)),
  deepStrictEqual: comparison("deepStrictEqual", isDeepStrictEqual),
  notDeepStrictEqual: comparison("notDeepStrictEqual", (a, b) => !isDeepStrictEqual(a, b)),
  strictEqual: comparison("strictEqual", Object.is),
  notStrictEqual: comparison("notStrictEqual", (a, b) => !Object.is(a, b)),
  throws,
  rejects,
  doesNotThrow,
  doesNotReject,
  ifError,
  match: matching("match", true),
  doesNotMatch: matching("doesNotMatch", false),
  CallTracker: unsupportedFunction("assert.CallTracker"),
};

export const strict = Object.assign(truthiness("strict"), members, {
  equal: members.strictEqual,
  notEqual: members.notStrictEqual,
  deepEqual: members.deepStrictEqual,
  notDeepEqual: members.notDeepStrictEqual,
});
Object.assign(strict, { strict });

export default Object.assign(ok, members, { strict });
