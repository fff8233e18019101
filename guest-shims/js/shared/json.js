// JSON in which every integer keeps its digits. One that a double cannot give back is a BigInt.
//
// `JSON.parse` and `JSON.stringify` take no BigInt, so it passes through them as a string that
// starts with a marker.

import { exec, indexOf, parse, random, slice, stringify, toBigInt } from "./pristine.js";

/**
 * Every shorter integer is exact as a double. The first character leaves out the digits of a
 * fraction.
 */
const LONG_INTEGER = /(?:^|[^\d."])\d{16}/;
const QUOTE_OR_NUMBER = /"|-?\d+([.eE][-+\deE]*)?/g;

/** Random, so that no string in the data starts with it. */
export const newMarker = () => `bigint${random()}${random()}:`;

/**
 * Reads valid JSON. The sandbox has the same in c/json.c.
 * @param {string} json
 * @returns {unknown}
 */
export function readJson(json) {
  if (!exec(LONG_INTEGER, json)) return parse(json);
  const marker = newMarker();
  let marked = "";
  let from = 0;
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let token = exec(QUOTE_OR_NUMBER, json); token; token = exec(QUOTE_OR_NUMBER, json)) {
    const text = token[0];
    if (text === '"') {
      QUOTE_OR_NUMBER.lastIndex = endOfString(json, token.index);
    } else if (text.length > 15 && !token[1] && `${+text}` !== text) {
      marked += `${slice(json, from, token.index)}"${marker}${text}"`;
      from = token.index + text.length;
    }
  }
  if (from === 0) return parse(json);
  return parse(marked + slice(json, from), (_, value) =>
    typeof value === "string" && slice(value, 0, marker.length) === marker
      ? toBigInt(slice(value, marker.length))
      : value,
  );
}

/**
 * @param {string} json
 * @param {number} opening
 * @returns {number} the index after the closing quote
 */
function endOfString(json, opening) {
  let at = indexOf(json, '"', opening + 1);
  while (at >= 0 && isEscaped(json, at)) at = indexOf(json, '"', at + 1);
  return at < 0 ? json.length : at + 1;
}

/**
 * @param {string} json
 * @param {number} at
 */
function isEscaped(json, at) {
  let first = at;
  while (json[first - 1] === "\\") first--;
  return (at - first) % 2 === 1;
}

/**
 * As `JSON.stringify`, but for BigInt and lone surrogates. Nothing at all is `null`.
 * @param {unknown} value
 * @returns {string}
 */
export function writeJson(value) {
  try {
    return finishJson(stringify(value) ?? "null", "");
  } catch (error) {
    // A replacer makes all JSON several times slower, so it is only for a value that needs one.
    if (indexOf(`${error?.message}`, "BigInt") < 0) throw error;
  }
  const marker = newMarker();
  const marked = stringify(value, (_, member) =>
    typeof member === "bigint" ? marker + member : member,
  );
  return finishJson(marked, marker);
}

/**
 * Turns each marked string into its digits, and each lone surrogate into U+FFFD.
 * @param {string} json from `JSON.stringify`
 * @param {string} marker empty if nothing was marked
 */
export function finishJson(json, marker) {
  return replaceLoneSurrogates(marker ? unmark(json, `"${marker}`) : json);
}

/**
 * @param {string} json
 * @param {string} opening
 */
function unmark(json, opening) {
  let done = "";
  let from = 0;
  for (let at = indexOf(json, opening); at >= 0; at = indexOf(json, opening, from)) {
    const closing = indexOf(json, '"', at + 1);
    done += slice(json, from, at) + slice(json, at + opening.length, closing);
    from = closing + 1;
  }
  return done + slice(json, from);
}

/**
 * `JSON.stringify` writes `\udXXX` for lone surrogates and for nothing else.
 * @param {string} json
 */
function replaceLoneSurrogates(json) {
  let done = "";
  let from = 0;
  for (let at = indexOf(json, "\\ud"); at >= 0; at = indexOf(json, "\\ud", at + 3)) {
    if (isEscaped(json, at)) continue;
    done += `${slice(json, from, at)}\ufffd`;
    from = at + 6;
  }
  return from === 0 ? json : done + slice(json, from);
}
