// `import`, static and dynamic.

import { coded } from "../../internal/errors.js";
import { makeRuntime, RUNTIME } from "../../shared/runtime.js";
import { call } from "../host.js";
import { native } from "../native.js";
import { process } from "../process.js";
import { Immediate } from "../timers.js";
import { getBuiltin, isBuiltin } from "./builtins.js";
import { createRequire, exportNames, Module, requireFile } from "./commonjs.js";
import { folderOf, toPath, toUrl } from "./names.js";

/**
 * @typedef {object} Unit
 * @property {number} record The engine's module record.
 * @property {string} path What its own imports are relative to.
 * @property {Unit[] | null} imports Null until each of them has been loaded.
 * @property {boolean} isLinked
 * @property {Unit[] | null} foundIn The graph of the latest `link` that came upon it.
 * @property {Promise<void>} [read] Set by the dynamic import that loaded it.
 */

/** @typedef {Record<string, string> | undefined} Attributes */

/** The export that stands for all of a CommonJS module. */
const WHOLE = "module.exports";

/**
 * By path, followed by any query and fragment; by URL if not a file.
 * @type {Map<string, Unit>}
 */
const units = new Map();

/**
 * @param {string} key
 * @param {number} record
 * @param {string} path
 * @returns {Unit}
 */
function register(key, record, path) {
  const unit = { record, path, imports: null, isLinked: false, foundIn: null };
  units.set(key, unit);
  return unit;
}

/** @type {(path: string) => boolean} */
export const isImported = (path) => (units.get(path)?.path ?? "") !== "";

/**
 * An ES module.
 * @param {string} path
 * @param {Uint8Array | string} code
 * @param {string} [suffix] the query and fragment
 * @returns {Unit}
 */
function fromCode(path, code, suffix = "") {
  return register(path + suffix, compileModule(path, code, suffix), path);
}

/** @type {(path: string, code: Uint8Array | string, suffix: string) => number} */
const compileModule = (path, code, suffix) =>
  typeof code === "string"
    ? native.fromSource(code, toUrl(path) + suffix, true)
    : native.fromBytecode(code);

/**
 * A module whose default export is a value, and whose other exports are properties of it.
 * @param {string} key
 * @param {Iterable<string>} names
 * @param {() => any} evaluate
 * @returns {Unit}
 */
function fromValue(key, names, evaluate) {
  const named = [...names].filter((name) => name !== "default");
  const values = () => {
    const value = evaluate();
    /** @param {string} name */
    const read = (name) => {
      if (name === WHOLE) return value;
      try {
        return Object.hasOwn(value, name) ? value[name] : undefined;
      } catch {
        // As on Node, a getter that throws leaves its export undefined.
        return undefined;
      }
    };
    return [value, ...named.map(read)];
  };
  return register(key, native.syntheticModule(key, ["default", ...named], values), "");
}

/** @type {(id: string) => Unit} */
function fromBuiltin(id) {
  const key = id.startsWith("node:") ? id : `node:${id}`;
  const module = getBuiltin(key);
  return units.get(key) ?? fromValue(key, Object.keys(module), () => module);
}

/** @type {(url: string, attributes: Attributes) => Unit} */
function fromData(url, attributes) {
  const [, type, base64, body = ""] = /^data:([^,;]*)[^,]*?(;base64)?,(.*)$/s.exec(url) ?? [];
  const text = getBuiltin("buffer")
    .Buffer.from(decodeURIComponent(body), base64 ? "base64" : "utf8")
    .toString();
  checkAttributes(url, type === "application/json", attributes);
  if (type === "application/json")
    return units.get(url) ?? fromValue(url, [], () => JSON.parse(text));
  if (type !== "text/javascript" && type !== "application/javascript") {
    throw coded(
      RangeError,
      "ERR_UNKNOWN_MODULE_FORMAT",
      `Unknown module format: ${type} for URL ${url}`,
    );
  }
  return units.get(url) ?? register(url, native.fromSource(text, url, true), "");
}

/**
 * @param {string} name
 * @param {boolean} isJson
 * @param {Attributes} attributes
 */
function checkAttributes(name, isJson, attributes) {
  const type = attributes?.type;
  if (type === (isJson ? "json" : undefined)) return;
  const url = name.startsWith("/") ? toUrl(name) : name;
  if (type === undefined) {
    const message = `Module "${url}" needs an import attribute of "type: json"`;
    throw coded(TypeError, "ERR_IMPORT_ATTRIBUTE_MISSING", message);
  }
  if (type === "json")
    throw coded(
      TypeError,
      "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE",
      `Module "${url}" is not of type "json"`,
    );
  throw coded(
    TypeError,
    "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED",
    `Import attribute "type" with value "${type}" is not supported`,
  );
}

const runtime = makeRuntime(
  (path) => createRequire(new Module(path)),
  toPath,
  () => process.argv[1],
);

const TYPESCRIPT = /\.[cm]?ts$/;
const PATH = /^\.{0,2}(?:\/|$)/;
/**
 * What makes a specifier need a URL parser: a scheme, or a path with an escape, a query or a
 * fragment.
 */
const NEEDS_URL = /^[a-z][a-z\d+.-]*:|^\.{0,2}\/.*[%?#\\]/i;

/**
 * @param {string} specifier
 * @param {string} referrer
 * @returns {string} what `import.meta.resolve` gives
 */
function resolveUrl(specifier, referrer) {
  if (isBuiltin(specifier)) return specifier.startsWith("node:") ? specifier : `node:${specifier}`;
  if (PATH.test(specifier) || NEEDS_URL.test(specifier))
    return new URL(specifier, toUrl(referrer)).href;
  const [path, format] = call("module.resolve", specifier, folderOf(referrer), referrer, false);
  return format === "builtin" ? path : toUrl(path);
}

/**
 * Finds and reads the module that an import names, but not those that it imports in turn.
 * @param {string} specifier
 * @param {string} referrer
 * @param {Attributes} attributes
 * @returns {Unit}
 */
function load(specifier, referrer, attributes) {
  if (isBuiltin(specifier)) return fromBuiltin(specifier);
  if (specifier === RUNTIME) return units.get(RUNTIME) ?? fromValue(RUNTIME, [], () => runtime);
  let suffix = "";
  if (NEEDS_URL.test(specifier)) {
    const url = new URL(specifier, toUrl(referrer));
    if (url.protocol === "data:") return fromData(url.href, attributes);
    if (url.protocol === "node:") {
      throw coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
    }
    if (url.protocol !== "file:") {
      const supported =
        "Only URLs with a scheme in: file and data are supported by the default ESM loader.";
      throw coded(
        Error,
        "ERR_UNSUPPORTED_ESM_URL_SCHEME",
        `${supported} Received protocol '${url.protocol}'`,
      );
    }
    [specifier, suffix] = [toPath(url.href), url.search + url.hash];
  }
  const [path, format] = call("module.resolve", specifier, folderOf(referrer), referrer, false);
  if (format === "builtin") return fromBuiltin(path);
  // TypeScript needs no attribute to import JSON.
  if (attributes?.type || !TYPESCRIPT.test(referrer))
    checkAttributes(path, format === "json", attributes);
  const known = units.get(path + suffix);
  if (known) return known;
  const loaded = call("module.load", path, format, false);
  if (loaded[0] === "module") {
    return fromCode(
      path,
      suffix ? call("module.load", path, "module", true)[1] : loaded[1],
      suffix,
    );
  }
  const evaluate = () => requireFile(path, format, undefined, loaded);
  // JSON that does not parse is a fault of loading.
  if (format === "json") evaluate();
  return fromValue(path + suffix, format === "json" ? [] : exportNames(path).add(WHOLE), evaluate);
}

/**
 * Loads all that a module imports, at any depth, and links it.
 * @param {Unit} root
 */
export function link(root) {
  const graph = [root];
  root.foundIn = graph;
  for (let at = 0; at < graph.length; at++) {
    const unit = graph[at];
    if (!unit.imports) {
      const requests = native.moduleRequests(unit.record);
      const imports = [];
      for (let i = 0; i < requests.length; i += 2) {
        imports.push(
          (unit === main && preloaded[i / 2]) || load(requests[i], unit.path, requests[i + 1]),
        );
        native.answerRequest(unit.record, i / 2, imports[i / 2].record);
      }
      unit.imports = imports;
    }
    for (let i = 0; i < unit.imports.length; i++) {
      const imported = unit.imports[i];
      if (imported.isLinked || imported.foundIn === graph) continue;
      imported.foundIn = graph;
      graph[graph.length] = imported;
    }
  }
  native.linkModule(root.record);
  for (let at = 0; at < graph.length; at++) graph[at].isLinked = true;
}

/**
 * The step's own script, if it is an ES module. It is made before the snapshot, since each new
 * shape of object writes to pages of the engine's tables.
 * @type {Unit}
 */
const main = { record: 0, path: "", imports: null, isLinked: false, foundIn: null };
/**
 * The first imports of the script, if the step had a warm start.
 * @type {Unit[]}
 */
const preloaded = [];

/**
 * @param {string} path
 * @param {Uint8Array | string} code
 * @returns {Unit} the step's own script, with none of its imports loaded
 */
export function compileMain(path, code) {
  main.record = compileModule(path, code, "");
  main.path = path;
  units.set(path, main);
  return main;
}

/**
 * Whether a linked module, or any that it imports, has a top-level await.
 * @param {Unit} root
 */
function awaits(root) {
  const graph = new Set([root]);
  for (const unit of graph) {
    if (native.moduleAwaits(unit.record)) return true;
    for (const imported of unit.imports ?? []) graph.add(imported);
  }
  return false;
}

/** @typedef {[specifier: string, type: string | null]} Import */

/**
 * The script's imports, if any of them names a file. One that holds code of its own ends the list.
 * @param {Unit} entry
 * @returns {Import[]}
 */
export function importsOf(entry) {
  const requests = native.moduleRequests(entry.record);
  /** @type {Import[]} */
  const imports = [];
  for (let i = 0; i < requests.length && !requests[i].includes("data:"); i += 2) {
    imports.push([requests[i], requests[i + 1]?.type ?? null]);
  }
  return imports.length > 0 && imports.some(([name]) => !isBuiltin(name) && name !== RUNTIME)
    ? imports
    : [];
}

/**
 * Loads imports before the script that has them is known, and then evaluates them, for as long as
 * doing that one by one is what evaluating the script would do. After each move, it yields whether
 * that went well.
 * @param {Import[]} imports
 * @param {string} referrer
 * @returns {Generator<boolean>}
 */
export function* preload(imports, referrer) {
  for (const [specifier, type] of imports) {
    const unit = load(specifier, referrer, type === null ? undefined : { type });
    link(unit);
    preloaded.push(unit);
    yield true;
  }
  for (const unit of preloaded) {
    if (awaits(unit)) return;
    yield native.promiseState(
      /** @type {Promise<void>} */ (native.evaluateModule(unit.record)),
    )[0] === 1;
  }
}

/**
 * `require` of an ES module.
 * @param {string} path
 * @param {Uint8Array | string} code
 * @returns {unknown}
 */
export function requireModule(path, code) {
  const unit = units.get(path) ?? fromCode(path, code);
  link(unit);
  if (awaits(unit)) {
    const message =
      "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
    throw coded(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  const evaluation = native.evaluateModule(unit.record);
  if (!evaluation)
    throw coded(
      Error,
      "ERR_REQUIRE_CYCLE_MODULE",
      `Cannot require() ES Module ${path} in a cycle.`,
    );
  const [state, failure] = native.promiseState(evaluation);
  if (state === 2) throw failure;
  const namespace = native.moduleNamespace(unit.record);
  if (WHOLE in namespace) return namespace[WHOLE];
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  // Bundlers look for `__esModule` to tell a default export from the module itself.
  const source =
    'export * from "inner"; export { default } from "inner"; export const __esModule = true;';
  const facade = native.fromSource(source, `${toUrl(path)}#required`, true);
  for (let i = 0; i < native.moduleRequests(facade).length / 2; i++)
    native.answerRequest(facade, i, unit.record);
  native.linkModule(facade);
  native.evaluateModule(facade);
  return native.moduleNamespace(facade);
}

/** @type {(specifier: string, referrer: string, attributes: Attributes) => Promise<unknown>} */
async function importDynamically(specifier, referrer, attributes) {
  // Code that has no file imports as if it were the script.
  const known = units.size;
  const unit = load(
    specifier,
    /^(?:\/|file:)/.test(referrer) ? toPath(referrer) : process.argv[1],
    attributes,
  );
  link(unit);
  // Node reads a file in the background, so the importer's own microtasks and ticks come first.
  if (units.size > known && !isBuiltin(specifier))
    unit.read ??= new Promise((done) => new Immediate(done, []));
  await unit.read;
  await native.evaluateModule(unit.record);
  return native.moduleNamespace(unit.record);
}

native.onImport((settlers, referrer, specifier, attributes) => {
  importDynamically(specifier, referrer, attributes).then(settlers.resolve, settlers.reject);
});

native.onMeta((url) => {
  if (!url.startsWith("file:")) return { __proto__: null, main: false, url };
  const filename = toPath(url);
  /** @type {(specifier: string) => string} */
  const resolve = (specifier) => resolveUrl(`${specifier}`, filename);
  return {
    __proto__: null,
    dirname: folderOf(filename),
    filename,
    main: main.path !== "" && url === toUrl(main.path),
    resolve,
    url,
  };
});
