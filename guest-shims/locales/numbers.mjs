// Reads Node's patterns for numbers, and the words around them, out of what it formats.

import { ENGLISH_UNITS, SPANS, UNITS } from "../js/intl/units.js";

/** @typedef {import("./correct.mjs").Work} Work */
/** @typedef {{ type: string, value: string }[]} Parts */

const WIDTHS = /** @type {const} */ (["long", "short", "narrow"]);
const CURRENCIES = Intl.supportedValuesOf("currency");
/** As in `capabilities/intl/data.rs`. */
const SAMPLES = [2, 3, 5, 6, 11, 20, 21, 100, 1000000, 0.5, 1.5, 2.5, 0, 1];
const PLURAL_SUFFIXES = ["", ".zero", ".one", ".two", ".few", ".many", ".=0", ".=1"];

const ownSystem = (/** @type {string} */ locale) =>
  new Intl.NumberFormat(locale).resolvedOptions().numberingSystem;

/** @param {string} locale */
export const numberTopics = (locale) => [
  "number",
  ...(ownSystem(locale) === "latn" ? [] : ["number latn"]),
  "compact short",
  "compact long",
  ...CURRENCIES.map((currency) => `currency ${currency}`),
  ...WIDTHS.flatMap((width) => [
    ...UNITS.map((unit) => `unit ${width}-${unit}`),
    ...SPANS.map((span) => `relative ${width}-${span}`),
  ]),
];

/** @param {Parts} parts */
function patternIn(parts) {
  const pieces = parts.map(({ type, value }) =>
    /^(integer|group|decimal|fraction)$/.test(type) ? "{0}" : value,
  );
  return pieces.join("").replace(/(\{0\})+/, "{0}");
}

/** @param {Parts} parts @param {string} type */
const partOf = (parts, type) => parts.find((part) => part.type === type)?.value;

/**
 * Infinity shows a pattern without the space that a digit would bring beside a currency's code.
 * @param {Intl.NumberFormat} format @param {number} sign @param {string} minus @param {string} [symbol]
 */
function affixes(format, sign, minus, symbol = "¤") {
  const pieces = format
    .formatToParts(sign * Infinity)
    .map(({ type, value }) => (type === "infinity" ? "{0}" : value));
  return pieces.join("").replace(symbol, "{1}").replace(minus, "{-}");
}

/**
 * Keeps an entry's forms if they give Node's answers, and else replaces them all.
 * @param {Work} work @param {string} topic @param {string} key @param {(sample: number) => string | undefined} measure
 * @param {Intl.PluralRules} rules
 */
function fitPlural({ table, set }, topic, key, measure, rules) {
  const seen = SAMPLES.map((sample) => ({
    sample,
    form: measure(sample),
    category: rules.select(sample),
  })).filter(({ form }) => form);
  const own = table(topic);
  if (
    seen.every(
      ({ sample, form, category }) =>
        form === (own[`${key}.=${sample}`] ?? own[`${key}.${category}`] ?? own[key]),
    )
  )
    return;
  /** @type {Record<string, string | undefined>} */
  const forms = { "": (seen.find(({ category }) => category === "other") ?? seen[0]).form };
  for (const { sample, form, category } of seen) {
    const first = seen.find((other) => other.category === category)?.form;
    if (first !== forms[""]) forms[`.${category}`] = first;
    if (form !== first) forms[`.=${sample}`] = form;
  }
  for (const suffix of new Set([...PLURAL_SUFFIXES, ...Object.keys(forms)]))
    set(topic, key + suffix, forms[suffix]);
}

/** The last group's size, that of the others, and the least for the first. @param {Intl.NumberFormat} format @param {number} scale */
function groupingOf(format, scale) {
  const groups = format.formatToParts(1234567890 / scale).filter(({ type }) => type === "integer");
  const least =
    [1000, 10_000, 100_000].findIndex((value) =>
      partOf(format.formatToParts(value / scale), "group"),
    ) + 1;
  return `${groups.at(-1)?.value.length} ${groups.at(-2)?.value.length} ${least}`;
}

/** @param {Work} work @param {string} topic @param {string | undefined} numberingSystem */
function correctSymbols({ locale, table, set }, topic, numberingSystem) {
  const format = (/** @type {object} */ options) =>
    new Intl.NumberFormat(locale, { numberingSystem, ...options });
  const plain = format({});
  const parts = plain.formatToParts(1234567890.5);

  const money = format({
    style: "currency",
    currency: "JPY",
    minimumFractionDigits: 1,
  }).formatToParts(1234567);
  const minus = patternIn(plain.formatToParts(-1)).replace("{0}", "");
  const percent = format({ style: "percent" });
  const found = {
    system: plain.resolvedOptions().numberingSystem,
    digits: format({ useGrouping: false, minimumIntegerDigits: 10 }).format(123456789),
    decimal: partOf(parts, "decimal"),
    group: partOf(parts, "group"),
    grouping: groupingOf(plain, 1),
    currencyDecimal: partOf(money, "decimal"),
    currencyGroup: partOf(money, "group"),
    minus,
    plus: patternIn(format({ signDisplay: "always" }).formatToParts(1)).replace("{0}", ""),
    exponent: partOf(format({ notation: "scientific" }).formatToParts(1), "exponentSeparator"),
    nan: plain.format(Number.NaN),
    infinity: plain.format(Infinity),
    percent: affixes(percent, 1, minus),
    "percent-": affixes(percent, -1, minus),
  };
  for (const [key, value] of Object.entries(found)) set(topic, key, value);
  /** @param {string} key @param {string} grouping */
  const setGrouping = (key, grouping) =>
    set(topic, `grouping ${key}`, grouping === found.grouping ? undefined : grouping);
  setGrouping("percent", groupingOf(percent, 100));
  for (const currencySign of ["standard", "accounting"]) {
    const unknown = format({ style: "currency", currency: "ABC", currencySign });
    setGrouping(currencySign, groupingOf(unknown, 1));
    set(topic, currencySign, affixes(unknown, 1, table(topic).minus, "ABC"));
    set(topic, `${currencySign}-`, affixes(unknown, -1, table(topic).minus, "ABC"));
  }
}

/** @param {Work} work @param {Intl.PluralRules} rules */
function correctCurrencies(work, rules) {
  const { locale, table, set } = work;
  const symbols = table("number");
  const differing = [];
  for (const currency of CURRENCIES) {
    const topic = `currency ${currency}`;
    const own = table(topic);
    const format = (/** @type {object} */ options) =>
      new Intl.NumberFormat(locale, { style: "currency", currency, ...options });
    const short = format({ minimumFractionDigits: 1 });
    const parts = short.formatToParts(1234567);
    /** Without the marks of direction, which the parts leave out. @param {string} text */
    const bare = (text) => text.replace(/^[\s\u200e\u200f]+|[\s\u200e\u200f]+$/g, "");
    const symbol = partOf(parts, "currency");
    if (symbol !== bare(own.symbol ?? currency)) set(topic, "symbol", symbol);
    const narrow = partOf(format({ currencyDisplay: "narrowSymbol" }).formatToParts(1), "currency");
    if (narrow !== bare(own.narrowSymbol ?? own.symbol ?? currency))
      set(topic, "narrowSymbol", narrow);
    for (const [key, usual] of Object.entries({
      decimal: symbols.currencyDecimal,
      group: symbols.currencyGroup,
    })) {
      if (partOf(parts, key) !== (own[key] ?? usual)) set(topic, key, partOf(parts, key));
    }
    for (const currencySign of ["standard", "accounting"]) {
      const signed = format({ currencySign });
      for (const [key, sign] of Object.entries({ [currencySign]: 1, [`${currencySign}-`]: -1 })) {
        const pattern = affixes(signed, sign, symbols.minus, own.symbol ?? currency);
        if (pattern !== (own[key] ?? symbols[key])) set(topic, key, pattern);
      }
    }
    const named = format({
      currencyDisplay: "name",
      minimumFractionDigits: 0,
      maximumFractionDigits: 1,
    });
    const nameFor = (/** @type {number} */ sample) =>
      own[`name.=${sample}`] ?? own[`name.${rules.select(sample)}`] ?? own.name ?? currency;
    const nameIn = (/** @type {number} */ sample) =>
      partOf(named.formatToParts(sample), "currency");
    if (currency === "USD" || currency === "EUR") fitPlural(work, topic, "name", nameIn, rules);
    else if (SAMPLES.some((sample) => nameIn(sample) !== nameFor(sample))) differing.push(currency);
    if (currency === "USD") {
      fitPlural(
        work,
        "number",
        "named",
        (sample) => patternIn(named.formatToParts(sample)).replace(nameIn(sample) ?? "", "{1}"),
        rules,
      );
    }
  }
  // Where a region's currency has a pattern of its own, Node shows the symbol beside the name.
  const doubled = /[$¥€]/.test(symbols.named);
  set("refused", "currencyNames", (doubled ? "all" : differing.join(" ")) || undefined);
}

/** @param {Work} work @param {Intl.PluralRules} rules */
function correctCompact(work, rules) {
  const { locale, table, set } = work;
  let composes = true;
  for (const compactDisplay of /** @type {const} */ (["short", "long"])) {
    const topic = `compact ${compactDisplay}`;
    const options = {
      notation: /** @type {const} */ ("compact"),
      compactDisplay,
      maximumFractionDigits: 2,
    };
    const format = new Intl.NumberFormat(locale, options);
    const money = new Intl.NumberFormat(locale, {
      ...options,
      style: "currency",
      currency: "USD",
      currencyDisplay: "narrowSymbol",
    });
    const dollar = partOf(money.formatToParts(1), "currency") ?? "";
    for (let magnitude = 3; magnitude <= 20; magnitude++) {
      const integer = format
        .formatToParts(2 * 10 ** magnitude)
        .filter(({ type }) => type === "integer");
      const exponent = magnitude + 1 - integer.map(({ value }) => value).join("").length;
      /** @param {number} sample */
      const measure = (sample) =>
        Math.floor(Math.log10(sample)) === magnitude - exponent
          ? patternIn(format.formatToParts(sample * 10 ** exponent))
          : undefined;
      const own = table(topic);
      const key = [...Array(magnitude + 1).keys()].findLast((below) => own[below]) ?? 0;
      const round = 2 * 10 ** (magnitude - exponent);
      const form = (/** @type {number} */ sample) =>
        own[`${key}.=${sample}`] ?? own[`${key}.${rules.select(sample)}`] ?? own[key] ?? "{0}";
      if (
        Number(own[`${key}e`] ?? 0) !== exponent ||
        [round, ...SAMPLES].some((sample) => (measure(sample) ?? form(sample)) !== form(sample))
      ) {
        set(topic, `${magnitude}e`, `${exponent}`);
        if (SAMPLES.some(measure)) fitPlural(work, topic, `${magnitude}`, measure, rules);
        else set(topic, `${magnitude}`, measure(round));
      }
      if (compactDisplay === "long") continue;
      const composed = table("number")
        .standard.replace("{1}", dollar)
        .replace("{0}", measure(round) ?? "");
      composes &&= composed === patternIn(money.formatToParts(2 * 10 ** magnitude));
      const negative = table("number")
        ["standard-"].replace("{1}", dollar)
        .replace("{0}", measure(round) ?? "")
        .replace("{-}", table("number").minus);
      composes &&= negative === patternIn(money.formatToParts(-2 * 10 ** magnitude));
    }
  }
  set("refused", "compactCurrency", composes ? undefined : "yes");
}

/** @param {Work} work */
export function correctNumbers(work) {
  const rules = new Intl.PluralRules(work.locale);
  correctSymbols(work, "number", undefined);
  if (ownSystem(work.locale) !== "latn") correctSymbols(work, "number latn", "latn");
  correctCurrencies(work, rules);
  correctCompact(work, rules);
}

/** Units, relative times, lists and plural rules. @param {Work} work */
export function correctWords(work) {
  const { locale, set, host } = work;
  const rules = new Intl.PluralRules(locale);
  /** @type {{ key: string, call: unknown[], expected: string }[]} */
  const checks = [];
  for (const style of WIDTHS) {
    for (const unit of locale.startsWith("en") ? [...UNITS, ...ENGLISH_UNITS] : UNITS) {
      const format = new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: style });
      fitPlural(
        work,
        `unit ${style}-${unit}`,
        "unit",
        (sample) => patternIn(format.formatToParts(sample)),
        rules,
      );
    }
    const [always, auto] = /** @type {const} */ (["always", "auto"]).map(
      (numeric) => new Intl.RelativeTimeFormat(locale, { style, numeric }),
    );
    for (const span of /** @type {Intl.RelativeTimeFormatUnit[]} */ (SPANS)) {
      const topic = `relative ${style}-${span}`;
      fitPlural(
        work,
        topic,
        "past",
        (sample) => patternIn(always.formatToParts(-sample, span)),
        rules,
      );
      fitPlural(
        work,
        topic,
        "future",
        (sample) => patternIn(always.formatToParts(sample, span)),
        rules,
      );
      for (const offset of [-2, -1, 0, 1, 2]) {
        const phrase = auto.format(offset, span);
        set(
          topic,
          `${offset}`,
          JSON.stringify(auto.formatToParts(offset, span)) ===
            JSON.stringify(always.formatToParts(offset, span))
            ? undefined
            : phrase,
        );
      }
    }
    for (const type of /** @type {const} */ (["conjunction", "disjunction", "unit"])) {
      for (const items of [
        ["\0", "a"],
        ["\0", "\0", "\0", "i"],
        ["\0", "\0", "o"],
      ]) {
        const call = ["intl.listTemplate", locale, type, style, items.length, items.at(-1)];
        checks.push({
          key: `${type} ${style}`,
          call,
          expected: new Intl.ListFormat(locale, { type, style }).format(items),
        });
      }
    }
  }
  for (const type of /** @type {const} */ (["cardinal", "ordinal"])) {
    const select = new Intl.PluralRules(locale, { type });
    for (const sample of [...Array(125).keys(), ...SAMPLES, 0.1, 1.1, 10.1, 1000]) {
      checks.push({
        key: type,
        call: ["intl.plural", locale, type === "ordinal", `${sample}`, 0],
        expected: select.select(sample),
      });
    }
  }
  const answers = host(checks.map(({ call }) => call));
  const wrong = new Set(
    checks.filter(({ expected }, index) => expected !== answers[index]).map(({ key }) => key),
  );
  for (const { key } of checks) set("refused", key, wrong.has(key) ? "yes" : undefined);
}
