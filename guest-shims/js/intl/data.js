// A locale's data: ICU4X's tables, under the corrections that make them Node's.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { locales as corrections } from "./corrections.json";
import { completed, correctionsFor } from "./tables.js";

/** @typedef {import("./tables.js").Table} Table */

/** Kept as text, so that a step that formats nothing has no objects to scan. */
const CORRECTIONS = new Map(
  Object.entries(corrections).map(([locale, topics]) => [locale, JSON.stringify(topics)]),
);
const CACHE_SIZE = 512;
/** Beyond this, ICU and ICU4X cut a number short in different ways. */
const MAX_PLURAL_DIGITS = 18;

/**
 * Remembers what `make` gives for each key, and forgets all when there are too many.
 * @template T
 * @returns {(key: string, make: () => T) => T}
 */
export function boundedCache() {
  /** @type {Map<string, T>} */
  const known = new Map();
  return (key, make) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size >= CACHE_SIZE) known.clear();
      value = make();
      known.set(key, value);
    }
    return value;
  };
}

const cached = boundedCache();

/** Whether the locale has been compared with Node's. @param {string} locale */
export const isSupported = (locale) => locale !== "und" && CORRECTIONS.has(locale);

/** @param {string} locale */
const topicsOf = (locale) => cached(locale, () => JSON.parse(CORRECTIONS.get(locale) ?? "{}"));

/** A topic that ICU4X has no table for. @param {string} locale @param {string} topic @returns {Table} */
export const factsOf = (locale, topic) =>
  cached(`${locale} ${topic}`, () => correctionsFor(topicsOf, locale, topic));

/** @param {string} locale @param {string} topic @param {string} [detail] @returns {Table} */
export function tableOf(locale, topic, detail = "") {
  const name = detail ? `${topic} ${detail}` : topic;
  return cached(`${locale} ${name}`, () => ({
    ...completed(topic, call("intl.data", locale, topic, detail)),
    ...correctionsFor(topicsOf, locale, name),
  }));
}

/**
 * An entry that is empty is one that could not be made to agree with Node.
 * @param {string | undefined} entry @param {string} what @param {string} locale
 */
export function required(entry, what, locale) {
  if (!entry) throw unsupported(`${what} in the locale ${locale}`);
  return entry;
}

/**
 * @param {string} locale @param {boolean} ordinal @param {string} digits @param {number} exponent
 * @returns {string}
 */
export function pluralCategory(locale, ordinal, digits, exponent) {
  if (digits.split(".")[0].length + exponent > MAX_PLURAL_DIGITS)
    throw unsupported("The plural form of so large a number");
  return call("intl.plural", locale, ordinal, digits, exponent);
}

/**
 * The form of an entry that suits a number.
 * @param {Table} table @param {string} key @param {string} locale
 * @param {string} digits as they are shown, or empty for what is not finite @param {number} [exponent] of a compact form
 */
export function pluralForm(table, key, locale, digits, exponent = 0) {
  if (!digits) return table[key];
  return (
    table[`${key}.=${digits}`] ??
    table[`${key}.${pluralCategory(locale, false, digits, exponent)}`] ??
    table[key]
  );
}
