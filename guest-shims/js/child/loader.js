// Loads the entry as an ES module, whatever its name and package.json say, and has the host strip TypeScript.

import fs from "node:fs";
import Module from "node:module";
import url from "node:url";
import { ask } from "./channel.js";
import { cascadedLoader } from "./internals.js";

const { readFileSync } = fs;
const { fileURLToPath, pathToFileURL } = url;
const { registerHooks } = /** @type {any} */ (Module);

const TYPESCRIPT = /^file:[^?#]*\.m?ts(?:[?#]|$)/;

/**
 * The modules that are not read from their URLs.
 * @type {Map<string, string>}
 */
const supplied = new Map();
let entryUrl = "";

/**
 * @param {string} specifier
 * @returns {object | undefined} nothing for what Node resolves by itself
 */
function resolve(specifier) {
  if (specifier !== entryUrl && !supplied.has(specifier)) return undefined;
  return { __proto__: null, url: specifier, format: "module", shortCircuit: true };
}

/**
 * @param {string} href
 * @returns {object | undefined} nothing for what Node loads by itself
 */
function load(href) {
  let source = supplied.get(href);
  if (source === undefined && TYPESCRIPT.test(href)) source = stripped(fileURLToPath(href));
  if (href === entryUrl) source = asMain(source ?? readFileSync(fileURLToPath(href), "utf8"));
  if (source === undefined) return undefined;
  return { __proto__: null, format: "module", source, responseURL: href, shortCircuit: true };
}

/** @param {string} path */
function stripped(path) {
  const { Ok: code, Err: fault } = ask("strip", path);
  if (!fault) return /** @type {string} */ (code);
  const error = new SyntaxError(fault.message);
  error.stack = `SyntaxError: ${fault.message}\n    at ${path}:${fault.line}:${fault.column}`;
  throw error;
}

/**
 * Newer releases have `import.meta.main`, and set it only for a file on their command line.
 * @param {string} text
 */
function asMain(text) {
  const source = text.replace(/^\ufeff/, "");
  if (!registerHooks || !source.includes("import.meta.main")) return source;
  return source.replace(/^(#!.*\r?\n)?/, "$1import.meta.main = true;");
}

export function installLoader() {
  if (registerHooks) {
    /** @type {(own: (name: string) => unknown) => (name: string, context: object, next: Function) => unknown} */
    const hook = (own) => (name, context, next) => own(name) ?? next(name, context);
    registerHooks({ resolve: hook(resolve), load: hook(load) });
    return;
  }
  const loader = cascadedLoader();
  const [nextResolve, nextLoad] = [loader.resolve.bind(loader), loader.load.bind(loader)];
  /** @type {(specifier: string, ...rest: unknown[]) => unknown} */
  loader.resolve = (specifier, ...rest) => resolve(specifier) ?? nextResolve(specifier, ...rest);
  /** @type {(href: string, context: object) => Promise<unknown>} */
  loader.load = async (href, context) => load(href) ?? nextLoad(href, context);
}

/**
 * @param {string} name
 * @param {string} source
 */
function supply(name, source) {
  supplied.set(name, source);
  return name;
}

/** Has Node load its own machinery, so that the script's deadline does not pay for it. */
export function warmLoader() {
  return import(supply("stepwell:warm", ""));
}

/** Goes the way of an entry: an import that loads a file, and one that loads nothing. */
export async function warmFileLoading() {
  entryUrl = pathToFileURL("/dev/null").href;
  await import(supply("stepwell:warm-files", `import "stepwell:warm"; import "${entryUrl}";`));
}

/**
 * @param {string} path
 * @param {string | null} source
 * @param {import("./ending.js").Ending} ending
 */
export function runEntry(path, source, ending) {
  entryUrl = pathToFileURL(path).href;
  if (source !== null) supply(entryUrl, source);
  // No module runs until the whole graph has linked, and then this one runs first: so it divides load from run.
  process.once("stepwell:linked", ending.linked);
  const first = supply("stepwell:linked", 'process.emit("stepwell:linked");');
  import(supply("stepwell:start", `import "${first}"; import ${JSON.stringify(entryUrl)};`)).then(
    ending.evaluated,
    ending.rejected,
  );
}
