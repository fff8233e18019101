// `util.parseEnv`: the text of a `.env` file, read as Node reads it.

import { validateString } from "../errors.js";

/** A value is quoted, and may then span lines, or else ends at a comment. */
const ENTRY =
  /[ \t\n]*(?:#[^\n]*|([^=\n]*)=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|(["'`][^\n]*)|([^#\n]*))[^\n]*|[^\n]+)/gy;

/** @param {string} content @returns {Record<string, string>} */
export function parseEnv(content) {
  validateString(content, "content");
  const found = new Map();
  for (const [, name, double, single, backtick, unclosed, bare] of content
    .replaceAll("\r", "")
    .matchAll(ENTRY)) {
    const key = name?.replace(/^export /, "").trim();
    if (key)
      found.set(
        key,
        double?.replaceAll("\\n", "\n") ?? single ?? backtick ?? unclosed ?? bare.trim(),
      );
  }
  return Object.fromEntries([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
}
