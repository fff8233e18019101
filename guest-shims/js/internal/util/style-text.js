// `util.styleText`.

import {
  invalidArgType,
  invalidArgValue,
  validateBoolean,
  validateObject,
  validateOneOf,
  validateString,
} from "../errors.js";
import { inspect } from "../inspect/inspect.js";

const HEX_COLOR = /^#(?:[\da-f]{3}){1,2}$/i;
/** Bold and dim end with the same code, so the one that is still wanted must be opened again. */
const SHARED_CLOSE = 22;

/** @param {any} stream */
function takesColor(stream) {
  if (
    !["pipe", "write", "getReader", "getWriter"].some(
      (name) => typeof stream?.[name] === "function",
    )
  ) {
    throw invalidArgType("stream", ["ReadableStream", "WritableStream", "Stream"], stream);
  }
  const forced = process.env.FORCE_COLOR;
  if (forced !== undefined) return ["", "1", "2", "3", "true"].includes(forced);
  return Boolean(stream.isTTY) && (stream.getColorDepth?.() ?? 24) > 2;
}

/** @param {any} name @returns {(string | number)[]} the codes that open and close it */
function codesOf(name) {
  if (typeof name === "string" && name.startsWith("#")) {
    if (!HEX_COLOR.test(name))
      throw invalidArgValue("format", name, "must be a valid hex color (#RGB or #RRGGBB)");
    const digits = name.length === 4 ? name.slice(1).replace(/./g, "$&$&") : name.slice(1);
    return [`38;2;${Uint8Array.fromHex(digits).join(";")}`, 39];
  }
  validateOneOf(name, "format", Object.getOwnPropertyNames(inspect.colors));
  return inspect.colors[name];
}

/** @param {string | string[]} format @param {string} text @param {{ validateStream?: boolean, stream?: object }} [options] */
export function styleText(format, text, options = {}) {
  validateString(text, "text");
  validateObject(options, "options");
  const { validateStream = true, stream } = options;
  validateBoolean(validateStream, "options.validateStream");
  const isStyled = !validateStream || takesColor(stream ?? process.stdout);
  let [before, inner, after] = ["", text, ""];
  for (const name of [format].flat()) {
    if (name === "none") continue;
    const codes = codesOf(name);
    const [open, close] = codes.map((code) => `\x1b[${code}m`);
    const reopen = codes[1] === SHARED_CLOSE ? close + open : open;
    inner = inner.replaceAll(close, (_, at, whole) =>
      at + close.length < whole.length ? reopen : close,
    );
    [before, after] = [before + open, close + after];
  }
  return isStyled ? before + inner + after : text;
}
