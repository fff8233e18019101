// Writes js/intl/corrections.json: where ICU4X's data differs from the answers of the Node that
// runs this.
// Usage: node locales/correct.mjs PATH_TO_STEPWELL
//
// scripts/follow-node runs it. Do so after a change of ICU4X, of list.mjs or of
// js/intl/{tables,skeleton}.js too, and check the result with sweep.mjs.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { completed, correctionsFor } from "../js/intl/tables.js";
import { correctDates } from "./dates.mjs";
import { LOCALES } from "./list.mjs";
import { correctNumbers, correctWords, numberTopics } from "./numbers.mjs";
import { correctZoneNames, planZones } from "./zones.mjs";

/** @typedef {import("../js/intl/tables.js").Table} Table */

/**
 * One locale as it is being corrected.
 * @typedef {object} Work
 * @property {string} locale
 * @property {(topic: string) => Table} table the data as the sandbox would now see it
 * @property {(topic: string, key: string, value: string | undefined) => void} set records a difference, if it is one
 * @property {(calls: unknown[][]) => any[]} host makes host calls
 */

const here = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "stepwell-locales-"));
execFileSync(process.execPath, [here("../bundle.mjs"), scratch]);
const shims = join(scratch, "shims.js");
writeFileSync(shims, `globalThis.hostCall = native.call;\n${readFileSync(shims, "utf8")}`);
writeFileSync(
  join(scratch, "ask.mjs"),
  `import { readFileSync, writeFileSync } from "node:fs";
   const answer = (call) => { try { return hostCall(...call); } catch { return null; } };
   writeFileSync("calls.json", JSON.stringify(JSON.parse(readFileSync("calls.json", "utf8")).map(answer)));`,
);

/** @type {Work["host"]} */
function host(calls) {
  writeFileSync(join(scratch, "calls.json"), JSON.stringify(calls));
  const args = [
    "exec",
    "ask.mjs",
    "--allow-read",
    ".",
    "--allow-write",
    ".",
    "--timeout",
    "600000",
  ];
  execFileSync(resolve(process.argv[2]), args, {
    cwd: scratch,
    env: { ...process.env, STEPWELL_SHIMS: shims },
  });
  return JSON.parse(readFileSync(join(scratch, "calls.json"), "utf8"));
}

/** @type {Record<string, Record<string, any>>} */
const corrections = {};

/** @param {string} locale @param {string[]} topics @returns {Work} */
function begin(locale, topics) {
  const answers = host(
    topics.map((topic) => ["intl.data", locale, topic.split(" ")[0], topic.split(" ")[1] ?? ""]),
  );
  const tables = new Map(
    topics.map((topic, index) => [topic, completed(topic.split(" ")[0], answers[index])]),
  );
  corrections[locale] = {};
  /** @type {Map<string, Table>} */
  const current = new Map();
  /** @param {string} topic */
  function table(topic) {
    const found = current.get(topic) ?? {
      ...tables.get(topic),
      ...correctionsFor((name) => corrections[name], locale, topic),
    };
    current.set(topic, found);
    return found;
  }
  /** @type {Work["set"]} */
  function set(topic, key, value) {
    if ((table(topic)[key] ?? null) === (value ?? null)) return;
    corrections[locale][topic] = { ...corrections[locale][topic], [key]: value ?? null };
    Object.assign(table(topic), { [key]: value ?? null });
  }
  return { locale, table, set, host };
}

const root = begin("und", numberTopics("en"));
const zoneSamples = planZones(root);
for (const currency of Intl.supportedValuesOf("currency")) {
  const digits = `${new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits}`;
  if (digits !== root.table(`currency ${currency}`).fraction)
    root.set("fractions", currency, digits);
}

/** A locale that is only its language spelled out differs in nothing but its name. @param {string} locale */
const likely = (locale) => new Intl.Locale(locale).maximize().toString();
/** Even so, a region may bring other digits, or its currency's own pattern. @param {string} locale */
const debt = (locale) =>
  (-1).toLocaleString(locale, { style: "currency", currency: "CAD", currencySign: "accounting" });
for (const locale of LOCALES) {
  const served = new Intl.NumberFormat(locale).resolvedOptions().locale;
  if (!LOCALES.includes(served))
    throw new Error(`Node serves ${locale} as ${served}, which is not listed`);
  if (served !== locale) {
    corrections[locale] = {
      resolved: { locale: served, Collator: new Intl.Collator(locale).resolvedOptions().locale },
    };
    continue;
  }
  const [language] = locale.split("-");
  const distinct =
    locale === language ||
    likely(locale) !== likely(language) ||
    debt(locale) !== debt(language) ||
    language === "ar";
  const work = begin(locale, distinct ? ["calendar", ...numberTopics(locale)] : []);
  for (const Service of /** @type {any[]} */ ([Intl.Collator, Intl.PluralRules])) {
    const resolved = new Service(locale).resolvedOptions().locale;
    work.set("resolved", Service.name, resolved === language ? undefined : resolved);
  }
  if (!distinct) continue;
  correctNumbers(work);
  correctWords(work);
  correctDates(work);
  correctZoneNames(work, zoneSamples);
}

const lines = Object.entries(corrections).map(([locale, topics]) => {
  const inner = Object.entries(topics).map(
    ([topic, table]) => `\n  ${JSON.stringify(topic)}: ${JSON.stringify(table)}`,
  );
  return `"${locale}": {${inner.join(",")}}`;
});
writeFileSync(
  here("../js/intl/corrections.json"),
  `{"node": "${process.versions.node}", "locales": {\n${lines.join(",\n")}\n}}\n`,
);
rmSync(scratch, { recursive: true });
