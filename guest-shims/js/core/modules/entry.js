// The step's own script, as an ES module or as CommonJS.

import { ofModule } from "../../shared/handler.js";
import { call } from "../host.js";
import { native } from "../native.js";
import { runMicrotasks } from "../ticks.js";
import { isBuiltin } from "./builtins.js";
import { requireAhead, runMain } from "./commonjs.js";
import { wrapCommonJs } from "./compiler.js";
import { compileMain, importsOf, link, preload } from "./esm.js";
import { leadingRequires } from "./leading-requires.js";

/** What stands for the type of an import that is a `require`. */
const REQUIRED = "require";
/** A longer script is a bundle, and a copy of its text would count against its memory. */
const MAX_SEARCHED = 256 << 10;

/**
 * @typedef {object} Entry
 * @property {() => import("./esm.js").Import[]} imports
 * @property {() => void} link Loads all that it imports.
 * @property {(done: (entry: import("../../shared/handler.js").Evaluated) => void, fail: (error: unknown) => void) => void} evaluate
 */

/**
 * Compiles the script, and neither loads its imports nor runs it.
 * @param {string} path
 * @returns {Entry}
 */
export function loadEntry(path) {
  const loaded = call("module.entry", false);
  let entry;
  try {
    entry = compile(path, loaded[0], loaded[1]);
  } catch {
    // Most inline code is a module as it stands. The host looks for a top-level `return` only in
    // code that is not.
    const reshaped = call("module.entry", true);
    entry = compile(path, reshaped[0], reshaped[1]);
  }
  if (typeof entry === "function") return commonJsEntry(path, entry, loaded[1]);
  unit = entry;
  return moduleEntry;
}

/**
 * @param {string} path
 * @param {string} format
 * @param {Uint8Array | string} code
 * @returns {import("./esm.js").Unit | Function}
 */
function compile(path, format, code) {
  if (format === "module") return compileMain(path, code);
  return typeof code === "string"
    ? native.fromSource(wrapCommonJs(code), path, false)
    : native.fromBytecode(code);
}

/** @type {import("./esm.js").Unit} */
let unit;

/**
 * Most steps are modules. What is made here, before the snapshot, costs them no time and no pages.
 * @type {Entry}
 */
const moduleEntry = {
  imports: () => importsOf(unit),
  link: () => link(unit),
  evaluate(done, fail) {
    const evaluation = /** @type {Promise<void>} */ (native.evaluateModule(unit.record));
    if (native.promiseState(evaluation)[0] === 1) done(evaluated());
    else evaluation.then(() => done(evaluated()), fail);
    // Node evaluates a module inside a microtask, so the first microtasks come before the first
    // ticks.
    runMicrotasks();
  },
};

const evaluated = () => ofModule(native.moduleNamespace(unit.record));

/** @type {(path: string, body: Function, code: Uint8Array | string) => Entry} */
const commonJsEntry = (path, body, code) => ({
  imports() {
    if (code.length > MAX_SEARCHED) return [];
    const source = typeof code === "string" ? code : call("module.source", path);
    const ids = leadingRequires(source ?? "");
    return ids.every(isBuiltin) ? [] : ids.map((id) => [id, REQUIRED]);
  },
  link() {},
  evaluate(done, fail) {
    try {
      const { exported, returned } = runMain(path, body);
      done({ exported, returned: typeof code === "string" ? returned : undefined });
    } catch (error) {
      fail(error);
    }
  },
});

/**
 * Does what a script with these imports does first, one move at a time.
 * @param {import("./esm.js").Import[]} imports
 * @param {string} path
 * @returns {Generator<boolean>}
 */
export function importAhead(imports, path) {
  if (imports[0][1] !== REQUIRED) return preload(imports, path);
  return requireAhead(
    imports.map(([id]) => id),
    path,
  );
}
