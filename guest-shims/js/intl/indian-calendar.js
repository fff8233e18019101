// India's national calendar, as a numeric date in American English. @js-temporal/polyfill asks for
// one as it loads.

import { unsupported } from "../core/unsupported.js";

const DAY = 86_400_000;
const ERA_BEGAN = 78;
/** A year starts on this day of the Gregorian year, counted from 0. */
const NEW_YEAR = 80;

/** @param {string} locale @param {import("./skeleton.js").Skeleton} skeleton @returns {string} */
export function indianPattern(locale, { year, month, day, ...others }) {
  if (
    !["en", "en-US"].includes(locale) ||
    `${year}${month}${day}` !== "yMd" ||
    Object.keys(others).length > 0
  ) {
    throw unsupported("The calendar indian, other than as a numeric date in American English,");
  }
  return "{M}/{d}/{y} {G}";
}

/** @param {number} year @returns {number} */
const daysIn = (year) => (year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 366 : 365);

/** @param {Date} local @param {number} gregorianYear @returns {Record<string, string>} by the letters of the pattern */
export function indianFields(local, gregorianYear) {
  let year = gregorianYear;
  let day = Math.round((local.getTime() - new Date(local).setUTCMonth(0, 1)) / DAY) - NEW_YEAR;
  if (day < 0) day += daysIn(--year);
  const lengths = [daysIn(year) - 335, 31, 31, 31, 31, 31, 30, 30, 30, 30, 30, 30];
  let month = 0;
  while (day >= lengths[month]) day -= lengths[month++];
  return { y: `${year - ERA_BEGAN}`, M: `${month + 1}`, d: `${day + 1}`, G: "Śaka" };
}
