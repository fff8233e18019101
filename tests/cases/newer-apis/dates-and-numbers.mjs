const midnight = new Date(0);
output.hours = [false, true].map((hour12) =>
  ["en-US", "en-GB"].map((locale) => midnight.toLocaleTimeString(locale, { hour12, timeZone: "UTC" })),
);
output.offsets = ["+05:30", "-08"].map((timeZone) => midnight.toLocaleString("sv", { timeZone }));
output.scientific = (1234.5).toLocaleString("en", { style: "currency", currency: "JPY", notation: "scientific" });
output.fraction = (0.5).toLocaleString("en", { minimumFractionDigits: 25 });
output.plurals = new Intl.PluralRules("ar").resolvedOptions();
output.japan = ["ja", "ja-JP"].map((locale) => midnight.toLocaleTimeString(locale, { hour12: true, timeZone: "UTC" }));
output.thai = ["ab", "a-c"].sort(new Intl.Collator("th", { ignorePunctuation: false }).compare);

const indian = new Intl.DateTimeFormat("en-US-u-ca-indian", { timeZone: "UTC" });
const days = ["0000-01-01", "1900-03-22", "2023-03-21", "2024-03-20", "2024-03-21", "2024-04-20", "2025-03-21"];
output.indian = [days.map((day) => indian.format(new Date(`${day}T12:00Z`))), indian.resolvedOptions()];
output.listed = [Intl.supportedValuesOf("timeZone").includes("Europe/Warsaw"), Intl.supportedValuesOf("unit")[0]];
