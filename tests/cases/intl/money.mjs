const format = (locale, currency, options) =>
  new Intl.NumberFormat(locale, { style: "currency", currency, ...options });
output.symbols = [
  ["en-US", "USD"],
  ["en-US", "CHF"],
  ["en-CA", "USD"],
  ["de-DE", "eur"],
  ["de-AT", "EUR"],
  ["nl", "EUR"],
  ["ja-JP", "JPY"],
  ["pt-BR", "BRL"],
  ["en-IN", "INR"],
  ["pl", "PLN"],
  ["en", "KWD"],
  ["en", "ABC"],
].map((pair) => format(...pair).format(-12345.675));
output.options = [
  { currencyDisplay: "code" },
  { currencyDisplay: "name" },
  { currencyDisplay: "narrowSymbol" },
  { currencySign: "accounting" },
  { maximumFractionDigits: 0 },
  { notation: "compact" },
].map((options) => format("en", "CAD", options).format(-1250));
output.parts = format("de", "EUR").formatToParts(-1234.5);
output.resolved = format("en-GB", "JPY").resolvedOptions();
