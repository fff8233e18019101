const locale = new Intl.Locale("ZH-hant-u-nu-latn", { region: "tw", hourCycle: "h23", numeric: true });
output.r = [
  Intl.getCanonicalLocales(["EN-us", "iw", "en-US", locale]),
  locale.language,
  locale.script,
  locale.region,
  locale.baseName,
  locale.hourCycle,
  locale.numeric,
  `${locale.minimize()}`,
  `${new Intl.Locale("sr").maximize()}`,
  Intl.NumberFormat.supportedLocalesOf(["xx", "de-AT"]),
  new Intl.NumberFormat(["xx", new Intl.Locale("fr")]).resolvedOptions().locale,
  `${Intl}${locale.constructor.name}${Intl.NumberFormat()}`,
];
const runs = [
  () => Intl.NumberFormat("en_US"),
  () => Intl.NumberFormat([1]),
  () => Intl.NumberFormat("en", { style: "currency" }),
  () => Intl.NumberFormat("en", { style: "nope" }),
  () => Intl.NumberFormat("en", { maximumFractionDigits: 101 }),
  () => Intl.DateTimeFormat("en", { timeZone: "Mars/Base" }),
  () => Intl.DateTimeFormat("en", { dateStyle: "full", year: "numeric" }),
  () => Intl.DateTimeFormat().format(NaN),
  () => Intl.PluralRules(),
  () => new Intl.RelativeTimeFormat().format(1, "eon"),
];
output.faults = runs.map((run) => {
  try {
    return run();
  } catch (e) {
    return `${e}`;
  }
});
