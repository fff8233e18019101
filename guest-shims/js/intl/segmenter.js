// Intl.Segmenter.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { Options, chooseLocale, getCanonicalLocales } from "./service.js";

/** The host's mark at the last unit of a word; any other segment ends in 1. */
const WORD_END = 2;
/**
 * Scripts written without spaces, whose words ICU finds with dictionaries that ICU4X does not
 * share.
 */
const UNSPACED =
  /[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

class Segments {
  #input;
  #marks;
  #words;

  /** @param {string} input @param {string} granularity */
  constructor(input, granularity) {
    this.#input = input;
    this.#words = granularity === "word";
    if (this.#words && UNSPACED.test(input))
      throw unsupported("Finding words in Chinese, Japanese or Southeast Asian text");
    /** @type {Uint8Array} */
    this.#marks = call("intl.segment", granularity, input);
  }

  /** @param {number} index where a segment starts */
  #startingAt(index) {
    let last = index;
    while (this.#marks[last] === 0) last++;
    const found = { segment: this.#input.slice(index, last + 1), index, input: this.#input };
    if (!this.#words) return found;
    // ICU4X does not count a word that ends in a combining mark.
    return {
      ...found,
      isWordLike: this.#marks[last] === WORD_END || /^[\p{L}\p{Nd}]/u.test(found.segment),
    };
  }

  /** @param {any} position */
  containing(position) {
    let index = Math.trunc(+position) || 0;
    if (index < 0 || index >= this.#input.length) return undefined;
    while (this.#marks[index - 1] === 0) index--;
    return this.#startingAt(index);
  }

  *[Symbol.iterator]() {
    for (let index = 0; index < this.#input.length; ) {
      const found = this.#startingAt(index);
      index += found.segment.length;
      yield found;
    }
  }
}
// The standard gives it none.
Reflect.deleteProperty(Segments.prototype, "constructor");

export class Segmenter {
  #resolved;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.Segmenter");
    const locale = chooseLocale(requested).asked;
    const granularity = options.choice("granularity", ["grapheme", "word", "sentence"]);
    if (/^(el sentence|(fi|sv) word)$/.test(`${locale.split("-")[0]} ${granularity}`)) {
      throw unsupported(`Finding a ${granularity} in the locale ${locale}`);
    }
    this.#resolved = { locale, granularity };
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @param {unknown} input */
  segment(input) {
    return new Segments(`${input}`, this.#resolved.granularity);
  }
}
