const midnight = new Date(0);
output.hours = [false, true].map((hour12) =>
  ["en-US", "en-GB"].map((locale) => midnight.toLocaleTimeString(locale, { hour12, timeZone: "UTC" })),
);
output.offsets = ["+05:30", "-08"].map((timeZone) => midnight.toLocaleString("sv", { timeZone }));
output.scientific = (1234.5).toLocaleString("en", { style: "currency", currency: "JPY", notation: "scientific" });
output.fraction = (0.5).toLocaleString("en", { minimumFractionDigits: 25 });
output.plurals = new Intl.PluralRules("ar").resolvedOptions();
