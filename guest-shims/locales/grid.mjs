// The script that sweep.mjs runs on each backend. Options are drawn at random, with the locale as
// the seed.

import { writeFileSync } from "node:fs";

const { locale } = Reflect.get(globalThis, "input");
const DRAWS = 100;

let seed = [...locale].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2147483647, 7);
/** @template T @param {T[]} values */
function draw(values) {
  seed = (seed * 48271) % 2147483647;
  return values[seed % values.length];
}

/** Each option is given about once in `rarity` draws. @param {Record<string, unknown[]>} choices @param {number} rarity @returns {any} */
const some = (choices, rarity) =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([name, values]) =>
      draw([...Array(rarity).keys()]) ? [] : [[name, draw(values)]],
    ),
  );

/** @type {Record<string, string | null>} */
const answers = {};

/** @param {string} service @param {object} options @param {(instance: any) => unknown[]} use */
function record(service, options, use) {
  const key = `${service} ${JSON.stringify(options)}`;
  try {
    const instance = new (Reflect.get(Intl, service))(locale, options);
    answers[key] = [...use(instance), instance.resolvedOptions()]
      .map((value) => JSON.stringify(value))
      .join("\n");
  } catch (error) {
    answers[key] = error.code === "ERR_UNSUPPORTED_API" ? null : error.name;
  }
}

/** @param {{ type: string, value: string }[]} parts */
const brief = (parts) => parts.map(({ type, value }) => `${type}=${value}`).join("|");

const NUMBERS = [
  0,
  -0,
  1,
  -1,
  2,
  1.005,
  0.00123,
  21,
  999.9996,
  1000,
  -1234.5,
  15_000,
  999_999,
  2_500_000,
  1e9,
  123456789012345680000,
  10n ** 25n,
  Number.NaN,
  -Infinity,
];
const WIDTHS = ["long", "short", "narrow"];
const DIGITS = {
  minimumIntegerDigits: [2, 5],
  minimumFractionDigits: [0, 1, 2],
  maximumFractionDigits: [0, 2, 4],
  minimumSignificantDigits: [1, 3],
  maximumSignificantDigits: [1, 3, 5],
};
const LAYOUT = {
  notation: ["compact", "compact", "scientific", "engineering"],
  compactDisplay: ["long"],
  signDisplay: ["always", "never", "exceptZero", "negative"],
  useGrouping: [false, true, "min2"],
  roundingMode: [
    "ceil",
    "floor",
    "expand",
    "trunc",
    "halfCeil",
    "halfFloor",
    "halfTrunc",
    "halfEven",
  ],
};
const RARE = {
  roundingPriority: ["morePrecision", "lessPrecision"],
  roundingIncrement: [5, 25, 200],
  trailingZeroDisplay: ["stripIfInteger"],
  numberingSystem: ["latn"],
};
const CURRENCIES = "USD EUR GBP JPY CHF PLN INR BRL CNY SEK TRY KWD CAD HUF IDR ABC".split(" ");
const UNITS =
  "year month day hour minute second millisecond kilometer mile gram pound liter acre megabyte celsius mile-per-hour".split(
    " ",
  );

for (let turn = 0; turn < DRAWS; turn++) {
  const money = {
    style: "currency",
    currency: draw(CURRENCIES),
    ...some({ currencyDisplay: ["code", "name", "narrowSymbol"], currencySign: ["accounting"] }, 3),
  };
  const style = draw([
    {},
    { style: "percent" },
    money,
    money,
    { style: "unit", unit: draw(UNITS), unitDisplay: draw(WIDTHS) },
  ]);
  const options = { ...style, ...some(DIGITS, 8), ...some(LAYOUT, 4), ...some(RARE, 16) };
  const worded = options.unit || options.currencyDisplay === "name";
  record("NumberFormat", options, (format) =>
    NUMBERS.filter((value) => !worded || !(value > 1e17)).map((value) =>
      brief(format.formatToParts(value)),
    ),
  );
}

const DATES = [
  "2024-03-05T15:04:05.067Z",
  "2025-07-20T00:00:00Z",
  "1999-12-31T12:30:00Z",
  "2031-09-11T21:09:59Z",
].map(Date.parse);
const NUMERIC = ["numeric", "2-digit"];
const STYLES = ["full", "long", "medium", "short"];
const ZONES = [
  "UTC",
  "Europe/London",
  "America/New_York",
  "Asia/Kolkata",
  "Australia/Sydney",
  "Europe/Warsaw",
  "America/Sao_Paulo",
];
/** @type {Record<string, unknown[]>} */
const FIELDS = {
  y: NUMERIC,
  M: [...NUMERIC, ...WIDTHS],
  d: NUMERIC,
  E: WIDTHS,
  G: WIDTHS,
  h: NUMERIC,
  m: NUMERIC,
  s: NUMERIC,
  S: [1, 3],
};
/** @type {Record<string, string>} */
const NAMES = {
  y: "year",
  M: "month",
  d: "day",
  E: "weekday",
  G: "era",
  h: "hour",
  m: "minute",
  s: "second",
  S: "fractionalSecondDigits",
};

for (let turn = 0; turn < 2 * DRAWS; turn++) {
  const letters =
    draw(["", "", "yMd", "yMd", "yMdE", "yM", "Md", "MdE", "GyMd", "y", "M", "d", "E", "dE"]) +
    draw(["", "", "h", "hm", "hm", "hms", "hmsS", "ms"]);
  const fields = Object.fromEntries(
    [...letters].map((letter) => [NAMES[letter], draw(FIELDS[letter])]),
  );
  const named = some({ timeZoneName: ["short", "long", "shortOffset", "longOffset"] }, 4);
  const clock = some({ hour12: [true, false], hourCycle: ["h11", "h12", "h23", "h24"] }, 4);
  const options = {
    ...(turn % 4
      ? { ...fields, ...named }
      : some({ dateStyle: STYLES, timeStyle: STYLES }, turn % 8 ? 1 : 2)),
    ...clock,
  };
  record("DateTimeFormat", { ...options, calendar: "gregory", timeZone: draw(ZONES) }, (format) => {
    // Node aborts on the parts of a pattern that has the week's year.
    const safe = !fields.year || turn % 4 === 0 || format.resolvedOptions().year;
    return [...DATES.map(format.format), safe && brief(format.formatToParts(DATES[0]))];
  });
}

const WORDS =
  `a A á à â ä ã å æ aa Aa ae b c č ç ć ch cz cs d đ dž e é E ę ğ h i I ı İ j k l ł ll lj n ñ ny o ö ø õ ő oe r ř s ş š ß ss sz t þ u ü v w x y z ž ż
  a1 a2 a10 1 10 9 _a -a a-b ab a_b € $ α Ω я Я ё е ї і ґ אב عر پ हि ক த ไท เก 한 か カ ｶ 中 文 一 啊 😀`.split(
    /\s+/,
  );
const ORDERING = {
  sensitivity: ["base", "accent", "case"],
  numeric: [true],
  caseFirst: ["upper", "lower"],
  ignorePunctuation: [true, false],
};
for (let turn = 0; turn < 6; turn++)
  record("Collator", turn ? some(ORDERING, 2) : {}, ({ compare }) => [
    WORDS.toSorted(compare).join(" "),
  ]);

for (const type of ["cardinal", "ordinal"]) {
  record("PluralRules", { type, ...some(DIGITS, 6) }, (rules) => [
    [0, 1, 1.5, 2, 3, 5, 11, 21, 22, 103, 1e6, -1].map((value) => rules.select(value)),
  ]);
}
for (const style of WIDTHS) {
  for (const numeric of ["always", "auto"]) {
    const unit = draw([
      "second",
      "minutes",
      "hour",
      "day",
      "days",
      "week",
      "month",
      "quarter",
      "year",
    ]);
    record("RelativeTimeFormat", { style, numeric, unit }, (format) =>
      [-2, -1, -0, 0, 1, 1.004, 1.5, 5, 1234, 21_000].map((value) =>
        brief(format.formatToParts(value, unit)),
      ),
    );
  }
  for (const type of ["conjunction", "disjunction", "unit"]) {
    const lists = [[], ["a"], ["a", "Iris"], ["a", "b", "ocho"], ["a", "b", "c", "d", "אב"]];
    record("ListFormat", { style, type }, (format) =>
      lists.map((list) => brief(format.formatToParts(list))),
    );
  }
}
const TEXT =
  "Dr. Who's 3.14 e-mail: a:b, a_b@c.de! 👨‍👩‍👧 🇵🇱🇩🇪 e\u0301 क्षत्रिय 한글 «Так?» Yes;  no\r\n1,000 $5 etc. and ΄Ο; Α";
for (const granularity of ["grapheme", "word", "sentence"]) {
  record("Segmenter", { granularity }, (segmenter) =>
    [...segmenter.segment(TEXT)].map(({ input, ...rest }) => rest),
  );
}

writeFileSync("answers.json", JSON.stringify(answers));
