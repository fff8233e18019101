output.plurals = [["en"], ["pl"], ["ar"], ["en", { type: "ordinal" }], ["en", { minimumFractionDigits: 1 }]].map(
  (args) => [0, 1, 2, 5, 22, 1.5].map((count) => new Intl.PluralRules(...args).select(count)).join(),
);
output.lists = [
  ["en"],
  ["en-GB"],
  ["es"],
  ["de", { type: "disjunction" }],
  ["en", { type: "unit", style: "narrow" }],
].map((args) => new Intl.ListFormat(...args).format(new Set(["a", "b", "c", "d", "Iris"])));
output.relative = [
  ["en", -1, "day", "auto"],
  ["en", -0, "hours"],
  ["pl", 5, "minute"],
  ["de", -2, "day", "auto"],
  ["en", 1234.5, "year", "auto", "short"],
].map(([locale, value, unit, numeric, style]) =>
  new Intl.RelativeTimeFormat(locale, { numeric, style }).format(value, unit),
);
const split = (granularity) => new Intl.Segmenter("en", { granularity }).segment("It's 3.5 👨‍👩‍👧! Cafe\u0301?");
output.segments = [
  [...split("grapheme")].length,
  [...split("word")].filter((part) => part.isWordLike).map((part) => part.segment),
  [...split("sentence")].map((part) => part.index),
  split("word").containing(6).segment,
];
