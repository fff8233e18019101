// Compares Node's names for time zones with ICU4X's.

import { withPlainSigns } from "../js/intl/tables.js";

/** @typedef {import("./correct.mjs").Work} Work */
/** @typedef {{ id: string, zone: string, style: string, time: number }} Sample */

const FIRST_YEAR = 1970;
const LAST_YEAR = 2026;
/** With more differences than this in one style, a locale does without it. */
const MAX_CORRECTIONS = 300;
/** ICU's own abbreviations, and the database's oldest names. */
const LEGACY =
  `ACT AET AGT ART AST BET BST CAT CNT CST CTT EAT ECT IET IST JST MIT NET NST PLT PNT PRT PST SST VST
  CET EET EST HST MET MST WET CST6CDT EST5EDT MST7MDT PST8PDT`.split(/\s+/);

/** @param {string} locale @param {Sample[]} samples */
function nodeNames(locale, samples) {
  /** @type {Map<string, Intl.DateTimeFormat>} */
  const formats = new Map();
  return samples.map(({ zone, style, time }) => {
    const options = {
      timeZone: zone,
      timeZoneName: /** @type {any} */ (style),
      hour: /** @type {const} */ ("numeric"),
    };
    const format = formats.get(zone + style) ?? new Intl.DateTimeFormat(locale, options);
    formats.set(zone + style, format);
    return format.formatToParts(time).find(({ type }) => type === "timeZoneName")?.value ?? "";
  });
}

/** @param {Work} work @param {string} locale @param {Sample[]} samples @returns {string[]} */
const ourNames = ({ host }, locale, samples) =>
  host(samples.map(({ id, style, time }) => ["intl.zoneName", locale, style, id, time]));

/**
 * Records what holds in every locale, and picks a date for each name that each zone has had.
 * @param {Work} work
 * @returns {Sample[]}
 */
export function planZones(work) {
  const offsets = Array.from({ length: 26 }, (_, index) => index - 14).map(
    (hours) => `Etc/GMT${hours < 0 ? hours : `+${hours + 1}`}`,
  );
  const zones = [...Intl.supportedValuesOf("timeZone"), ...offsets, "UTC"];
  /** @type {string[]} */
  const ids = work.host([...zones, ...LEGACY].map((zone) => ["intl.zone", zone]));
  for (const [index, zone] of [...zones, ...LEGACY].entries()) {
    const shown = new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone;
    if (LEGACY.includes(zone) && ids[index] !== ids[zones.indexOf(shown)])
      work.set("zones", zone.toLowerCase(), shown);
    if (!LEGACY.includes(zone) && zone !== "UTC" && ids[index] !== shown)
      work.set("zones", ids[index].toLowerCase(), shown);
  }

  /** @type {number[]} */
  const times = [];
  for (let year = LAST_YEAR; year >= FIRST_YEAR; year--)
    times.push(Date.UTC(year, 6, 15), Date.UTC(year, 0, 15));
  const all = zones.flatMap((zone, index) =>
    ["long", "short"].flatMap((style) =>
      times.map((time) => ({ id: ids[index], zone, style, time })),
    ),
  );
  const [theirs, ours] = [nodeNames("en", all), ourNames(work, "en", all)];
  /** @type {Map<string, string>} */
  const meanings = new Map();
  const samples = all.filter(({ id, style, time }, index) => {
    if (work.table(`namedSince ${style}`)[id]) return false;
    const key = `${id} ${style} ${ours[index]}`;
    const known = meanings.get(key);
    meanings.set(key, known ?? theirs[index]);
    // Only names in use are corrected, and only as far back as they meant the same.
    const wrong = known
      ? known !== theirs[index]
      : time < Date.UTC(LAST_YEAR) && ours[index] !== theirs[index];
    if (wrong)
      work.set(`namedSince ${style}`, id, new Date(time + 184 * 864e5).toISOString().slice(0, 10));
    return !known && !wrong;
  });
  const byOffset = samples.filter(({ style }) => style === "long");
  return [
    ...samples,
    ...["longOffset", "shortOffset"].flatMap((style) =>
      byOffset.map((sample) => ({ ...sample, style })),
    ),
  ];
}

/** @param {Work} work @param {Sample[]} samples */
export function correctZoneNames(work, samples) {
  const [theirs, found] = [nodeNames(work.locale, samples), ourNames(work, work.locale, samples)];
  const agreeing = (/** @type {string[]} */ names) =>
    names.filter((name, index) => name === theirs[index]).length;
  const plainSigns = agreeing(found.map(withPlainSigns)) > agreeing(found);
  const ours = plainSigns ? found.map(withPlainSigns) : found;
  work.set("zoneOffsets", "plainSigns", plainSigns ? "yes" : undefined);
  for (const kind of ["long", "short", "Offset"]) {
    const topic = kind === "Offset" ? "zoneOffsets" : `zoneNames ${kind}`;
    /** For each name of ours, what Node says in each zone; "" if that varies. @type {Map<string, Map<string, string>>} */
    const names = new Map();
    samples.forEach(({ id, style }, index) => {
      if (!style.endsWith(kind)) return;
      const byZone = names.get(ours[index]) ?? new Map();
      byZone.set(id, (byZone.get(id) ?? theirs[index]) === theirs[index] ? theirs[index] : "");
      names.set(ours[index], byZone);
    });
    /** @type {Record<string, string>} */
    const differences = {};
    for (const [name, byZone] of names) {
      const answers = [...byZone.values()];
      const count = (/** @type {string} */ answer) =>
        answers.filter((other) => other === answer).length;
      const usual = [name, ...new Set(answers)].sort((a, b) => count(b) - count(a))[0];
      if (usual !== name) differences[name] = usual;
      for (const [id, answer] of byZone)
        if (answer !== usual) differences[`${id} ${name}`] = answer;
    }
    const table =
      Object.keys(differences).length > MAX_CORRECTIONS ? { refused: "yes" } : differences;
    const present = (/** @type {string} */ key) =>
      key === "refused" || names.has(key) || names.has(key.slice(key.indexOf(" ") + 1));
    for (const key of [...Object.keys(work.table(topic)).filter(present), ...Object.keys(table)])
      work.set(topic, key, Reflect.get(table, key));
  }
}
