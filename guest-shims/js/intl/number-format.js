// Intl.NumberFormat.

import { unsupported } from "../core/unsupported.js";
import { factsOf, pluralForm, required, tableOf } from "./data.js";
import { fill, inDigits, pushTrimmed, symbolsOf, textOf } from "./parts.js";
import { Rounding, magnitudeOf, toExact } from "./rounding.js";
import {
  Options,
  chooseLocale,
  getCanonicalLocales,
  withKeywords,
  withoutUndefined,
} from "./service.js";
import { ENGLISH_UNITS, OTHER_UNITS, UNITS } from "./units.js";

/** @typedef {import("./parts.js").Part} Part */

/** @param {Options} options */
function readStyle(options) {
  const style = options.choice("style", ["decimal", "percent", "currency", "unit"]);
  const currency = options.string("currency");
  if (currency === undefined && style === "currency")
    throw new TypeError("Currency code is required with currency style.");
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency))
    throw new RangeError(`Invalid currency code : ${currency}`);
  const currencyDisplay = options.choice("currencyDisplay", [
    "symbol",
    "code",
    "name",
    "narrowSymbol",
  ]);
  const currencySign = options.choice("currencySign", ["standard", "accounting"]);
  const unit = options.string("unit");
  const simple = unit?.split("-per-") ?? [];
  if (
    unit === undefined
      ? style === "unit"
      : simple.length > 2 ||
        !simple.every((one) => UNITS.includes(one) || OTHER_UNITS.includes(one))
  ) {
    throw new (unit === undefined ? TypeError : RangeError)(
      `Invalid unit argument for Intl.NumberFormat() '${unit ?? ""}'`,
    );
  }
  const unitDisplay = options.choice("unitDisplay", ["short", "narrow", "long"]);
  if (style === "currency")
    return { style, currency: currency?.toUpperCase(), currencyDisplay, currencySign };
  return style === "unit" ? { style, unit, unitDisplay } : { style };
}

/** @param {Options} options @param {string} fallback @returns {string | false} */
function readGrouping(options, fallback) {
  const value = options.given.useGrouping;
  if (value === undefined || value === "true" || value === "false") return fallback;
  if (value === true) return "always";
  return value ? options.choice("useGrouping", ["auto", "min2", "always"]) : false;
}

export class NumberFormat {
  #base;
  #locale;
  #symbols;
  #style;
  #notation;
  #compactDisplay;
  #rounding;
  #useGrouping;
  #signDisplay;
  /** The currency's or the unit's table. */
  #measure;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.NumberFormat");
    const { base, keywords } = chooseLocale(requested);
    const symbols = symbolsOf(base, options.keyword("numberingSystem") ?? keywords.nu);
    this.#base = base;
    this.#locale = keywords.nu === symbols.system ? withKeywords(base, { nu: keywords.nu }) : base;
    this.#style = readStyle(options);
    const { style, currency, unit, unitDisplay } = this.#style;
    this.#measure = currency
      ? tableOf(base, "currency", currency)
      : unit
        ? tableOf(base, "unit", `${unitDisplay}-${unit}`)
        : {};
    if (unit)
      required(
        [...UNITS, ...ENGLISH_UNITS].includes(unit) ? this.#measure.unit : "",
        `The unit ${unit}`,
        base,
      );
    const money = { decimal: symbols.currencyDecimal, group: symbols.currencyGroup };
    this.#symbols = currency ? { ...symbols, ...money, ...this.#measure } : symbols;

    this.#notation = options.choice("notation", [
      "standard",
      "scientific",
      "engineering",
      "compact",
    ]);
    const compact = this.#notation === "compact";
    if (compact && style === "percent") throw unsupported("A percentage in compact notation");
    const hasMinorUnit = currency && this.#notation === "standard";
    const fraction = hasMinorUnit
      ? Number(factsOf("und", "fractions")[currency] ?? this.#measure.fraction)
      : 0;
    this.#rounding = new Rounding(
      options,
      fraction,
      hasMinorUnit || style === "percent" ? fraction : 3,
      compact,
    );
    this.#compactDisplay = options.choice("compactDisplay", ["short", "long"]);
    this.#useGrouping = readGrouping(options, compact ? "min2" : "auto");
    this.#signDisplay = options.choice("signDisplay", [
      "auto",
      "never",
      "always",
      "exceptZero",
      "negative",
    ]);
    if (currency && this.#signDisplay === "never") this.#style.currencySign = "standard";
    if (this.#notation !== "standard" && this.#rounding.roundingIncrement > 1) {
      throw unsupported(`A roundingIncrement in ${this.#notation} notation`);
    }
  }

  resolvedOptions() {
    return withoutUndefined({
      locale: this.#locale,
      numberingSystem: this.#symbols.system,
      ...this.#style,
      ...this.#rounding.digitOptions(),
      useGrouping: this.#useGrouping,
      notation: this.#notation,
      compactDisplay: this.#notation === "compact" ? this.#compactDisplay : undefined,
      signDisplay: this.#signDisplay,
      ...this.#rounding.modeOptions(),
    });
  }

  /** Whether a currency stands in the number's own pattern, as a symbol or a code does. */
  get #hasSymbol() {
    return this.#style.currency !== undefined && this.#style.currencyDisplay !== "name";
  }

  /** Which of the locale's patterns puts a percent sign or a currency around the number, if any. */
  get #affixKey() {
    const { style, currencySign = "" } = this.#style;
    return style === "percent" ? style : this.#hasSymbol ? currencySign : "";
  }

  /** The compact table, and its key for a magnitude. @param {number} magnitude */
  #compactEntry(magnitude) {
    const table = tableOf(this.#base, "compact", this.#hasSymbol ? "short" : this.#compactDisplay);
    let key = Math.min(magnitude, 30);
    while (key > 0 && !table[key]) key--;
    return { table, key: String(key) };
  }

  /** @param {number} magnitude */
  #exponentFor(magnitude) {
    if (this.#notation === "scientific") return magnitude;
    if (this.#notation === "engineering") return 3 * Math.floor(magnitude / 3);
    const { table, key } = this.#compactEntry(magnitude);
    return Number(table[`${key}e`] ?? 0);
  }

  /** @param {string} text @param {number} shift */
  #scaled(text, shift) {
    if (this.#notation === "standard" || !/[1-9]/.test(text))
      return { digits: this.#rounding.apply(text, shift), exponent: 0 };
    const first = this.#exponentFor(magnitudeOf(text, shift));
    const digits = this.#rounding.apply(text, shift - first);
    // Rounding may carry the number into the next form, as 999,999 becomes 1M.
    const exponent = /[1-9]/.test(digits) ? this.#exponentFor(magnitudeOf(digits, first)) : first;
    return {
      digits: exponent === first ? digits : this.#rounding.apply(text, shift - exponent),
      exponent,
    };
  }

  /** @param {string} digits */
  #digitParts(digits) {
    const symbols = this.#symbols;
    const [whole, fraction] = digits.split(".");
    const integer = inDigits(
      whole.padStart(this.#rounding.minimumIntegerDigits, "0"),
      symbols.digits,
    );
    const [primary, secondary, least] = (symbols[`grouping ${this.#affixKey}`] ?? symbols.grouping)
      .split(" ")
      .map(Number);
    const needed =
      { always: 1, auto: least, min2: Math.max(least, 2) }[this.#useGrouping || ""] ?? Infinity;
    /** @type {Part[]} */
    const parts = [];
    let end = integer.length;
    for (
      let size = primary;
      integer.length >= primary + needed && end > size;
      size = secondary || primary
    ) {
      parts.push(
        { type: "integer", value: integer.slice(end - size, end) },
        { type: "group", value: symbols.group },
      );
      end -= size;
    }
    parts.push({ type: "integer", value: integer.slice(0, end) });
    parts.reverse();
    if (fraction)
      parts.push(
        { type: "decimal", value: symbols.decimal },
        { type: "fraction", value: inDigits(fraction, symbols.digits) },
      );
    return parts;
  }

  /** @param {string} digits @param {number} exponent */
  #numberParts(digits, exponent) {
    const parts = this.#digitParts(digits);
    if (this.#notation === "standard") return parts;
    if (this.#notation === "compact") {
      const { table, key } = this.#compactEntry(magnitudeOf(digits, exponent));
      if (!table[key]) return parts;
      if (this.#hasSymbol)
        required(
          factsOf(this.#base, "refused").compactCurrency ? "" : key,
          "A compact amount of money",
          this.#base,
        );
      return fill(pluralForm(table, key, this.#base, digits), "compact", { 0: parts });
    }
    pushTrimmed(parts, "exponentSeparator", this.#symbols.exponent);
    if (exponent < 0) pushTrimmed(parts, "exponentMinusSign", this.#symbols.minus);
    parts.push({
      type: "exponentInteger",
      value: inDigits(String(Math.abs(exponent)), this.#symbols.digits),
    });
    return parts;
  }

  /** @param {boolean} negative @param {boolean} zero also true of NaN @returns {"minus" | "plus" | undefined} */
  #signFor(negative, zero) {
    const display = this.#signDisplay;
    if (display === "never" || (zero && (display === "exceptZero" || display === "negative")))
      return undefined;
    if (negative) return "minus";
    return display === "always" || display === "exceptZero" ? "plus" : undefined;
  }

  /** Adds the sign, and the percent sign or the currency's symbol. @param {Part[]} number @param {"minus" | "plus"} [sign] */
  #withAffixes(number, sign) {
    const symbols = this.#symbols;
    const { style, currency = "", currencyDisplay = "" } = this.#style;
    const compact = number.some((part) => part.type === "compact");
    const key = compact && this.#hasSymbol ? "standard" : this.#affixKey;
    if (!key && !sign) return number;
    if (sign && number[0].type === "compact")
      throw unsupported(`A sign on this compact number in the locale ${this.#base}`);
    const [plain, signed] = key ? [symbols[key], symbols[`${key}-`]] : ["{0}", "{-}{0}"];
    let pattern = !sign
      ? plain
      : sign === "minus" || signed.includes("{-}")
        ? signed
        : `{-}${plain}`;

    /** @type {Record<string, Part[]>} */
    const fillings = { 0: number, 1: [], "-": [] };
    if (sign) pushTrimmed(fillings["-"], `${sign}Sign`, symbols[sign]);
    if (this.#hasSymbol) {
      const symbol =
        currencyDisplay === "code"
          ? currency
          : (symbols[currencyDisplay] ?? symbols.symbol ?? currency);
      pushTrimmed(fillings[1], "currency", symbol);
      // A symbol is kept apart from a digit unless it ends in a sign such as $.
      if (/[^\p{S}\p{Z}]$/u.test(symbol) && number[0].type === "integer")
        pattern = pattern.replace("{1}{0}", "{1}\u00a0{0}");
      if (
        /^[^\p{S}\p{Z}]/u.test(symbol) &&
        /integer|fraction/i.test(number[number.length - 1].type)
      ) {
        pattern = pattern.replace("{0}{1}", "{0}\u00a0{1}");
      }
    }
    return fill(pattern, style === "percent" ? "percentSign" : "literal", fillings);
  }

  /** The parts, and the digits in them. @param {unknown} value */
  layOut(value) {
    const { text, shift, negative, nan } = toExact(value);
    const { style, currency = "", currencyDisplay } = this.#style;
    const { digits, exponent } = text
      ? this.#scaled(text, shift + (style === "percent" ? 2 : 0))
      : { digits: "", exponent: 0 };
    const special = nan ? "nan" : "infinity";
    const number = text
      ? this.#numberParts(digits, exponent)
      : [{ type: special, value: this.#symbols[special] }];
    const parts = this.#withAffixes(
      number,
      this.#signFor(negative, text ? !/[1-9]/.test(digits) : nan),
    );
    if (style !== "unit" && currencyDisplay !== "name") return { parts, digits };

    if (exponent < 0 || (exponent > 0 && !this.#base.startsWith("en"))) {
      throw unsupported(`A unit or a currency's name in ${this.#notation} notation`);
    }
    /** @param {import("./tables.js").Table} table @param {string} key */
    const form = (table, key) => pluralForm(table, key, this.#base, digits, exponent);
    if (style === "unit")
      return { parts: fill(form(this.#measure, "unit"), "unit", { 0: parts }), digits };
    const refused = factsOf(this.#base, "refused").currencyNames;
    if (refused === "all" || refused?.includes(currency)) {
      throw unsupported(`The name of ${currency} in the locale ${this.#base}`);
    }
    const name = form(this.#measure, "name") ?? currency;
    return {
      parts: fill(form(this.#symbols, "named"), "literal", {
        0: parts,
        1: [{ type: "currency", value: name }],
      }),
      digits,
    };
  }

  /** @param {unknown} value */
  formatToParts(value) {
    return this.layOut(value).parts;
  }

  /** @param {unknown} value */
  format(value) {
    return textOf(this.layOut(value).parts);
  }
}
