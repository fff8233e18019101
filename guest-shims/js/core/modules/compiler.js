// Turns one file into what the host caches. It runs in an instance of its own, which never runs a
// script, because the engine trusts bytecode.

import { MODULE_SYNTAX } from "../../shared/module-syntax.js";
import { call } from "../host.js";
import { native } from "../native.js";
import { toUrl } from "./names.js";

// With `require`, the package gives its build in plain JavaScript.
const { parse: findExports } = require("cjs-module-lexer");

/** @type {(source: string) => string} */
export const wrapCommonJs = (source) =>
  `(function (exports, require, module, __filename, __dirname) { ${source.replace(/^#!/, "//")}\n})`;

/** @typedef {(source: string, path: string) => ["module" | "commonjs" | "exports", Uint8Array]} Compile */

/** @type {Record<string, Compile>} */
const compilers = {
  module: (source, path) => ["module", native.compile(source, toUrl(path), true)],
  commonjs: (source, path) => ["commonjs", native.compile(wrapCommonJs(source), path, false)],
  // A `.js` file whose package names no type is an ES module only if it is not CommonJS.
  ambiguous(source, path) {
    try {
      return compilers.commonjs(source, path);
    } catch (error) {
      if (!MODULE_SYNTAX.test(source)) throw error;
      return compilers.module(source, path);
    }
  },
  exports(source) {
    let found = { exports: [], reexports: [] };
    try {
      found = /** @type {any} */ (findExports(source));
    } catch {
      // As on Node, a file that the lexer cannot read has only a default export.
    }
    return ["exports", native.encodeUtf8(JSON.stringify(found))];
  },
};

export function compileForCache() {
  const [source, path, format] = /** @type {[string, string, string]} */ (call("compiler.job"));
  try {
    call("compiler.done", ...compilers[format](source, path));
  } catch (error) {
    call("compiler.failed", error.message, error.stack.split("\n").find(isPlace) ?? "");
  }
}

/** @type {(line: string) => boolean} */
const isPlace = (line) => /^ {4}at (?:file:\/\/)?\//.test(line);
