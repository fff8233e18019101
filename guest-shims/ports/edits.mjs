// Where a port parts from the reference Node, or from the sandbox. Each edit must match exactly
// once, and tests/cases/node-ports.toml fails without it.

const DENIAL = "A denial is not an empty folder.";
const RETHROW_DENIAL = 'if (error.code === "ERR_ACCESS_DENIED") throw error;';

/** @type {Record<string, { why: string, find: string, replace: string }[]>} */
export const EDITS = {
  "_fs/_fs_glob.ts": [
    {
      why: DENIAL,
      find: "} catch {\n    return null;",
      replace: `} catch (error) { ${RETHROW_DENIAL} return null;`,
    },
    { why: DENIAL, find: "() => [],", replace: `(error) => { ${RETHROW_DENIAL} return []; },` },
    {
      why: DENIAL,
      find: "} catch {\n      val = [];",
      replace: `} catch (error) { ${RETHROW_DENIAL} val = [];`,
    },
    {
      why: "With `exclude`, a pattern may name a folder that does not exist.",
      find: "statSync(fullpath).isDirectory()",
      replace: "statSync(fullpath)?.isDirectory()",
    },
  ],
  "deps/minimatch.js": [
    {
      why: "There are no variables while the shims load.",
      find: 'typeof process.env === "object" && process.env && process.env.__MINIMATCH_TESTING_PLATFORM__ || ',
      replace: "",
    },
  ],
  "internal/streams/duplexify.js": [
    {
      why: "A generator that waits for input ends when its stream is destroyed.",
      find: "ac.abort();",
      replace: "ac.abort(err); resolve?.({ done: true, cb() {} }); resolve = null;",
    },
  ],
  "internal/streams/legacy.js": [
    {
      why: "An old stream may lack `listenerCount`.",
      find: 'EE.listenerCount(this, "error")',
      replace: 'this.listenerCount?.("error")',
    },
  ],
  "internal/streams/pipeline.js": [
    {
      why: "An error takes the place of the abort that it caused.",
      find: '(!error || error.code === "ERR_STREAM_PREMATURE_CLOSE")',
      replace:
        '(!error || error.code === "ERR_STREAM_PREMATURE_CLOSE" || error.name === "AbortError")',
    },
  ],
  "internal/streams/readable.js": [
    {
      why: "What a destination throws from `write` is its error, and not an uncaught one.",
      find: "const ret = dest.write(chunk);",
      replace: "let ret; try { ret = dest.write(chunk); } catch (error) { dest.destroy(error); }",
    },
    {
      why: "A destroyed stream does not resume.",
      find: "Readable.prototype.resume = function () {",
      replace:
        "Readable.prototype.resume = function () { if (this._readableState.destroyed) return this;",
    },
    {
      why: "A destroyed stream does not pause.",
      find: "Readable.prototype.pause = function () {",
      replace:
        "Readable.prototype.pause = function () { if (this._readableState.destroyed) return this;",
    },
  ],
  "internal/util/comparisons.ts": [
    {
      why: "A hole is not loosely equal to `undefined`.",
      find: "mode === kLoose && !innerDeepEqual(a[i], b[i], mode, memos)",
      replace: "mode === kLoose && (!hasOwn(a, i) || !innerDeepEqual(a[i], b[i], mode, memos))",
    },
    {
      why: "An object that appears twice is not a cycle.",
      find: "memos.deep = false;",
      replace: "memos.deep = false; memos.set?.delete(memos.c); memos.set?.delete(memos.d);",
    },
    {
      why: "The sandbox keeps a key's material out of the key.",
      find: 'import { kKeyObject } from "',
      replace: 'import { materialOf } from "',
    },
    {
      why: "The sandbox keeps a key's material out of the key.",
      find: "val1[kKeyObject], val2[kKeyObject]",
      replace: "materialOf(val1), materialOf(val2)",
    },
  ],
  "path/_win32.ts": [
    {
      why: "The working folder comes from `process`.",
      find: "const { Deno } = globalThis as any;",
      replace: "const Deno = { cwd: () => process.cwd(), env: { get() {} } };",
    },
    {
      why: "Off Windows, the working folder has forward slashes.",
      find: "        return path;\n      }\n    } else {",
      replace: '        return path.replaceAll("/", "\\\\");\n      }\n    } else {',
    },
  ],
};
