// Reads Node's date patterns and names out of what it formats.

import {
  HOUR_LETTERS,
  LETTERS,
  keyOf,
  patternFor,
  relativesOf,
  skeletonOf,
} from "../js/intl/skeleton.js";

/** @typedef {import("./correct.mjs").Work} Work */
/** @typedef {import("../js/intl/skeleton.js").Skeleton} Skeleton */

/** Every number in it has one digit, so that padding shows. */
const SAMPLE = Date.UTC(2003, 2, 5, 4, 6, 7);
/** Dates that show each name of a field, in the order of its list. @type {Record<string, number[]>} */
const NAMED = {
  month: Array.from({ length: 12 }, (_, month) => Date.UTC(2003, month, 5)),
  weekday: Array.from({ length: 7 }, (_, day) => Date.UTC(2003, 5, 1 + day)),
  era: [Date.UTC(-5, 0), SAMPLE],
  dayPeriod: [Date.UTC(2003, 0, 1, 1), Date.UTC(2003, 0, 1, 23)],
};
/** The lists that may hold a field's names. @type {Record<string, string[]>} */
const LISTS = { month: ["M", "L"], weekday: ["E", "c"], era: ["G"], dayPeriod: ["a"] };
const STYLES = /** @type {const} */ (["full", "long", "medium", "short"]);

/** @param {Record<string, string[]>} choices @returns {Skeleton[]} */
const product = (choices) =>
  Object.entries(choices).reduce(
    (all, [field, values]) =>
      all.flatMap((one) => values.map((value) => (value ? { ...one, [field]: value } : one))),
    [{}],
  );

const era = ["GGG", "GGGG", "GGGGG"];
const year = ["y", "yy"];
const month = ["M", "MM", "MMM", "MMMM", "MMMMM"];
const day = ["d", "dd"];
const weekday = ["EEE", "EEEE", "EEEEE"];
const hour = ["h", "hh", "H", "HH", "K", "KK", "k", "kk"];
const [minute, second] = [
  ["m", "mm"],
  ["s", "ss"],
];
const timeZoneName = ["", "z", "zzzz", "O", "OOOO"];

/** Every skeleton that the sandbox has a pattern for, the more general first. */
const SKELETONS = /** @type {Record<string, string[]>[]} */ ([
  { era: ["", ...era], year, month, day, weekday: ["", ...weekday] },
  { era: ["", ...era], year, month: ["", ...month] },
  { month, day, weekday: ["", ...weekday] },
  { day, weekday: ["", ...weekday] },
  { month },
  { weekday },
  { hour, timeZoneName },
  { hour, minute, second: ["", ...second], timeZoneName },
  { minute, second: ["", ...second] },
  { second },
  { weekday, hour, minute, second: ["", ...second] },
  { weekday, hour },
])
  .flatMap(product)
  .map((skeleton) => ({ skeleton, depth: relativesOf(skeleton).length }))
  .sort((a, b) => Number(!!a.skeleton.weekday) - Number(!!b.skeleton.weekday) || a.depth - b.depth)
  .map(({ skeleton }) => skeleton);

/** @param {Skeleton} skeleton @returns {Intl.DateTimeFormatOptions} */
function optionsFor(skeleton) {
  const entries = Object.entries(skeleton).map(([field, letters]) => [
    field,
    Object.keys(LETTERS[field]).find(
      (value) => LETTERS[field][value] === letters.replace(/[HKk]/g, "h"),
    ),
  ]);
  return {
    ...Object.fromEntries(entries),
    hourCycle: Object.keys(HOUR_LETTERS).find(
      (cycle) => HOUR_LETTERS[cycle] === skeleton.hour?.[0],
    ),
  };
}

/** @param {Work} work */
export function correctDates({ locale, table, set }) {
  const data = table("calendar");
  const formatOf = (/** @type {object} */ options) =>
    new Intl.DateTimeFormat(locale, { calendar: "gregory", timeZone: "UTC", ...options });
  /** The lists of names that some pattern has been seen to use. */
  const settled = new Set();

  /** The list that holds these names, corrected if none does. @param {string} field @param {string[]} names @param {string} guess
   * @param {boolean} exact whether the guess has the right width */
  function listFor(field, names, guess, exact) {
    const lists = LISTS[field]
      .flatMap((letter) =>
        (exact ? [guess.length] : [3, 4, 5]).map((count) => letter.repeat(count)),
      )
      .filter((list) => data[list]);
    const score = (/** @type {string} */ list) =>
      data[list].split("|").filter((name, index) => name === names[index]).length +
      (list === guess ? 0.5 : list.length === guess.length ? 0.25 : 0);
    const best = lists
      .filter(
        (list) =>
          data[list] === names.join("|") || (!settled.has(list) && list.length === guess.length),
      )
      .sort((a, b) => score(b) - score(a))[0];
    if (best) set("calendar", best, names.join("|"));
    settled.add(best);
    return best;
  }

  /** Node's pattern, or "" if it has a field that ours cannot. @param {Intl.DateTimeFormat} format @param {string} guess */
  function measure(format, guess) {
    /** @type {Record<string, any>} */
    const resolved = format.resolvedOptions();
    const guessed = (/** @type {string} */ field) =>
      new RegExp(`\\{([${LISTS[field].join("")}]+)\\}`).exec(guess)?.[1] ?? "";
    /** @type {Map<number, Intl.DateTimeFormatPart[]>} */
    const parts = new Map();
    /** @param {string} field @param {number} date */
    function shown(field, date) {
      if (!parts.has(date)) parts.set(date, format.formatToParts(date));
      return parts.get(date)?.find(({ type }) => type === field)?.value ?? "";
    }
    const pieces = format.formatToParts(SAMPLE).map(({ type, value }) => {
      if (type === "literal") return /[{}├]/.test(value) ? undefined : value;
      if (type === "timeZoneName")
        return `{${LETTERS[type][resolved[type] ?? (resolved.timeStyle === "full" ? "long" : "short")]}}`;
      if (type === "year") return value.length === 2 ? "{yy}" : "{y}";
      const numeric =
        /^\p{Nd}+$/u.test(value) && (type !== "month" || !/long|short|narrow/.test(resolved.month));
      const letter = {
        month: "M",
        day: "d",
        hour: resolved.hour12 ? "h" : "H",
        minute: "m",
        second: "s",
      }[/** @type {string} */ (type)];
      if (numeric && letter) return `{${letter.repeat(value.length)}}`;
      if (!NAMED[type]) return undefined;
      const names = NAMED[type].map((date) => shown(type, date));
      if (
        type === "dayPeriod" &&
        (shown(type, Date.UTC(2003, 0, 1, 10)) !== names[0] ||
          shown(type, Date.UTC(2003, 0, 1, 14)) !== names[1])
      ) {
        return undefined;
      }
      const width =
        type === "dayPeriod" ? 3 : (LETTERS[type][resolved[type]] ?? guessed(type)).length;
      const list = listFor(
        type,
        names,
        (guessed(type)[0] ?? LISTS[type][0]).repeat(Math.max(width, 3)),
        type in resolved,
      );
      return list && `{${list}}`;
    });
    return pieces.includes(undefined) ? "" : pieces.join("");
  }

  /** @param {string} pattern */
  const plain = (pattern) =>
    pattern
      .replace("{L}", "{M}")
      .replace("{LL}", "{MM}")
      .replace(/\{K+\}/, (field) => field.replaceAll("K", "h"));

  const own = new Intl.DateTimeFormat(locale, { hour: "numeric" }).resolvedOptions();
  set("calendar", "calendar", own.calendar === "gregory" ? undefined : own.calendar);
  set("calendar", "hourCycle", own.hourCycle);
  for (const style of STYLES) {
    const [date, time] = [formatOf({ dateStyle: style }), formatOf({ timeStyle: "short" })];
    set("calendar", `date.${style}`, measure(date, data[`date.${style}`]));
    set(
      "calendar",
      `time.${style}`,
      measure(formatOf({ timeStyle: style }), data[`time.${style}`]),
    );
    const text = (/** @type {Intl.DateTimeFormat} */ format) =>
      format
        .formatToParts(SAMPLE)
        .map(({ value }) => value)
        .join("");
    set(
      "calendar",
      `join.${style}`,
      text(formatOf({ dateStyle: style, timeStyle: "short" }))
        .replace(text(date), "{1}")
        .replace(text(time), "{0}"),
    );
  }
  const clock = { hour: "numeric", minute: "numeric", hourCycle: "h23" };
  const withDay = measure(formatOf({ ...clock, weekday: "short" }), "{EEE}").replace(
    /\{[Ec]+\}/,
    "{1}",
  );
  if (withDay.includes(measure(formatOf(clock), "")))
    set("calendar", "join.weekday", withDay.replace(measure(formatOf(clock), ""), "{0}"));

  // A correction to a general skeleton changes the guess for those after it, and never for those
  // before.
  for (const skeleton of SKELETONS) {
    const guess = patternFor(data, skeleton);
    const format = formatOf(optionsFor(skeleton));
    // Some of CLDR's patterns have the week's year in place of the year, and asking for their parts
    // aborts Node.
    const pattern = skeleton.year && !format.resolvedOptions().year ? "" : measure(format, guess);
    if (pattern !== plain(guess)) set("calendar", keyOf(skeleton), pattern);
  }

  // Fields may join otherwise than the styles do.
  const time = { hour: "H", minute: "m" };
  /** @type {Record<string, Skeleton>} */
  const joins = {
    full: { month: "MMMM", weekday: "EEEE" },
    long: { month: "MMMM" },
    medium: { month: "MMM" },
    short: { month: "M" },
  };
  for (const [style, fields] of Object.entries(joins)) {
    const date = { year: "y", day: "d", ...fields };
    const guess = patternFor(data, { ...date, ...time });
    const pattern = measure(formatOf(optionsFor({ ...date, ...time })), guess);
    const glue = pattern
      .replace(plain(patternFor(data, date)), "{1}")
      .replace(patternFor(data, time), "{0}");
    if (pattern !== plain(guess))
      set("calendar", `joinFields.${style}`, Object.keys(skeletonOf(glue)).length > 1 ? "" : glue);
  }
}
