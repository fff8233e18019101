// `util.format`: printf-like placeholders, then the remaining arguments.

import { native } from "../../core/native.js";
import { BUILT_IN, defaults, inspect } from "./inspect.js";
import { showNumber } from "./primitives.js";

/** @typedef {import("node:util").InspectOptions | undefined} Options */

/**
 * Whether the script gave the object a way to become a string.
 * @param {any} object
 */
function hasOwnConversion(object) {
  const parts = native.proxyParts(object);
  const target = parts ? parts[0] : object;
  const conversions = ["toString", Symbol.toPrimitive].filter(
    (key) => typeof target?.[key] === "function",
  );
  for (let holder = target; holder; holder = Object.getPrototypeOf(holder)) {
    if (!conversions.some((key) => Object.hasOwn(holder, key))) continue;
    return (
      holder === target ||
      !BUILT_IN.test(Object.getOwnPropertyDescriptor(holder, "constructor")?.value?.name)
    );
  }
  return false;
}

/** @param {unknown} value */
function toJson(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError && /circular/i.test(error.message)) return "[Circular]";
    throw error;
  }
}

/** @param {number | bigint} number @param {Options} options */
const numeral = (number, options) =>
  showNumber(number, options?.numericSeparator ?? defaults.numericSeparator);

/** @type {Record<string, (value: any, options: Options) => unknown>} */
const PLACEHOLDERS = {
  s(value, options) {
    if (typeof value === "number" || typeof value === "bigint") return numeral(value, options);
    if (typeof value !== "object" || value === null || hasOwnConversion(value))
      return String(value);
    return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
  },
  d: (value, options) =>
    typeof value === "symbol"
      ? "NaN"
      : numeral(typeof value === "bigint" ? value : Number(value), options),
  i: (value, options) =>
    typeof value === "symbol"
      ? "NaN"
      : // biome-ignore lint/correctness/useParseIntRadix: Node reads a 0x prefix here
        numeral(typeof value === "bigint" ? value : Number.parseInt(value), options),
  f: (value, options) =>
    typeof value === "symbol" ? "NaN" : numeral(Number.parseFloat(value), options),
  j: toJson,
  o: (value, options) =>
    inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => "",
};

/** @param {unknown} value @param {Options} options */
function showArgument(value, options) {
  if (typeof value === "string") return value;
  return typeof value === "number" && options === undefined
    ? numeral(value, options)
    : inspect(value, options);
}

/** @param {Options} options @param {unknown[]} args */
export function formatAll(options, args) {
  if (args.length === 0) return "";
  const [first] = args;
  let next = 1;
  let text = showArgument(first, options);
  if (typeof first === "string" && args.length > 1 && first.includes("%")) {
    text = first.replace(/%[sdifjoOc%]/g, (placeholder) => {
      if (placeholder === "%%") return "%";
      return next < args.length
        ? `${PLACEHOLDERS[placeholder[1]](args[next++], options)}`
        : placeholder;
    });
  }
  while (next < args.length) text += ` ${showArgument(args[next++], options)}`;
  return text;
}

/** @param {unknown[]} args */
export const format = (...args) => formatAll(undefined, args);
