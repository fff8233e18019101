// Intl.Collator.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { factsOf } from "./data.js";
import { Options, chooseLocale, getCanonicalLocales, withKeywords } from "./service.js";

const CASE_ORDERS = ["upper", "lower", "false"];
/** The orders beside the default that ICU4X has, by language. */
const COLLATIONS = /** @type {Record<string, string[]>} */ ({
  de: ["phonebk"],
  es: ["trad"],
  zh: ["pinyin", "stroke"],
});
/**
 * The languages in which searching, unlike sorting, is no different from the root locale's sorting
 * in Latin text.
 */
const SEARCH_LIKE_SORT = ["en"];

export class Collator {
  #resolved;
  #description;

  /** @param {unknown} locales @param {unknown} given */
  constructor(locales, given) {
    const requested = getCanonicalLocales(locales);
    const options = new Options(given, "Intl.Collator");
    const usage = options.choice("usage", ["sort", "search"]);
    const { asked, base, keywords } = chooseLocale(requested);
    const [language] = base.split("-");
    if (usage === "search" && !SEARCH_LIKE_SORT.includes(language))
      throw unsupported(`Collation for searching in ${base}`);
    const co = options.keyword("collation") ?? keywords.co;
    if (co && !COLLATIONS[language]?.includes(co))
      throw unsupported(`The collation ${co} in the locale ${base}`);

    const [usualCaseFirst, usuallyIgnored] = call("intl.collatorDefaults", base);
    const numericInTag = keywords.kn === "" ? true : keywords.kn === "false" ? false : undefined;
    const caseFirstInTag = CASE_ORDERS.find((order) => order === keywords.kf);
    const numeric = options.boolean("numeric") ?? numericInTag ?? false;
    const caseFirst = options.oneOf("caseFirst", CASE_ORDERS) ?? caseFirstInTag ?? usualCaseFirst;
    const sensitivity = options.choice("sensitivity", ["variant", "base", "accent", "case"]);
    const ignorePunctuation = options.boolean("ignorePunctuation") ?? usuallyIgnored;
    const locale = withKeywords(factsOf(asked, "resolved").Collator ?? language, {
      co,
      kf: caseFirstInTag === caseFirst ? caseFirst : undefined,
      kn: numericInTag === numeric ? String(numeric) : undefined,
    });
    this.#resolved = {
      locale,
      usage,
      sensitivity,
      ignorePunctuation,
      collation: co || "default",
      numeric,
      caseFirst,
    };
    this.#description = `${withKeywords(base, { co, kf: caseFirst, kn: String(numeric) })} ${sensitivity} ${ignorePunctuation}`;
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @param {unknown} left @param {unknown} right @returns {number} */
  compare(left, right) {
    const [a, b] = [`${left}`, `${right}`];
    if (
      this.#resolved.usage === "search" &&
      /[\u0338\u2260\u0600-\u06ff\u0e00-\u11ff\u19b0-\u19ba\u3130-\u318f\uaa80-\ud7ff\ufb50-\ufeff]/.test(
        a + b,
      )
    ) {
      throw unsupported("Collation for searching in Arabic, Korean or Thai text");
    }
    return call("intl.compare", this.#description, a, b);
  }
}
