import { DateTime, Duration, Info } from "luxon";
const at = DateTime.fromISO("2024-03-10T06:30:00Z").setZone("America/New_York");
const presets = Object.getOwnPropertyNames(DateTime).filter((name) => /^(DATE|TIME)/.test(name));
output.presets = presets.map((name) => at.toLocaleString(DateTime[name]));
output.r = [
  DateTime.now().zoneName,
  at.plus({ hours: 1 }).toISO(),
  at.offsetNameLong,
  at.setLocale("pl").toFormat("cccc d MMMM LLLL y G a ZZZZ"),
  DateTime.fromFormat("5 März 2024", "d MMMM y", { locale: "de" }).toISO(),
  at.toRelative({ base: at.plus({ days: 3 }), locale: "fr" }),
  Duration.fromObject({ hours: 1, minutes: 30 }).toHuman(),
  Info.weekdays("short", { locale: "es" }),
  Info.isValidIANAZone("Mars/Base"),
  at.weekNumber,
];
