// `node:util`.

import { isDeepStrictEqual } from "../internal/deep-equal.js";
import {
  invalidArgType,
  validateAbortSignal,
  validateBoolean,
  validateOneOf,
  validateString,
} from "../internal/errors.js";
import { format, formatAll } from "../internal/inspect/format.js";
import { inspect } from "../internal/inspect/inspect.js";
import { withoutEscapes } from "../internal/inspect/styles.js";
import { TextDecoder, TextEncoder } from "../internal/text.js";
import { callbackify, debuglog, deprecate, inherits, promisify } from "../internal/util/functions.js";
import { legacy } from "../internal/util/legacy.js";
import { MIMEParams, MIMEType } from "../internal/util/mime.js";
import { parseArgs } from "../internal/util/parse-args.js";
import { toUsvString } from "../web/idl.js";
import types from "./util/types.js";

/** @param {object} options @param {unknown[]} args */
function formatWithOptions(options, ...args) {
  if (typeof options !== "object" || options === null) throw invalidArgType("inspectOptions", "Object", options);
  return formatAll(options, args);
}

/** @param {any} stream */
function takesColor(stream) {
  const forced = process.env.FORCE_COLOR;
  return forced === undefined ? Boolean(stream?.isTTY) : ["", "1", "2", "3", "true"].includes(forced);
}

/** @param {string | string[]} style @param {string} text @param {{ validateStream?: boolean, stream?: object }} [options] */
function styleText(style, text, { validateStream = true, stream } = {}) {
  validateString(text, "text");
  validateBoolean(validateStream, "options.validateStream");
  const styled = [style].flat().reduceRight((inner, name) => {
    const codes = inspect.colors[name];
    if (!codes) validateOneOf(name, "format", Object.keys(inspect.colors));
    return `\x1b[${codes[0]}m${inner}\x1b[${codes[1]}m`;
  }, text);
  // Node 20 styles a list whatever the stream.
  return !validateStream || Array.isArray(style) || takesColor(stream) ? styled : text;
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
  return signal.aborted
    ? undefined
    : new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

export { callbackify, format, inherits, inspect, promisify, types };
export default {
  ...legacy,
  aborted,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isDeepStrictEqual,
  MIMEParams,
  MIMEType,
  parseArgs,
  promisify,
  stripVTControlCharacters,
  styleText,
  TextDecoder,
  TextEncoder,
  toUSVString: toUsvString,
  types,
};
