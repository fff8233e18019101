// Which digits of a number are shown.

import { call } from "../core/host.js";

const MAX_FRACTION = 100;
const MAX_SIGNIFICANT = 21;
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const MODES = [
  "halfExpand",
  "ceil",
  "floor",
  "expand",
  "trunc",
  "halfCeil",
  "halfFloor",
  "halfTrunc",
  "halfEven",
];

/**
 * A number without loss: `text` times ten to the `shift`.
 * @typedef {object} Exact
 * @property {string} text plain decimal with its sign; empty if the number is not finite
 * @property {number} shift
 * @property {boolean} negative
 * @property {boolean} nan
 */

/** @param {any} value a number, a BigInt, or text with more digits than a number holds @returns {Exact} */
export function toExact(value) {
  const primitive =
    Object(value) === value && typeof value.valueOf === "function" ? value.valueOf() : value;
  const number = typeof primitive === "bigint" ? Math.sign(Number(primitive)) : +primitive;
  const negative = number < 0 || Object.is(number, -0);
  if (!Number.isFinite(number)) return { text: "", shift: 0, negative, nan: Number.isNaN(number) };
  const written =
    typeof primitive === "string" &&
    number !== 0 &&
    /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(primitive.trim());
  const [text, shift = 0] = (
    written || typeof primitive === "bigint" ? `${primitive}`.trim().toLowerCase() : `${number}`
  ).split("e");
  return { text, shift: Number(shift), negative, nan: false };
}

/** The power of ten of the first digit that is not zero; 0 for zero. @param {string} text @param {number} shift */
export function magnitudeOf(text, shift) {
  const first = text.search(/[1-9]/);
  if (first < 0) return 0;
  const point = text.includes(".") ? text.indexOf(".") : text.length;
  return shift + point - first - (first < point ? 1 : 0);
}

/** The digit options of ECMA-402, under the names that `resolvedOptions` gives them. */
export class Rounding {
  /** @type {number | undefined} */
  minimumFractionDigits;
  /** @type {number | undefined} */
  maximumFractionDigits;
  /** @type {number | undefined} */
  minimumSignificantDigits;
  /** @type {number | undefined} */
  maximumSignificantDigits;

  /** @param {import("./service.js").Options} options @param {number} least @param {number} most @param {boolean} compact */
  constructor(options, least, most, compact) {
    this.roundingIncrement = options.integer("roundingIncrement", 1, 5000) ?? 1;
    if (!INCREMENTS.includes(this.roundingIncrement))
      throw new RangeError("roundingIncrement value is out of range.");
    this.minimumIntegerDigits = options.integer("minimumIntegerDigits", 1, MAX_SIGNIFICANT) ?? 1;
    this.roundingPriority = options.choice("roundingPriority", [
      "auto",
      "morePrecision",
      "lessPrecision",
    ]);
    this.roundingMode = options.choice("roundingMode", MODES);
    this.trailingZeroDisplay = options.choice("trailingZeroDisplay", ["auto", "stripIfInteger"]);
    const { given } = options;
    const significant =
      given.minimumSignificantDigits !== undefined || given.maximumSignificantDigits !== undefined;
    const fraction =
      given.minimumFractionDigits !== undefined || given.maximumFractionDigits !== undefined;
    const both = this.roundingPriority !== "auto";
    if (significant || both) this.#readSignificant(options);
    if (both || (!significant && (fraction || !compact))) this.#readFraction(options, least, most);
    else if (!significant) this.#useCompactDefaults();
    if (this.roundingIncrement === 1) return;
    if (this.maximumSignificantDigits) throw new TypeError("RoundingType is not fractionDigits");
    if (this.minimumFractionDigits !== this.maximumFractionDigits)
      throw new RangeError("maximumFractionDigits value is out of range.");
  }

  /** @param {import("./service.js").Options} options */
  #readSignificant(options) {
    const least = options.integer("minimumSignificantDigits", 1, MAX_SIGNIFICANT) ?? 1;
    this.minimumSignificantDigits = least;
    this.maximumSignificantDigits =
      options.integer("maximumSignificantDigits", least, MAX_SIGNIFICANT) ?? MAX_SIGNIFICANT;
  }

  /** @param {import("./service.js").Options} options @param {number} least @param {number} most */
  #readFraction(options, least, most) {
    const min = options.integer("minimumFractionDigits", 0, MAX_FRACTION);
    const max = options.integer("maximumFractionDigits", min ?? 0, MAX_FRACTION);
    this.minimumFractionDigits = min ?? Math.min(least, max ?? least);
    this.maximumFractionDigits = max ?? Math.max(most, min ?? most);
  }

  #useCompactDefaults() {
    this.minimumFractionDigits = this.maximumFractionDigits = 0;
    this.minimumSignificantDigits = 1;
    this.maximumSignificantDigits = 2;
    this.roundingPriority = "morePrecision";
  }

  /** The options that end `resolvedOptions`. */
  modeOptions() {
    const { roundingIncrement, roundingMode, trailingZeroDisplay } = this;
    const roundingPriority = trailingZeroDisplay === "auto" ? this.roundingPriority : "auto";
    return { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay };
  }

  digitOptions() {
    const {
      minimumIntegerDigits,
      minimumSignificantDigits,
      maximumSignificantDigits,
      minimumFractionDigits,
      maximumFractionDigits,
    } = this;
    return {
      minimumIntegerDigits,
      minimumFractionDigits,
      maximumFractionDigits,
      minimumSignificantDigits,
      maximumSignificantDigits,
    };
  }

  /** The digits to show, with a point and without a sign. @param {string} text @param {number} shift @returns {string} */
  apply(text, shift) {
    const {
      maximumSignificantDigits: significant,
      maximumFractionDigits: fraction,
      roundingIncrement,
    } = this;
    const before = magnitudeOf(text, shift);
    const bySignificance = significant === undefined ? 0 : before - significant + 1;
    const finer = this.roundingPriority === "morePrecision";
    let useSignificant =
      fraction === undefined ||
      (significant !== undefined && bySignificance <= -fraction === finer);
    let [magnitude, increment] = [
      useSignificant ? bySignificance : 0 - (fraction ?? 0),
      roundingIncrement,
    ];
    for (; increment % 10 === 0; increment /= 10) magnitude++;
    /** @type {string} */
    const rounded = call("intl.round", text, shift, magnitude, increment, this.roundingMode);
    // A carry moves the last significant digit up, and that may turn a narrow choice the other way.
    if (
      significant &&
      bySignificance === -(fraction ?? Number.NaN) &&
      magnitudeOf(rounded, 0) > before
    )
      useSignificant = !finer;

    const least = useSignificant
      ? (this.minimumSignificantDigits ?? 1) - 1 - magnitudeOf(rounded, 0)
      : this.minimumFractionDigits;
    if (!least || least < 0) return rounded;
    const [whole, part = ""] = rounded.split(".");
    return !part && this.trailingZeroDisplay === "stripIfInteger"
      ? whole
      : `${whole}.${part.padEnd(least, "0")}`;
  }
}
