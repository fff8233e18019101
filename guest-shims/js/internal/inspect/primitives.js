// How strings, numbers and the other primitives are shown.

/** @import { Context, Stylize } from "./inspect.js" */

/** @type {Record<string, string>} */
const SHORT_ESCAPES = {
  "\b": "\\b",
  "\t": "\\t",
  "\n": "\\n",
  "\f": "\\f",
  "\r": "\\r",
  "\\": "\\\\",
  "'": "\\'",
};
const NEEDS_ESCAPE = /[\p{Cc}\p{Cs}\\]/gu;
const NOT_PLAIN = /[^ -&(-[\]-~]/;
const SHORTEST_SPLIT_STRING = 17;

/** @param {string} character */
function escapeCharacter(character) {
  const hex = character.charCodeAt(0).toString(16);
  return (
    SHORT_ESCAPES[character] ??
    (hex.length > 2 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, "0")}`)
  );
}

/**
 * Escapes `text` as if it stood in single quotes.
 * @param {string} text
 */
export const escapeText = (text) =>
  text.replace(NEEDS_ESCAPE, escapeCharacter).replaceAll("'", "\\'");

/**
 * Puts `text` in the first kind of quotes that it does not contain.
 * @param {string} text
 */
export function quote(text) {
  if (!NOT_PLAIN.test(text)) return `'${text}'`;
  if (text.includes("'")) {
    if (!text.includes('"')) return `"${text.replace(NEEDS_ESCAPE, escapeCharacter)}"`;
    if (!text.includes("`") && !text.includes("${"))
      return `\`${text.replace(NEEDS_ESCAPE, escapeCharacter)}\``;
  }
  return `'${escapeText(text)}'`;
}

/** @param {number} count @param {string} noun */
export const more = (count, noun = "item") => `... ${count} more ${noun}${count > 1 ? "s" : ""}`;

/** @param {string} digits */
function separateDigits(digits) {
  const [whole, fraction] = digits.split(".");
  const grouped = whole.replace(/\B(?=(?:\d{3})+$)/g, "_");
  return fraction === undefined ? grouped : `${grouped}.${fraction.replace(/\d{3}(?=\d)/g, "$&_")}`;
}

/** @param {number | bigint} number @param {boolean} [separated] */
export function showNumber(number, separated) {
  const digits = number === 0 && !separated && 1 / number < 0 ? "-0" : `${number}`;
  return (
    (separated && !digits.includes("e") ? separateDigits(digits) : digits) +
    (typeof number === "bigint" ? "n" : "")
  );
}

/** @param {Context} context @param {Stylize} stylize @param {string} text */
function showString(context, stylize, text) {
  const left = text.length - context.maxStringLength;
  const shown = left > 0 ? text.slice(0, context.maxStringLength) : text;
  const trailer = left > 0 ? more(left, "character") : "";
  const fits =
    shown.length < SHORTEST_SPLIT_STRING ||
    shown.length <= context.breakLength - context.indentation - 4;
  if (fits || context.compact === true || !shown.includes("\n"))
    return stylize(quote(shown), "string") + trailer;
  const lines = shown.split(/(?<=\n)/).map((line) => stylize(quote(line), "string"));
  return lines.join(` +\n${" ".repeat(context.indentation + 2)}`) + trailer;
}

/** @param {Context} context @param {any} value @param {Stylize} [stylize] @returns {string} */
export function showPrimitive(context, value, stylize = context.stylize) {
  const type = typeof value;
  if (type === "string") return showString(context, stylize, value);
  if (type === "number" || type === "bigint")
    return stylize(showNumber(value, context.numericSeparator), type);
  return stylize(String(value), value === null ? "null" : type);
}
