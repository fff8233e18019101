// Time zones and their names.

import { call } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import { factsOf } from "./data.js";
import { withPlainSigns } from "./tables.js";

/** A zone that is a fixed offset, such as "+05:30". */
const OFFSET = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/;

/** Where Node's name for a zone is not the zone database's. */
const aliases = () => factsOf("und", "zones");

/**
 * @param {string | undefined} given undefined means the step's zone
 * @returns {{ id: string | null, shown: string | undefined }} what the host calls it, and what Node does
 */
export function resolveZone(given) {
  const [, sign, hours, minutes = "00"] = OFFSET.exec(given ?? "") ?? [];
  if (sign) {
    const id = `${hours + minutes === "0000" ? "+" : sign}${hours}:${minutes}`;
    return { id, shown: id };
  }
  const lower = given?.toLowerCase() ?? "";
  const id = call(
    "intl.zone",
    (Object.hasOwn(aliases(), lower) ? aliases()[lower] : given) ?? null,
  );
  if (!id && lower.startsWith("systemv/")) throw unsupported(`The time zone ${given}`);
  if (!id && given !== undefined) throw new RangeError(`Invalid time zone specified: ${given}`);
  if (id === "Etc/UTC" || id === "Etc/GMT") return { id: "Etc/UTC", shown: "UTC" };
  return { id, shown: id ? (aliases()[id.toLowerCase()] ?? id) : undefined };
}

/** @param {string | null} id @param {number} time @returns {number} milliseconds east of Greenwich */
export function offsetAt(id, time) {
  if (id === "Etc/UTC") return 0;
  const [, sign, hours, minutes] = OFFSET.exec(id ?? "") ?? [];
  if (sign) return Number(`${sign}60000`) * (60 * Number(hours) + Number(minutes));
  return 1000 * call("intl.zoneOffset", id, time);
}

/** @param {string} locale @param {string} style a value of `timeZoneName` @param {string | null} id @param {number} time */
export function zoneName(locale, style, id, time) {
  if (OFFSET.test(id ?? "")) throw unsupported(`The name of the time zone ${id}`);
  // Node names no zone before 1970.
  const byOffset = style.endsWith("Offset") || (time < 0 && id !== "Etc/UTC");
  /** @type {string} */
  const found = call(
    "intl.zoneName",
    locale,
    byOffset ? style.replace(/(Offset)?$/, "Offset") : style,
    id,
    time,
  );
  const table = factsOf(locale, byOffset ? "zoneOffsets" : `zoneNames ${style}`);
  const name = factsOf(locale, "zoneOffsets").plainSigns ? withPlainSigns(found) : found;
  const corrected = table[`${id} ${name}`] ?? table[name] ?? name;
  if (
    !corrected ||
    table.refused ||
    (!byOffset && time < Date.parse(factsOf("und", `namedSince ${style}`)[id ?? ""]))
  ) {
    throw unsupported(
      `The ${style} name of the time zone ${id} in the locale ${locale}, at this date,`,
    );
  }
  return corrected;
}
