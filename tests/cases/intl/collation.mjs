const words = ["z", "Ä", "a", "ä", "A", "a10", "a2", "_b", "ch", "i", "ł", "m"];
output.sorted = [
  ["en"],
  ["sv"],
  ["cs"],
  ["de-u-co-phonebk"],
  ["en", { numeric: true }],
  ["en-u-kf-upper"],
  ["en", { ignorePunctuation: true }],
].map((args) => words.toSorted(new Intl.Collator(...args).compare).join(" "));
output.sensitivity = ["base", "accent", "case", "variant"].map((sensitivity) =>
  ["á", "A"].map((other) => "a".localeCompare(other, undefined, { sensitivity })),
);
output.resolved = ["de-DE", "da-u-kn"].map((locale) => Intl.Collator(locale).resolvedOptions());
output.casing = [
  "Iİ".toLocaleLowerCase("tr"),
  "i".toLocaleUpperCase(["tr-TR"]),
  "iß".toLocaleUpperCase(),
  "\u00e9".localeCompare("e\u0301"),
];
const many = Array.from({ length: 10_000 }, (_, index) => `${"éEe"[index % 3]}${(index * 7919) % 10_007}`).sort(
  (a, b) => a.localeCompare(b, "en", { numeric: true }),
);
output.many = [...many.slice(0, 3), many.at(-1)];
