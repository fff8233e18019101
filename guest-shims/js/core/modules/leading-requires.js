// What a CommonJS script requires before it does anything else. A warm start can do that for it.

/** What may stand between statements, and does nothing. */
const FILLER = /[\s;]+|(?:\/\/|^#!).*|\/\*[\s\S]*?\*\/|(["'])use strict\1/y;
const REQUIRE =
  /(?:(?:const|let|var)\s+(?:[\w$]+|(\{[\w$\s,:]*\}))\s*=\s*)?require\((["'])([^"'\\\n]+)\2\)/y;
const OWN_REQUIRE = /(?:function|var)\W+require\b/;

/**
 * The list ends with a `require` whose result is used in any way but being named, since the next
 * one could change what that use sees.
 * @param {string} source code that compiles
 * @returns {string[]}
 */
export function leadingRequires(source) {
  /** @type {string[]} */
  const ids = [];
  for (let at = 0; ; ) {
    FILLER.lastIndex = REQUIRE.lastIndex = at;
    if (FILLER.test(source)) {
      at = FILLER.lastIndex;
      continue;
    }
    const found = REQUIRE.exec(source);
    if (found) ids.push(found[3]);
    if (!found || found[1]) return ids.length > 0 && OWN_REQUIRE.test(source) ? [] : ids;
    at = REQUIRE.lastIndex;
  }
}
