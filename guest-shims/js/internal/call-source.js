// Finds the text of a failed `assert(...)` call, which its message quotes.

import { call } from "../core/host.js";
import { fileURLToPath } from "./url/file.js";

const FRAME = /((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/m;
const CALLEE =
  /(?<![\w$.])(?:[\w$\xc0-\uffff]+\.)*(?:[\w$]*assert[\w$]*|ok|strict)(?:\.(?:ok|strict|apply|call)|\["ok"\])*\s*\(/gi;
/** Parentheses, and the comments, strings and regular expressions in which they do not count. */
const TOKEN =
  /[()]|\/\/.*|\/\*[\s\S]*?\*\/|(["'`])(?:\\[\s\S]|(?!\1)[^\\])*\1|(?<=[(,=:!&|?]\s*)\/(?:\\.|\[.*?\]|[^/\n])+\//g;
/**
 * How far from the engine's position, which lies somewhere among the arguments, the call may reach.
 */
const REACH = 2000;

/**
 * Just past the parenthesis that closes the first one at or after `from`, or -1.
 * @param {string} text @param {number} from
 */
function endOfCall(text, from) {
  let depth = 0;
  for (const token of text.slice(from).matchAll(TOKEN)) {
    if (token[0] === "(") depth++;
    else if (token[0] === ")" && --depth === 0) return from + token.index + 1;
  }
  return -1;
}

/**
 * @param {{ stack?: string }} holder whose first frame is the call
 * @returns {string | undefined} the first line of that call
 */
export function getErrorSourceExpression(holder) {
  const [, file, line, column] = FRAME.exec(String(holder.stack).split("\n")[1]) ?? [];
  /** @type {string | null} */
  const source = file
    ? call("module.source", file.startsWith("file:") ? fileURLToPath(file) : file)
    : null;
  if (source === null) return undefined;

  const position = source
    .split("\n", +line - 1)
    .reduce((sum, text) => sum + text.length + 1, +column - 1);
  const offset = Math.max(0, position - REACH);
  const text = source.slice(offset, position + REACH);
  const at = position - offset;
  const start = [...text.matchAll(CALLEE)].findLast(
    ({ index }) => index <= at && endOfCall(text, index) > at,
  )?.index;
  if (start === undefined) return undefined;
  return text.slice(start, endOfCall(text, start)).split(/\r?\n/)[0];
}
