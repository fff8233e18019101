// The line-by-line difference in a failed `strictEqual` or `deepStrictEqual`.

import { inspect } from "../inspect/inspect.js";

const MAX_LINES = 50;
/** Two values that take no more than this between them are shown as `a !== b`. */
const SHORT = 12;
const TERMINAL_WIDTH = 80;

/**
 * A value with everything that equality looks at, a property to a line.
 * @param {unknown} value
 */
export const spelledOut = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    showHidden: false,
    showProxy: false,
    sorted: true,
    getters: true,
  });

/** @param {string[]} lines */
export const shortened = (lines) => (lines.length > MAX_LINES ? [...lines.slice(0, 46), "..."] : lines).join("\n");

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {string} line */
const unchanged = (line) => `  ${line}`;

/**
 * A caret under the first character that differs, where that helps.
 * @param {string} actual @param {string} expected
 */
function caret(actual, expected) {
  const length = actual.length + expected.length;
  if (length <= SHORT || length >= TERMINAL_WIDTH) return [];
  let at = 0;
  while (actual[at] === expected[at]) at++;
  return at > 2 ? [`  ${" ".repeat(at)}^`] : [];
}

/**
 * Compares lines by position, keeping two unchanged lines on each side of a change.
 * @param {string[]} actual @param {string[]} expected
 */
function compareLines(actual, expected) {
  /** @type {string[]} */
  const lines = [];
  /** @type {string[]} Expected lines, which follow the whole run of actual ones. */
  let removed = [];
  let run = 0;
  let gaps = 0;
  const total = Math.max(actual.length, expected.length);
  for (let at = 0; at < total; at++) {
    const [ours, theirs] = [actual[at], expected[at]];
    const both = ours !== undefined && theirs !== undefined;
    if (both && (ours === theirs || ours === `${theirs},` || theirs === `${ours},`)) {
      lines.push(...removed);
      removed = [];
      if (++run <= 2) lines.push(unchanged(ours.length < theirs.length ? theirs : ours));
    } else {
      if (run > 5) {
        lines.push("...");
        gaps++;
      }
      const context = run > 5 ? 2 : Math.max(0, run - 2);
      lines.push(...(ours === undefined ? expected : actual).slice(at - context, at).map(unchanged));
      run = 0;
      if (ours !== undefined) lines.push(`+ ${ours}`);
      if (theirs !== undefined) removed.push(`- ${theirs}`);
    }
    if (lines.length + removed.length - gaps > MAX_LINES && at < total - 2) {
      return { lines: [...lines, "...", ...removed, "..."], skipped: true, cut: true };
    }
  }
  return { lines: [...lines, ...removed], skipped: gaps > 0, cut: false };
}

/** @param {unknown} actual @param {unknown} expected @param {boolean} deep @param {string} [message] */
export function describeDifference(actual, expected, deep, message) {
  const ours = spelledOut(actual).split("\n");
  const theirs = spelledOut(expected).split("\n");
  const byReference =
    !deep &&
    ((isObject(actual) && isObject(expected)) || (typeof actual === "function" && typeof expected === "function"));
  const usual = `Expected values to be strictly ${deep ? "deep-" : ""}equal:`;
  const heading = message || (byReference ? 'Expected "actual" to be reference-equal to "expected":' : usual);

  let shared = 0;
  while (shared < Math.min(ours.length, theirs.length) && ours.at(-1 - shared) === theirs.at(-1 - shared)) shared++;
  if (shared === Math.max(ours.length, theirs.length)) {
    return `Values have same structure but are not reference-equal:\n\n${shortened(ours)}\n`;
  }

  const oneLine = ours.length === 1 && theirs.length === 1;
  const bothZero = actual === 0 && expected === 0;
  if (oneLine && ours[0].length + theirs[0].length <= SHORT && !isObject(actual) && !isObject(expected) && !bothZero) {
    return `${heading}\n\n${ours[0]} !== ${theirs[0]}\n`;
  }

  const tail = ours.splice(ours.length - shared).map(unchanged);
  theirs.length -= shared;
  if (shared >= 5) tail.splice(1, shared - 4, "...");
  const { lines, skipped, cut } = compareLines(ours, theirs);
  if (!cut) lines.push(...tail, ...(oneLine && !byReference ? caret(ours[0], theirs[0]) : []));
  return `${heading}\n+ actual - expected${skipped || shared >= 5 ? " ... Lines skipped" : ""}\n\n${lines.join("\n")}`;
}
