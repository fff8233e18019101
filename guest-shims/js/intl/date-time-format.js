// Intl.DateTimeFormat, for the Gregorian calendar.

import { unsupported } from "../core/unsupported.js";
import { boundedCache, required, tableOf } from "./data.js";
import { indianFields, indianPattern } from "./indian-calendar.js";
import { inDigits, push, symbolsOf, textOf } from "./parts.js";
import {
  Options,
  chooseLocale,
  getCanonicalLocales,
  withKeywords,
  withoutUndefined,
} from "./service.js";
import {
  FIELD_OF,
  HOUR_LETTERS,
  LETTERS,
  joined,
  keyOf,
  patternFor,
  skeletonOf,
} from "./skeleton.js";
import { offsetAt, resolveZone, zoneName } from "./zones.js";

/** @typedef {import("./skeleton.js").Skeleton} Skeleton */
/** @typedef {"date" | "time" | "any"} Kind */

const STYLES = ["full", "long", "medium", "short"];
const CYCLES = Object.keys(HOUR_LETTERS);
const MAX_TIME = 8.64e15;
const MS_IN_400_YEARS = 146_097 * 86_400_000;
const DATE_DEFAULTS = { year: "y", month: "M", day: "d" };
const TIME_DEFAULTS = { hour: "h", minute: "m", second: "s" };
const ALL_DEFAULTS = { ...DATE_DEFAULTS, ...TIME_DEFAULTS };

/** Taken now, since test libraries replace the global. */
const NativeDate = Date;
const patterns = boundedCache();

/** @param {string} field @param {string | undefined} letters */
const optionFor = (field, letters) =>
  Object.keys(LETTERS[field]).find((value) => LETTERS[field][value] === letters);

/** The letters that show each field, in the order in which Node looks for them. */
const SIGNS = {
  weekday: "Ec",
  era: "G",
  year: "y",
  month: "LM",
  day: "d",
  dayPeriod: "Bb",
  hour: "HhkK",
  minute: "m",
  second: "s",
  timeZoneName: "zOv",
};

/**
 * Node reads the options back from the pattern's text, and takes the letters of a word such as "de"
 * for fields too.
 * @param {string} pattern
 * @returns {Record<string, string | undefined>}
 */
function optionsIn(pattern) {
  const entries = Object.entries(SIGNS).map(([field, signs]) => {
    const sign = [...signs].find((letter) => pattern.includes(letter === "c" ? "ccc" : letter));
    if (!sign) return [field, undefined];
    const count = [5, 4, 3, 2].find((length) => pattern.includes(sign.repeat(length))) ?? 1;
    if (field === "timeZoneName") return [field, optionFor(field, sign.repeat(count))];
    const numeric = count < 3 && !["weekday", "era", "dayPeriod"].includes(field);
    return [
      field,
      numeric
        ? ["numeric", "2-digit"][count - 1]
        : ["short", "long", "narrow"][Math.max(count - 3, 0)],
    ];
  });
  return Object.fromEntries(entries);
}

/** @param {Options} options @param {Kind} kind @param {Skeleton} defaults */
function readFields(options, kind, defaults) {
  /** @type {Record<string, string>} */
  const skeleton = {};
  for (const field in LETTERS) {
    if (options.given[field] !== undefined)
      skeleton[field] = LETTERS[field][options.choice(field, Object.keys(LETTERS[field]))];
  }
  if (skeleton.timeZoneName?.startsWith("v")) throw unsupported("A generic timeZoneName");
  if (options.oneOf("dayPeriod", ["narrow", "long", "short"]))
    throw unsupported("The option dayPeriod");
  const fraction = options.integer("fractionalSecondDigits", 1, 3) ?? 0;
  options.oneOf("formatMatcher", ["best fit", "basic"]);
  const [dateStyle, timeStyle] = [
    options.oneOf("dateStyle", STYLES),
    options.oneOf("timeStyle", STYLES),
  ];
  if (dateStyle || timeStyle) {
    if (Object.keys(skeleton).length > 0 || fraction)
      throw new TypeError("Invalid option : option");
    if (kind === "date" && timeStyle) throw new TypeError("Invalid option : timeStyle");
    if (kind === "time" && dateStyle) throw new TypeError("Invalid option : dateStyle");
  } else {
    const hasDate =
      kind !== "time" && (skeleton.weekday ?? skeleton.year ?? skeleton.month ?? skeleton.day);
    const hasTime =
      kind !== "date" && (skeleton.hour ?? skeleton.minute ?? skeleton.second ?? fraction);
    if (!hasDate && !hasTime) Object.assign(skeleton, defaults);
  }
  return { skeleton: /** @type {Skeleton} */ (skeleton), fraction, dateStyle, timeStyle };
}

/** @param {import("./tables.js").Table} table @param {ReturnType<typeof readFields>} fields @param {string} cycle */
function choosePattern(table, { skeleton, dateStyle, timeStyle }, cycle) {
  let wanted = skeleton;
  if (dateStyle || timeStyle) {
    const [date, time] = [table[`date.${dateStyle}`], table[`time.${timeStyle}`]];
    const styled =
      dateStyle && timeStyle ? joined(table[`join.${dateStyle}`], date, time) : (date ?? time);
    if (!timeStyle || styled.includes(`{${HOUR_LETTERS[cycle]}`)) return styled;
    if (styled.includes("{c")) return "";
    wanted = skeletonOf(styled);
  }
  const hour = wanted.hour?.replaceAll("h", HOUR_LETTERS[cycle]);
  const pattern = patternFor(table, { ...wanted, hour });
  return pattern.replace(/\{[hHkK]+\}/, (field) => field.replace(/\w/g, HOUR_LETTERS[cycle]));
}

export class DateTimeFormat {
  #base;
  #calendar;
  #locale;
  #symbols;
  #table;
  #zone;
  #cycle;
  #fields;
  #pattern;
  /** Literals and fields in turn. @type {string[]} */
  #pieces;

  /** @param {unknown} locales @param {unknown} given @param {Kind} [kind] @param {Skeleton} [defaults] */
  constructor(locales, given, kind = "any", defaults = DATE_DEFAULTS) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.DateTimeFormat");
    const { base, keywords } = chooseLocale(requested);
    const table = tableOf(base, "calendar");
    const calendar = options.keyword("calendar") ?? keywords.ca ?? table.calendar ?? "gregory";
    if (calendar !== "gregory" && calendar !== "indian")
      throw unsupported(`The calendar ${calendar}`);
    this.#calendar = calendar;
    this.#symbols = symbolsOf(base, options.keyword("numberingSystem") ?? keywords.nu);

    const [hour12, cycle] = [options.boolean("hour12"), options.oneOf("hourCycle", CYCLES)];
    const inTag = CYCLES.includes(keywords.hc) ? keywords.hc : undefined;
    // Japan counts twelve hours from 0. Without the region, Node does so only where it chose to
    // show the hour itself.
    const asksForHour = options.given.hour !== undefined || options.given.timeStyle !== undefined;
    const twelve = base.endsWith("-JP") || (base === "ja" && !asksForHour) ? "h11" : "h12";
    this.#cycle =
      hour12 === undefined ? (cycle ?? inTag ?? table.hourCycle) : hour12 ? twelve : "h23";
    this.#zone = resolveZone(options.string("timeZone"));
    const fields = readFields(options, kind, defaults);

    const key = `${base} ${this.#cycle} ${keyOf(fields.skeleton)} ${fields.dateStyle} ${fields.timeStyle}`;
    let pattern = patterns(key, () => choosePattern(table, fields, this.#cycle));
    if (calendar === "indian") pattern = indianPattern(base, fields.skeleton);
    if (fields.fraction) {
      const fraction = `{${"S".repeat(fields.fraction)}}`;
      if (keyOf(fields.skeleton) === "=") pattern = fraction;
      else
        pattern = /^=(?!E).*s/.test(keyOf(fields.skeleton))
          ? pattern.replace(/\{s+\}/, `$&${this.#symbols.decimal}${fraction}`)
          : "";
    }
    this.#pattern = required(pattern, "This combination of date and time fields", base);
    this.#pieces = pattern.split(/\{(\w+)\}/);
    this.#base = base;
    this.#table = table;
    this.#fields = fields;
    this.#locale = withKeywords(base, {
      ca: keywords.ca === calendar ? calendar : undefined,
      hc: (hour12 === undefined && !cycle) || inTag === this.#cycle ? inTag : undefined,
      nu: keywords.nu === this.#symbols.system ? keywords.nu : undefined,
    });
  }

  resolvedOptions() {
    const { dateStyle, timeStyle, fraction } = this.#fields;
    const { timeZoneName, ...fields } = dateStyle || timeStyle ? {} : optionsIn(this.#pattern);
    return withoutUndefined({
      locale: this.#locale,
      calendar: this.#calendar,
      numberingSystem: this.#symbols.system,
      timeZone: this.#zone.shown,
      ...((timeStyle || this.#fields.skeleton.hour) && {
        hourCycle: this.#cycle,
        hour12: this.#cycle === "h11" || this.#cycle === "h12",
      }),
      ...fields,
      ...(this.#calendar === "indian" && { era: undefined }),
      fractionalSecondDigits: fraction || undefined,
      timeZoneName,
      dateStyle,
      timeStyle,
    });
  }

  /** @param {string} letters @param {Date} local @param {number} year @param {number} time */
  #field(letters, local, year, time) {
    /** @param {number} value */
    const number = (value) =>
      inDigits(String(value).padStart(letters.length, "0"), this.#symbols.digits);
    /** @param {number} index */
    const name = (index) => this.#table[letters].split("|")[index];
    switch (letters[0]) {
      case "G":
        return name(year > 0 ? 1 : 0);
      case "y":
        return number((year > 0 ? year : 1 - year) % (letters === "yy" ? 100 : Infinity));
      case "M":
      case "L":
        return letters.length < 3 ? number(local.getUTCMonth() + 1) : name(local.getUTCMonth());
      case "d":
        return number(local.getUTCDate());
      case "E":
      case "c":
        return name(local.getUTCDay());
      case "a":
        return name(local.getUTCHours() < 12 ? 0 : 1);
      case "h":
        return number(local.getUTCHours() % 12 || 12);
      case "K":
        return number(local.getUTCHours() % 12);
      case "H":
        return number(local.getUTCHours());
      case "k":
        return number(local.getUTCHours() || 24);
      case "m":
        return number(local.getUTCMinutes());
      case "s":
        return number(local.getUTCSeconds());
      case "S":
        return number(Math.floor(local.getUTCMilliseconds() / 10 ** (3 - letters.length)));
      default: {
        const own = this.#symbols === symbolsOf(this.#base, undefined);
        const locale = own
          ? this.#base
          : required("", "A time zone's name in other digits", this.#base);
        return zoneName(locale, optionFor("timeZoneName", letters) ?? "", this.#zone.id, time);
      }
    }
  }

  /** @param {any} date */
  formatToParts(date) {
    const time = Math.trunc(date === undefined ? NativeDate.now() : +date);
    if (!(Math.abs(time) <= MAX_TIME)) throw new RangeError("Invalid time value");
    // Local time may lie beyond the last Date, and the calendar repeats.
    const cycles = Math.trunc(time / MS_IN_400_YEARS);
    const local = new NativeDate(time - cycles * MS_IN_400_YEARS + offsetAt(this.#zone.id, time));
    const year = local.getUTCFullYear() + 400 * cycles;
    /** @type {import("./parts.js").Part[]} */
    const parts = [];
    const otherCalendar = this.#calendar === "indian" ? indianFields(local, year) : undefined;
    this.#pieces.forEach((piece, index) => {
      if (index % 2 === 0) push(parts, "literal", piece);
      else
        push(
          parts,
          FIELD_OF[piece[0]],
          otherCalendar?.[piece] ?? this.#field(piece, local, year, time),
        );
    });
    return parts;
  }

  /** Node keeps the narrow no-break space in the parts, and not in the text. @param {unknown} date */
  format(date) {
    return textOf(this.formatToParts(date)).replaceAll("\u202f", " ");
  }
}

/**
 * Date's methods, each with the fields that it needs one of, and those that it shows if given none.
 * @type {{ method: string, kind: Kind, defaults: Skeleton }[]}
 */
export const DATE_METHODS = [
  { method: "toLocaleString", kind: "any", defaults: ALL_DEFAULTS },
  { method: "toLocaleDateString", kind: "date", defaults: DATE_DEFAULTS },
  { method: "toLocaleTimeString", kind: "time", defaults: TIME_DEFAULTS },
];
