// `node:util`.

import { myersDiff } from "port:internal/assert/myers_diff.js";
import { isDeepStrictEqual } from "port:internal/util/comparisons.ts";
import {
  invalidArgType,
  validateAbortSignal,
  validateString,
  validateStringArray,
} from "../internal/errors.js";
import { addAbortListener } from "../internal/events/waiting.js";
import { format, formatAll } from "../internal/inspect/format.js";
import { inspect } from "../internal/inspect/inspect.js";
import { withoutEscapes } from "../internal/inspect/styles.js";
import { TextDecoder, TextEncoder } from "../internal/text.js";
import {
  callbackify,
  debuglog,
  deprecate,
  inherits,
  promisify,
} from "../internal/util/functions.js";
import { MIMEParams, MIMEType } from "../internal/util/mime.js";
import { parseArgs } from "../internal/util/parse-args.js";
import { parseEnv } from "../internal/util/parse-env.js";
import { styleText } from "../internal/util/style-text.js";
import * as system from "../internal/util/system.js";
import { toUsvString } from "../web/idl.js";
import types from "./util/types.js";

/** @param {object} options @param {unknown[]} args */
function formatWithOptions(options, ...args) {
  if (typeof options !== "object" || options === null)
    throw invalidArgType("inspectOptions", "Object", options);
  return formatAll(options, args);
}

/** @param {string} text */
function stripVTControlCharacters(text) {
  validateString(text, "str");
  return withoutEscapes(text);
}

/** @param {AbortSignal} signal @param {object} resource */
async function aborted(signal, resource) {
  if (signal === undefined) throw invalidArgType("signal", "AbortSignal", signal);
  validateAbortSignal(signal, "signal");
  if (Object(resource) !== resource) throw invalidArgType("resource", "Object", resource);
  return signal.aborted ? undefined : new Promise((resolve) => addAbortListener(signal, resolve));
}

/** @param {string | string[]} actual @param {string | string[]} expected @returns {[number, string][]} */
function diff(actual, expected) {
  if (actual === expected) return [];
  for (const [name, value] of Object.entries({ actual, expected })) {
    if (Array.isArray(value)) validateStringArray(value, name);
    else validateString(value, name);
  }
  return myersDiff(actual, expected).reverse();
}

/** @param {object} target @param {unknown} source */
const extend = (target, source) =>
  typeof source === "object" ? Object.assign(target, source) : target;

export { callbackify, format, inherits, inspect, promisify, types };
export default {
  ...system,
  _extend: extend,
  aborted,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  diff,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isArray: Array.isArray,
  isDeepStrictEqual,
  MIMEParams,
  MIMEType,
  parseArgs,
  parseEnv,
  promisify,
  stripVTControlCharacters,
  styleText,
  TextDecoder,
  TextEncoder,
  toUSVString: toUsvString,
  types,
};
