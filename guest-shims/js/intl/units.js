// The units of ECMA-402.

/** Those that ICU4X has names for. */
export const UNITS = `year month week day hour minute second millisecond microsecond nanosecond
  kilometer meter centimeter millimeter mile mile-scandinavian yard foot inch kilogram gram stone pound ounce
  liter milliliter gallon fluid-ounce hectare acre`.split(/\s+/);

export const OTHER_UNITS =
  `bit kilobit megabit gigabit terabit byte kilobyte megabyte gigabyte terabyte petabyte
  celsius fahrenheit degree percent`.split(/\s+/);

/** Those that the corrections supply, in English alone. */
export const ENGLISH_UNITS = [
  ...OTHER_UNITS.filter((unit) => unit !== "percent"),
  "kilometer-per-hour",
  "mile-per-hour",
];

/** Those of Intl.RelativeTimeFormat. */
export const SPANS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"];
