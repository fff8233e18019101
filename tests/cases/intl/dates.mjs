const at = new Date("2024-03-05T15:04:05.067Z"),
  midnight = new Date(0);
output.usual = [
  "en-US",
  "en-GB",
  "en-CA",
  "de-DE",
  "fr-FR",
  "pl",
  "sv-SE",
  "ja-JP",
  "zh-CN",
  "ko-KR",
  "ar-EG",
  "hi-IN",
].map((locale) => at.toLocaleString(locale));
output.styles = ["full", "long", "medium", "short"].flatMap((style) =>
  ["en-US", "de", "es"].map((locale) =>
    at.toLocaleString(locale, { dateStyle: style, timeStyle: style, timeZone: "America/New_York" }),
  ),
);
output.fields = [
  ["en", { weekday: "long", year: "numeric", month: "long", day: "numeric" }],
  ["en-GB", { month: "short", day: "2-digit" }],
  ["ru", { month: "long" }],
  ["ru", { month: "long", day: "numeric" }],
  ["de", { year: "2-digit", month: "2-digit", day: "2-digit" }],
  ["en", { weekday: "short", hour: "numeric", minute: "2-digit" }],
  ["fr", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 }],
  ["en", { era: "short" }],
].map(([locale, options]) => new Intl.DateTimeFormat(locale, options).format(at));
output.midnight = [
  ["en-US", { hour12: false }],
  ["en-US", { hourCycle: "h23" }],
  ["en-GB", { hour12: true }],
  ["en-u-hc-h23"],
  ["de", { hour12: true, timeStyle: "short" }],
].map((args) => midnight.toLocaleTimeString(...args));
output.edges = [
  new Date(NaN).toLocaleString(),
  new Date(-1e14).toLocaleDateString("en", { era: "long" }),
  new Date(8.64e15).toLocaleString("en", { timeZone: "Asia/Tokyo" }),
  at.toLocaleDateString("en", { hour: "numeric" }),
  at.toLocaleTimeString("en", { weekday: "long" }),
];
const format = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "numeric" });
output.parts = [format.formatToParts(at), format.resolvedOptions(), [at].map(format.format)];
