// Building what `formatToParts` returns.

import { unsupported } from "../core/unsupported.js";
import { tableOf } from "./data.js";

/** @typedef {{ type: string, value: string }} Part */

const SPACE = /^([\s\u200e\u200f\u061c]*)(.*?)([\s\u200e\u200f\u061c]*)$/s;

/** Joins a literal to the one before it. @param {Part[]} parts @param {string} type @param {string} value */
export function push(parts, type, value) {
  const last = parts[parts.length - 1];
  if (type === "literal" && last?.type === type) last.value += value;
  else if (value) parts.push({ type, value });
}

/** Spaces and direction marks at either end are literals. @param {Part[]} parts @param {string} type @param {string} text */
export function pushTrimmed(parts, type, text) {
  const [, before = "", value = "", after = ""] = SPACE.exec(text) ?? [];
  push(parts, "literal", before);
  push(parts, type, value);
  push(parts, "literal", after);
}

/**
 * @param {string} pattern
 * @param {string} type of the pattern's own text
 * @param {Record<string, Part[]>} fillings by what stands in the braces
 */
export function fill(pattern, type, fillings) {
  /** @type {Part[]} */
  const parts = [];
  pattern.split(/\{(.)\}/).forEach((piece, index) => {
    if (index % 2 === 1) for (const part of fillings[piece]) push(parts, part.type, part.value);
    else if (piece) pushTrimmed(parts, type, piece);
  });
  return parts;
}

/** @param {Part[]} parts */
export const textOf = (parts) => parts.reduce((text, part) => text + part.value, "");

/** @param {string} text @param {string} digits a numbering system's ten, all in the basic plane */
export const inDigits = (text, digits) =>
  digits[0] === "0" ? text : text.replace(/\d/g, (digit) => digits[+digit]);

/**
 * A locale's symbols for numbers: in its own numbering system, or in Latin digits.
 * @param {string} locale @param {string | undefined} system
 */
export function symbolsOf(locale, system) {
  const own = tableOf(locale, "number");
  if (system === undefined || system === own.system) return own;
  if (system !== "latn")
    throw unsupported(`The numbering system ${system} in the locale ${locale}`);
  return tableOf(locale, "number", system);
}
