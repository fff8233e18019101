const nameOf = (timeZone, timeZoneName, date, locale = "en-US") =>
  new Date(date).toLocaleTimeString(locale, { timeZone, timeZoneName });
for (const zone of [
  "UTC",
  "Europe/London",
  "Europe/Warsaw",
  "America/Los_Angeles",
  "Asia/Kathmandu",
  "Pacific/Honolulu",
]) {
  output[zone] = [
    nameOf(zone, "short", "2024-01-15"),
    nameOf(zone, "long", "2024-07-15"),
    nameOf(zone, "longOffset", "2024-07-15"),
    nameOf(zone, "short", "2024-07-15", "de"),
    nameOf(zone, "short", "1965-01-15"),
  ];
}
output.ids = ["europe/warsaw", "Asia/Kolkata", "US/Pacific", "Etc/GMT", "Etc/GMT+5", "PST"].map(
  (timeZone) => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
);
process.env.TZ = "Europe/Warsaw";
output.named = [new Date("2024-07-01"), new Date(-1e12), new Date("1900-01-15")].map((date) =>
  `${date}`.replace(/.*\(/, "("),
);
