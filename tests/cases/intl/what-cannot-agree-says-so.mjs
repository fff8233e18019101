const at = new Date(0);
const runs = [
  () => at.toLocaleDateString("th"),
  () => at.toLocaleDateString("en-u-ca-hebrew"),
  () => at.toLocaleDateString("yo"),
  () => at.toLocaleString("en", { year: "numeric", day: "numeric" }),
  () => at.toLocaleString("en", { dayPeriod: "long" }),
  () => at.toLocaleString("en", { timeZoneName: "longGeneric" }),
  () => Intl.DateTimeFormat().formatRange(0, 1),
  () => (1).toLocaleString("en-u-nu-thai"),
  () => (1).toLocaleString("de", { style: "unit", unit: "megabyte" }),
  () => new Intl.DisplayNames("en", { type: "region" }),
  () => new Intl.Segmenter("en", { granularity: "word" }).segment("中文"),
  () => new Intl.Locale("en").weekInfo,
];
output.codes = [
  ...new Set(
    runs.map((run) => {
      try {
        return run();
      } catch (e) {
        return e.code;
      }
    }),
  ),
];
