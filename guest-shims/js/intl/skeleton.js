// From the fields that were asked for to a locale's pattern for them. This file makes no host call.
//
// A skeleton gives each field as CLDR's pattern letters. A calendar table has patterns under "="
// and a skeleton's letters. As in ICU, the nearest one is taken, and the fields in which it differs
// are widened to fit.

/** @typedef {import("./tables.js").Table} Table */
/** @typedef {Partial<Record<(typeof FIELDS)[number], string>>} Skeleton */

const DATE_FIELDS = /** @type {const} */ (["era", "year", "month", "day", "weekday"]);
const TIME_FIELDS = /** @type {const} */ (["hour", "minute", "second", "timeZoneName"]);
const FIELDS = [...DATE_FIELDS, ...TIME_FIELDS];

/** The letters for each value of each option, in the order of `resolvedOptions`. */
export const LETTERS = /** @type {Record<string, Record<string, string>>} */ ({
  weekday: { narrow: "EEEEE", long: "EEEE", short: "EEE" },
  era: { narrow: "GGGGG", long: "GGGG", short: "GGG" },
  year: { "2-digit": "yy", numeric: "y" },
  month: { narrow: "MMMMM", long: "MMMM", short: "MMM", "2-digit": "MM", numeric: "M" },
  day: { "2-digit": "dd", numeric: "d" },
  hour: { "2-digit": "hh", numeric: "h" },
  minute: { "2-digit": "mm", numeric: "m" },
  second: { "2-digit": "ss", numeric: "s" },
  timeZoneName: {
    long: "zzzz",
    short: "z",
    longOffset: "OOOO",
    shortOffset: "O",
    longGeneric: "vvvv",
    shortGeneric: "v",
  },
});

export const HOUR_LETTERS = /** @type {Record<string, string>} */ ({
  h11: "K",
  h12: "h",
  h23: "H",
  h24: "k",
});

/** What each pattern letter stands for, named as `formatToParts` names it. @type {Record<string, string>} */
export const FIELD_OF = {
  L: "month",
  c: "weekday",
  H: "hour",
  K: "hour",
  k: "hour",
  a: "dayPeriod",
  S: "fractionalSecond",
};
for (const [field, values] of Object.entries(LETTERS))
  for (const letters of Object.values(values)) FIELD_OF[letters[0]] = field;

/** Each step gives up one distinction. @type {[keyof Skeleton, (letters: string) => string][]} */
const GENERALISATIONS = [
  ["hour", (letters) => letters.replaceAll("K", "h").replaceAll("k", "H")],
  ["era", () => "GGG"],
  ["year", () => "y"],
  ["month", (letters) => (letters === "MMMMM" ? "MMM" : letters)],
  ["weekday", () => "EEE"],
  ["day", () => "d"],
  ["month", (letters) => (letters === "MM" ? "M" : letters)],
  ["second", () => "s"],
  ["minute", () => "m"],
  ["timeZoneName", (letters) => letters[0]],
  ["timeZoneName", () => "z"],
  ["hour", (letters) => letters[0]],
];

/** @param {Skeleton} skeleton */
export const keyOf = (skeleton) => `=${FIELDS.map((field) => skeleton[field] ?? "").join("")}`;

/** The skeleton itself, then ever more general ones. @param {Skeleton} skeleton */
export function relativesOf(skeleton) {
  const relatives = [skeleton];
  for (const [field, generalise] of GENERALISATIONS) {
    const last = relatives[relatives.length - 1];
    const letters = last[field];
    if (letters && generalise(letters) !== letters)
      relatives.push({ ...last, [field]: generalise(letters) });
  }
  return relatives;
}

/** @param {string} pattern @param {Skeleton} found @param {Skeleton} wanted */
function widened(pattern, found, wanted) {
  return pattern.replace(/\{(\w+)\}/g, (whole, /** @type {string} */ letters) => {
    const field = /** @type {keyof Skeleton} */ (FIELD_OF[letters[0]]);
    const asked = wanted[field];
    if (!asked || asked === found[field] || field === "minute" || field === "second") return whole;
    if (field === "month" && letters.length < 3 !== asked.length < 3) return whole;
    return `{${field === "timeZoneName" ? asked : letters[0].repeat(asked.length)}}`;
  });
}

/** @param {Table} table @param {Skeleton} skeleton */
function nearest(table, skeleton) {
  const found = relativesOf(skeleton).find((relative) => keyOf(relative) in table);
  return found && widened(table[keyOf(found)], found, skeleton);
}

/** @param {string} glue @param {string | undefined} date @param {string | undefined} time */
export const joined = (glue, date, time) =>
  date && time ? glue.replace(/\{([01])\}/g, (_, index) => (index === "1" ? date : time)) : "";

/**
 * @param {Table} table @param {Skeleton} skeleton with the hour in the letter of its cycle
 * @returns {string} empty if the table has nothing for these fields
 */
export function patternFor(table, skeleton) {
  const whole = nearest(table, skeleton);
  if (whole !== undefined) return whole;
  const [date, time] = [DATE_FIELDS, TIME_FIELDS].map((fields) =>
    Object.fromEntries(fields.map((field) => [field, skeleton[field]])),
  );
  if (skeleton.hour && skeleton.minute && !skeleton.timeZoneName && /^=E+$/.test(keyOf(date))) {
    return joined(table["join.weekday"], `{${skeleton.weekday}}`, nearest(table, time));
  }
  const { month, weekday } = skeleton;
  const width =
    month === "MMMM" ? (weekday ? "full" : "long") : month === "MMM" ? "medium" : "short";
  return joined(
    table[`joinFields.${width}`] ?? table[`join.${width}`],
    nearest(table, date),
    nearest(table, time),
  );
}

/** @param {string} pattern @returns {Skeleton} with the hour as "h" */
export function skeletonOf(pattern) {
  const fields = [...pattern.matchAll(/\{(\w+)\}/g)].map(([, letters]) => [
    FIELD_OF[letters[0]],
    letters,
  ]);
  /** @type {Record<string, string>} */
  const usual = { L: "M", c: "E", H: "h", K: "h", k: "h" };
  return Object.fromEntries(
    fields.map(([field, letters]) => [
      field,
      (usual[letters[0]] ?? letters[0]).repeat(letters.length),
    ]),
  );
}
