// Intl.PluralRules, Intl.RelativeTimeFormat and Intl.ListFormat.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { factsOf, pluralCategory, pluralForm, required, tableOf } from "./data.js";
import { NumberFormat } from "./number-format.js";
import { fill, push, textOf } from "./parts.js";
import { Rounding, toExact } from "./rounding.js";
import {
  Options,
  chooseLocale,
  getCanonicalLocales,
  withKeywords,
  withoutUndefined,
} from "./service.js";
import { SPANS } from "./units.js";

const WIDTHS = ["long", "short", "narrow"];

export class PluralRules {
  #base;
  #type;
  #rounding;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.PluralRules");
    this.#type = options.choice("type", ["cardinal", "ordinal"]);
    this.#base = chooseLocale(requested).base;
    this.#rounding = new Rounding(options, 0, 3, false);
    const newer = ["roundingIncrement", "roundingMode", "roundingPriority", "trailingZeroDisplay"];
    const option = newer.find((name) => options.given[name] !== undefined);
    if (option) throw unsupported(`The option ${option} of Intl.PluralRules`);
    if (factsOf(this.#base, "refused")[this.#type])
      throw unsupported(`The ${this.#type} plural rules of ${this.#base}`);
  }

  resolvedOptions() {
    return withoutUndefined({
      locale: factsOf(this.#base, "resolved").PluralRules ?? this.#base.split("-")[0],
      type: this.#type,
      ...this.#rounding.digitOptions(),
      pluralCategories: call("intl.pluralCategories", this.#base, this.#type === "ordinal"),
      ...this.#rounding.modeOptions(),
    });
  }

  /** @param {any} value */
  select(value) {
    const { text, shift } = toExact(+value);
    return text
      ? pluralCategory(this.#base, this.#type === "ordinal", this.#rounding.apply(text, shift), 0)
      : "other";
  }
}

export class RelativeTimeFormat {
  #base;
  #numbers;
  #style;
  #numeric;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.RelativeTimeFormat");
    const { base, keywords } = chooseLocale(requested);
    this.#base = base;
    this.#numbers = new NumberFormat(withKeywords(base, { nu: keywords.nu }), {
      numberingSystem: options.keyword("numberingSystem"),
    });
    this.#style = options.choice("style", WIDTHS);
    this.#numeric = options.choice("numeric", ["always", "auto"]);
  }

  resolvedOptions() {
    const { locale, numberingSystem } = this.#numbers.resolvedOptions();
    return { locale, style: this.#style, numeric: this.#numeric, numberingSystem };
  }

  /** @param {any} value @param {unknown} given @param {string} method */
  #parts(value, given, method) {
    const [number, name] = [+value, `${given}`];
    const where = `Intl.RelativeTimeFormat.prototype.${method}()`;
    if (!Number.isFinite(number))
      throw new RangeError(`Value need to be finite number for ${where}`);
    const unit = name.replace(/s$/, "");
    if (!SPANS.includes(unit)) throw new RangeError(`Invalid unit argument for ${where} '${name}'`);
    const table = tableOf(this.#base, "relative", `${this.#style}-${unit}`);
    // ICU takes a number within half a hundredth of a whole one for that one.
    const phrase =
      this.#numeric === "auto" &&
      table[(Math.sign(number) * Math.round(Math.abs(number) * 100)) / 100];
    if (phrase) return [{ type: "literal", value: phrase }];
    const { parts, digits } = this.#numbers.layOut(Math.abs(number));
    const pattern = pluralForm(
      table,
      number < 0 || Object.is(number, -0) ? "past" : "future",
      this.#base,
      digits,
    );
    const filled = fill(required(pattern, `A time relative by a ${unit}`, this.#base), "literal", {
      0: parts,
    });
    return filled.map((part) => (part.type === "literal" ? part : { ...part, unit }));
  }

  /** @param {unknown} value @param {unknown} unit */
  formatToParts(value, unit) {
    return this.#parts(value, unit, "formatToParts");
  }

  /** @param {unknown} value @param {unknown} unit */
  format(value, unit) {
    return textOf(this.#parts(value, unit, "format"));
  }
}

/** A list this long has every kind of separator: first, middle and last. */
const SAMPLE_ITEMS = 4;
/** The conjunction never depends on more of the last item than this. */
const DECIDING_CHARACTERS = 8;

export class ListFormat {
  #resolved;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.ListFormat");
    const locale = chooseLocale(requested).base;
    const [type, style] = [
      options.choice("type", ["conjunction", "disjunction", "unit"]),
      options.choice("style", WIDTHS),
    ];
    if (factsOf(locale, "refused")[`${type} ${style}`])
      throw unsupported(`A ${style} ${type} list in the locale ${locale}`);
    this.#resolved = { locale, type, style };
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @param {Iterable<unknown>} [list] */
  formatToParts(list = []) {
    const items = [...list].map((item) => {
      if (typeof item !== "string")
        throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
      return item;
    });
    /** @type {import("./parts.js").Part[]} */
    const parts = [];
    if (items.length === 0) return parts;
    const { locale, type, style } = this.#resolved;
    const last = `${items[items.length - 1].slice(0, DECIDING_CHARACTERS).replaceAll("\0", " ").toWellFormed()}`;
    /** @type {string[]} */
    const separators = call(
      "intl.listTemplate",
      locale,
      type,
      style,
      Math.min(items.length, SAMPLE_ITEMS),
      last,
    ).split("\0");
    const final = separators[separators.length - 1];
    separators[separators.length - 1] = final.slice(0, final.length - last.length);
    items.forEach((item, index) => {
      push(
        parts,
        "literal",
        separators[index === items.length - 1 ? separators.length - 1 : Math.min(index, 2)],
      );
      push(parts, "element", item);
    });
    return parts;
  }

  /** @param {Iterable<unknown>} [list] */
  format(list) {
    return textOf(this.formatToParts(list));
  }
}
