// How ICU4X's tables are completed and corrected. This file makes no host call, so that the program
// that writes corrections.json can use it.

/** @typedef {Record<string, string>} Table */

/**
 * A regional locale has its language's corrections beneath its own.
 * @param {(locale: string) => Record<string, Table> | undefined} topicsOf @param {string} locale @param {string} topic
 * @returns {Table}
 */
export const correctionsFor = (topicsOf, locale, topic) => ({
  ...topicsOf(locale.split("-")[0])?.[topic],
  ...topicsOf(locale)?.[topic],
});

/** @param {Table} table */
function completedNumber(table) {
  const { minus, decimal, group } = table;
  /** @param {string} key */
  const signed = (key) =>
    table[`${key}-`]
      ? table[`${key}-`].replace(minus, "{-}").replace(/(?<!\{)-/, "{-}")
      : `{-}${table[key]}`;
  return {
    ...table,
    "standard-": signed("standard"),
    "accounting-": signed("accounting"),
    currencyDecimal: decimal,
    currencyGroup: group,
    exponent: "E",
    nan: "NaN",
    infinity: "∞",
  };
}

/** ICU4X writes one letter where three mean the same. @param {string} pattern */
const spelledOut = (pattern) =>
  pattern
    .replace(/\{([EGa])\1?\}/g, "{$1$1$1}")
    .replace(/\{(e{3,})\}/g, (field) => field.replaceAll("e", "E"));

/**
 * ICU4X has long, medium and short patterns for a few sets of fields, where Node has a pattern for
 * each skeleton. These are first guesses at the latter.
 * @param {Table} source
 */
function completedCalendar(source) {
  /** @type {Table} */
  const table = { ...source };
  /** @param {string} key */
  const variants = (key) => spelledOut(source[key]).split("|");
  const skeletons = {
    ym0: "yM",
    ym0d: "yMd",
    ym0de: "yMdEEE",
    m0: "M",
    m0d: "Md",
    m0de: "MdEEE",
    y: "y",
    d: "d",
    de: "dEEE",
  };
  for (const [fields, skeleton] of Object.entries(skeletons)) {
    const all = variants(`date:${fields}`).map((pattern) =>
      pattern.replace("{yy}", "{y}").replace(/\{([Ec])\1+\}/, "{$1$1$1}"),
    );
    const eras = skeleton.startsWith("y") ? ["", "GGG"] : [""];
    for (const era of eras) {
      const [long, medium, short] = all.slice(era ? 6 : 0);
      const textual = /\{[ML]{3}/.test(medium) ? medium : long;
      table[`=${era}${skeleton}`] = short;
      if (!skeleton.includes("M")) continue;
      table[`=${era}${skeleton.replace("M", "MMM")}`] = textual.replace(
        /\{([ML])\1{3}\}/,
        "{$1$1$1}",
      );
      table[`=${era}${skeleton.replace("M", "MMMM")}`] = long;
    }
  }
  Object.assign(table, {
    "=EEE": "{ccc}",
    "=m": "{m}",
    "=s": "{s}",
    "=ms": "{mm}:{ss}",
    "=z": "{z}",
  });

  /** @param {string} time @param {string} zone */
  const zoned = (time, zone) =>
    source["glue:mtz"].replace("{0}", time).replace("{2}", zone).replace("{1}", zone);
  for (const [cycle, hour] of Object.entries({ h: "h", h0: "H" })) {
    for (const [index, skeleton] of [hour, `${hour}m`, `${hour}ms`].entries()) {
      table[`=${skeleton}`] = variants(`time:${cycle}`)[index * 3 + 1];
      table[`=${skeleton}z`] = zoned(table[`=${skeleton}`], "{z}");
    }
  }

  const [dates, times] = [variants("date:ym0d"), variants("time:j")];
  return Object.assign(table, {
    hourCycle: times[4].includes("{H") ? "h23" : "h12",
    "date.full": variants("date:ym0de")[0],
    "date.long": dates[0],
    "date.medium": dates[1],
    "date.short": dates[2],
    "time.full": zoned(times[7], "{zzzz}"),
    "time.long": zoned(times[7], "{z}"),
    "time.medium": times[7],
    "time.short": times[4],
    "join.full": source["glue:ldt"],
    "join.long": source["glue:ldt"],
    "join.medium": source["glue:mdt"],
    "join.short": source["glue:sdt"],
    "join.weekday": "{1} {0}",
  });
}

/** Adds what ICU4X lacks, or has in another shape. @param {string} topic @param {Table} table @returns {Table} */
export function completed(topic, table) {
  if (topic === "number" && table.digits) return completedNumber(table);
  return topic === "calendar" && table.MMM ? completedCalendar(table) : table;
}

/** In some locales ICU4X signs an offset as it signs a number, and Node does not. @param {string} name a zone's */
export const withPlainSigns = (name) =>
  name.replace(/\u200e?([+-])|\u200e?\u2212/, (_, sign) => sign ?? "-");
