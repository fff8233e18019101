import { defineGlobals } from "../core/define.js";
import { intlValues } from "../core/node-exports.json";
import { Collator } from "../intl/collator.js";
import { DateTimeFormat } from "../intl/date-time-format.js";
import { Locale } from "../intl/locale.js";
import { installMethods } from "../intl/methods.js";
import { NumberFormat } from "../intl/number-format.js";
import { ListFormat, PluralRules, RelativeTimeFormat } from "../intl/phrases.js";
import { Segmenter } from "../intl/segmenter.js";
import { defineMembers, defineService, getCanonicalLocales } from "../intl/service.js";

const FORMATTER = {
  methods: ["formatToParts"],
  bound: "format",
  lacking: ["formatRange", "formatRangeToParts"],
};
const PHRASER = { methods: ["format", "formatToParts"] };

/** Node's lists. What is listed and lacking here throws when it is used. @param {unknown} key @returns {string[]} */
function supportedValuesOf(key) {
  if (!Object.hasOwn(intlValues, `${key}`)) throw new RangeError(`Invalid key : ${key}`);
  return Reflect.get(intlValues, `${key}`).split(" ");
}

// A built-in shows no source. The engine hides that of a function, and a class needs a proxy for
// it.
Locale.prototype.constructor = new Proxy(Locale, {});

const namespace = Object.defineProperty({}, Symbol.toStringTag, {
  value: "Intl",
  configurable: true,
});
defineMembers(namespace, {
  getCanonicalLocales,
  supportedValuesOf,
  DateTimeFormat: defineService("DateTimeFormat", DateTimeFormat, FORMATTER),
  NumberFormat: defineService("NumberFormat", NumberFormat, FORMATTER),
  Collator: defineService("Collator", Collator, { methods: [], bound: "compare" }),
  PluralRules: defineService("PluralRules", PluralRules, {
    methods: ["select"],
    lacking: ["selectRange"],
  }),
  RelativeTimeFormat: defineService("RelativeTimeFormat", RelativeTimeFormat, PHRASER),
  ListFormat: defineService("ListFormat", ListFormat, PHRASER),
  Locale: Locale.prototype.constructor,
  Segmenter: defineService("Segmenter", Segmenter, { methods: ["segment"] }),
});

defineGlobals({ Intl: namespace });
installMethods();
