// Runs the step's own script, as an ES module or as CommonJS.

import fs from "node:fs";
import Module from "node:module";
import { ofModule } from "../shared/handler.js";
import { MODULE_SYNTAX } from "../shared/module-syntax.js";
import { askToTranslate, supply, supplyEntry } from "./loader.js";

const COMMONJS_VARIABLES = ["exports", "require", "module", "__filename", "__dirname"];

/**
 * `Code` in host/src/source/entry.rs.
 * @typedef {object} Code
 * @property {"module" | "commonjs" | "ambiguous"} format
 * @property {string | null} text Null for a file.
 */

/**
 * @param {string} path
 * @param {Code | null} given
 * @param {import("./ending.js").Ending} ending
 */
export function runEntry(path, given, ending) {
  /** @type {Code} */
  const { format, text } = given ?? askToTranslate("inline", null, path);
  if (format !== "module") {
    const source = (text ?? fs.readFileSync(path, "utf8")).replace(/^\ufeff/, "");
    if (compilesAsCommonJs(source, path, format === "ambiguous")) {
      // Node runs CommonJS outside a microtask, so the first ticks come before the first
      // microtasks.
      process.nextTick(runCommonJs, path, source, text !== null, ending);
      return;
    }
  }
  runModule(supplyEntry(path, text), ending);
}

/**
 * @param {string} source
 * @param {string} filename
 * @param {boolean} mayBeModule if not, a syntax error is thrown
 */
function compilesAsCommonJs(source, filename, mayBeModule) {
  try {
    require("node:vm").compileFunction(source, COMMONJS_VARIABLES, { filename });
    return true;
  } catch (error) {
    if (mayBeModule && MODULE_SYNTAX.test(source)) return false;
    throw error;
  }
}

/**
 * @param {string} path
 * @param {string} source
 * @param {boolean} isInline
 * @param {import("./ending.js").Ending} ending
 */
function runCommonJs(path, source, isInline, ending) {
  const loader = /** @type {any} */ (Module);
  const folder = require("node:path").dirname(path);
  const main = Object.assign(new loader(".", null), { filename: path, path: folder });
  main.paths = loader._nodeModulePaths(folder);
  process.mainModule = loader._cache[path] = main;
  ending.linked();
  try {
    const returned = main._compile(source, path, "commonjs");
    main.loaded = true;
    ending.evaluated({ exported: main.exports, returned: isInline ? returned : undefined });
  } catch (error) {
    ending.rejected(error);
  }
}

/**
 * @param {string} url
 * @param {import("./ending.js").Ending} ending
 */
function runModule(url, ending) {
  // No module runs until the whole graph has linked, and then this one runs first: so it divides
  // load from run.
  process.once("stepwell:linked", ending.linked);
  const first = supply("stepwell:linked", 'process.emit("stepwell:linked");');
  const start = supply(
    "stepwell:start",
    `import "${first}"; export * as entry from ${JSON.stringify(url)};`,
  );
  import(start).then(({ entry }) => ending.evaluated(ofModule(entry)), ending.rejected);
}
