// Teaches Node's loaders the entry and TypeScript, which the host resolves and translates.

import fs from "node:fs";
import Module from "node:module";
import url from "node:url";
import { makeRuntime, RUNTIME } from "../shared/runtime.js";
import { ask } from "./channel.js";
import { cascadedLoader } from "./internals.js";

const { readFileSync } = fs;
const { fileURLToPath, pathToFileURL } = url;
const { createRequire, isBuiltin } = Module;
const commonJsLoader = /** @type {any} */ (Module);

const TYPESCRIPT = /^file:[^?#]*\.(?:[cm]?ts|tsx)(?:[?#]|$)/;
const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;

/**
 * The modules that are not read from their URLs.
 * @type {Map<string, string>}
 */
const supplied = new Map();
/**
 * The JSON files that TypeScript imports, which needs no attribute for them.
 * @type {Set<string>}
 */
const jsonImports = new Set();
let entryUrl = "";

/**
 * @param {string} specifier
 * @returns {object | undefined} nothing for what Node resolves by itself
 */
function resolve(specifier) {
  if (specifier === RUNTIME && !supplied.has(RUNTIME)) supplyRuntime();
  if (specifier !== entryUrl && !supplied.has(specifier)) return undefined;
  return { __proto__: null, url: specifier, format: "module", shortCircuit: true };
}

function supplyRuntime() {
  const value = makeRuntime(createRequire, fileURLToPath, () => process.argv[1]);
  Object.defineProperty(process, Symbol.for(RUNTIME), { value });
  supply(
    RUNTIME,
    `import process from "node:process"; export default process[Symbol.for("${RUNTIME}")];`,
  );
}

/**
 * What Node must be asked for, to find what TypeScript means by a specifier.
 * @param {string} specifier
 * @param {string | undefined} importer a URL
 * @returns {string} an absolute path, or a specifier
 */
function respell(specifier, importer) {
  if (!importer || !TYPESCRIPT.test(importer) || isBuiltin(specifier) || HAS_SCHEME.test(specifier))
    return specifier;
  return ask("respell", { specifier, importer: fileURLToPath(importer) }) ?? specifier;
}

/** @type {(specifier: string, importer: string | undefined) => string} */
function respellImport(specifier, importer) {
  const spelling = respell(specifier, importer);
  const href =
    spelling !== specifier && spelling.startsWith("/") ? pathToFileURL(spelling).href : spelling;
  if (href !== specifier && href.endsWith(".json")) jsonImports.add(href);
  return href;
}

/**
 * @param {string} href
 * @param {any} context
 * @returns {object | undefined} nothing for what Node loads by itself
 */
function load(href, context) {
  let source = supplied.get(href);
  if (source === undefined && TYPESCRIPT.test(href)) source = translated(fileURLToPath(href));
  if (href === entryUrl) source = asMain(source ?? readFileSync(fileURLToPath(href), "utf8"));
  if (
    jsonImports.has(href) &&
    !(context.importAttributes ?? context.importAssertions)?.type &&
    !isRequire(context)
  ) {
    source = `export default JSON.parse(${JSON.stringify(readFileSync(fileURLToPath(href), "utf8").trim())});`;
  }
  if (source === undefined) return undefined;
  return { __proto__: null, format: "module", source, responseURL: href, shortCircuit: true };
}

/** @type {(context: { conditions?: Iterable<string> }) => boolean} */
const isRequire = (context) => [...(context.conditions ?? [])].includes("require");

/** @type {(path: string) => string} */
function translated(path) {
  teachRequireTypeScript();
  return askToTranslate("strip", path, path).text;
}

/**
 * @param {"strip" | "inline"} kind
 * @param {string | null} body
 * @param {string} path of the code, for the place of a syntax error
 */
export function askToTranslate(kind, body, path) {
  const { Ok: code, Err: fault } = ask(kind, body);
  if (!fault) return code;
  const error = new SyntaxError(fault.message);
  error.stack = `SyntaxError: ${fault.message}\n    at ${path}:${fault.line}:${fault.column}`;
  throw error;
}

/**
 * Node sets `import.meta.main` only for a file on its command line, and only since 22.18.
 * @param {string} text
 */
function asMain(text) {
  const source = text.replace(/^\ufeff/, "");
  if (!/\bimport\s*\.\s*meta\b/.test(source) || !/\bmain\b/.test(source)) return source;
  return source.replace(/^(#!.*\r?\n)?/, "$1import.meta.main = true;");
}

/**
 * Before these releases, a load hook leaves the CommonJS that is imported a `require` with no
 * `cache`.
 */
function hooksAreSound() {
  const [major, minor, patch] = process.versions.node.split(".").map(Number);
  const firstSound = /** @type {Record<number, number>} */ ({ 22: 22_001, 24: 11_001, 25: 1_000 });
  return major > 25 || minor * 1000 + patch >= (firstSound[major] ?? Infinity);
}

/** @typedef {(name: string, context: any, next: Function) => unknown} Hook */

function installHooks() {
  /** @type {{ resolve: Hook, load: Hook }} */
  const hooks = {
    resolve: (specifier, context, next) =>
      resolve(specifier) ??
      next(isRequire(context) ? specifier : respellImport(specifier, context.parentURL), context),
    load: (href, context, next) => load(href, context) ?? next(href, context),
  };
  commonJsLoader.registerHooks(hooks);
}

function patchLoaders() {
  const loader = cascadedLoader();
  /** @type {(method: string, own: (next: Function, ...args: any[]) => unknown) => void} */
  const wrap = (method, own) => {
    const next = loader[method]?.bind(loader);
    if (next) loader[method] = own.bind(undefined, next);
  };
  for (const method of ["resolve", "resolveSync"]) {
    wrap(method, (next, specifier, importer, ...rest) => {
      return resolve(specifier) ?? next(respellImport(specifier, importer), importer, ...rest);
    });
  }
  wrap("load", async (next, href, context) => load(href, context) ?? next(href, context));
  for (const extension of [".ts", ".mts", ".cts"]) {
    /** @type {(module: any, path: string) => void} */
    const value = (module, path) => module._compile(translated(path), path, "module");
    // One that is listed would be tried for every name that has no extension.
    Object.defineProperty(commonJsLoader._extensions, extension, {
      value,
      writable: true,
      configurable: true,
    });
  }
}

export function installLoader() {
  if (hooksAreSound()) installHooks();
  else patchLoaders();
}

let requireKnowsTypeScript = false;

/**
 * It waits until it is needed, since each wrapper takes one of the ten frames in the stack of a
 * failed `require`.
 */
function teachRequireTypeScript() {
  if (requireKnowsTypeScript) return;
  requireKnowsTypeScript = true;
  const resolveFilename = commonJsLoader._resolveFilename;
  /** @type {(specifier: string, parent: { filename?: string } | undefined, ...rest: unknown[]) => string} */
  commonJsLoader._resolveFilename = (specifier, parent, ...rest) => {
    const importer = /\.[cm]?ts$/.test(parent?.filename ?? "")
      ? pathToFileURL(`${parent?.filename}`).href
      : undefined;
    return resolveFilename.call(Module, respell(specifier, importer), parent, ...rest);
  };
}

/**
 * @param {string} name
 * @param {string} source
 */
export function supply(name, source) {
  supplied.set(name, source);
  return name;
}

/**
 * Makes the entry an ES module, whatever its name and package.json say.
 * @param {string} path
 * @param {string | null} source if it is no file
 * @returns {string} its URL
 */
export function supplyEntry(path, source) {
  entryUrl = pathToFileURL(path).href;
  return source === null ? entryUrl : supply(entryUrl, source);
}

/** Has Node load its own machinery, so that the script's deadline does not pay for it. */
export function warmLoader() {
  return import(supply("stepwell:warm", ""));
}

/** Goes the way of an entry: an import that loads a file, and one that loads nothing. */
export async function warmFileLoading() {
  await import(
    supply(
      "stepwell:warm-files",
      `import "stepwell:warm"; import "${supplyEntry("/dev/null", null)}";`,
    )
  );
}
