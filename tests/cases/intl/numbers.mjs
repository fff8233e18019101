const show = (value, locale, options) => value.toLocaleString(locale, options);
output.plain = ["en-US", "de-DE", "de-CH", "fr-FR", "es-ES", "en-IN", "ar-EG", "sv-SE", "nb-NO"].map(
  (locale) => show(-1234567.8915, locale) + " " + show(1234, locale),
);
output.edges = [
  show(-0),
  show(NaN, "ru"),
  show(-Infinity),
  show(1e21),
  show(1e-7),
  show(2n ** 70n),
  new Intl.NumberFormat().format("12345678901234567890.1255"),
  [1234.5, null, [new Date(0), "a"]].toLocaleString("de"),
  new Float64Array([1e3, 0.5]).toLocaleString("de"),
];
output.rounding = [
  [1.005, { maximumFractionDigits: 2 }],
  [2.5, { maximumFractionDigits: 0, roundingMode: "halfEven" }],
  [-2.1, { maximumFractionDigits: 0, roundingMode: "floor" }],
  [99.96, { maximumSignificantDigits: 3, minimumSignificantDigits: 3 }],
  [1.27, { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingIncrement: 5 }],
  [3, { minimumFractionDigits: 2, trailingZeroDisplay: "stripIfInteger" }],
  [7, { minimumIntegerDigits: 2 }],
  [-0.0001, { signDisplay: "exceptZero" }],
  [12345, { useGrouping: false, signDisplay: "always" }],
].map(([value, options]) => show(value, "en", options));
output.compact = [
  [999_999, "en"],
  [1234, "en", "long"],
  [15_500_000, "de"],
  [1234, "de"],
  [123_456_789, "ja"],
  [1000, "fr", "long"],
  [5e6, "pl", "long"],
  [250_000, "en-IN"],
].map(([value, locale, compactDisplay]) => show(value, locale, { notation: "compact", compactDisplay }));
output.others = [
  show(0.1234, "fr", { style: "percent", maximumFractionDigits: 1 }),
  show(-0.5, "tr", { style: "percent" }),
  show(0.00123, "en", { notation: "scientific" }),
  show(5, "pl", { style: "unit", unit: "day", unitDisplay: "long" }),
  show(1, "en", { style: "unit", unit: "kilometer", unitDisplay: "long" }),
  show(1.5, "en", { style: "unit", unit: "megabyte" }),
];
