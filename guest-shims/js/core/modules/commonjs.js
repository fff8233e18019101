// `require`.

import { coded, invalidArgValue, validateString } from "../../internal/errors.js";
import { call } from "../host.js";
import { native } from "../native.js";
import { process } from "../process.js";
import { unsupported } from "../unsupported.js";
import { getBuiltin, isBuiltin } from "./builtins.js";
import { wrapCommonJs } from "./compiler.js";
import { isImported, requireModule } from "./esm.js";
import { folderOf } from "./names.js";

const { parse, stringify } = JSON;

/**
 * A file as the host's `module.load` gives it: its format, and its bytecode or text.
 * @typedef {[string, Uint8Array | string]} Loaded
 */

/** @type {Record<string, Module>} */
const cache = Object.create(null);

/** @type {WeakMap<Module, Module | null | undefined>} */
const parents = new WeakMap();

const loadBuiltIn = () => {
  throw unsupported("Calling a loader in require.extensions");
};

/**
 * Packages add loaders here that are seldom used, so adding one is allowed and needing it is not.
 * @type {Record<string, unknown>}
 */
const extensions = {
  __proto__: null,
  ".js": loadBuiltIn,
  ".json": loadBuiltIn,
  ".node": loadBuiltIn,
};

export class Module {
  /**
   * @param {string} [id]
   * @param {Module} [parent]
   */
  constructor(id = "", parent = undefined) {
    this.id = id;
    this.path = folderOf(id);
    /** @type {any} */
    this.exports = {};
    this.filename = id;
    this.loaded = false;
    /** @type {Module[]} */
    this.children = [];
    parents.set(this, parent);
  }

  get parent() {
    return parents.get(this);
  }

  /** The folders in which packages are looked for. */
  get paths() {
    const parts = this.path.split("/");
    const folders = parts.map((_, index) => parts.slice(0, parts.length - index).join("/"));
    return folders
      .filter((folder) => !folder.endsWith("/node_modules"))
      .map((folder) => `${folder}/node_modules`);
  }

  /** @param {string} id */
  require(id) {
    validateString(id, "id");
    if (id === "") throw invalidArgValue("id", id, "must be a non-empty string");
    const builtin = getBuiltin(id);
    if (builtin) return builtin;
    const [path, format] = resolve(id, this.path, this.filename);
    return format === "builtin" ? getBuiltin(path) : requireFile(path, format, this);
  }
}

/**
 * What each request resolved to. As on Node, a file that was found once is not looked for again.
 * @type {Map<string, [string, string]>}
 */
const resolved = new Map();

/**
 * @param {string} id
 * @param {string} folder
 * @param {string} referrer
 * @returns {[string, string]} the path and the format
 */
function resolve(id, folder, referrer) {
  if (id.startsWith("node:"))
    throw coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${id}`);
  const key = `${folder}\0${id}`;
  const found = resolved.get(key) ?? call("module.resolve", id, folder, referrer, true);
  resolved.set(key, found);
  return found;
}

/**
 * @param {string} path
 * @param {string} format
 * @param {Module} [parent]
 * @param {Loaded} [loaded] the file, if it has been read already
 * @returns {any} its exports
 */
export function requireFile(path, format, parent, loaded) {
  if (path in cache) return cache[path].exports;
  const extension = path.slice(path.lastIndexOf("."));
  if ((extensions[extension] ?? loadBuiltIn) !== loadBuiltIn)
    throw unsupported(`require.extensions["${extension}"]`);
  const [found, code] =
    loaded ?? (isImported(path) ? ["module", ""] : call("module.load", path, format, false));
  const module = new Module(path, parent);
  parent?.children.push(module);
  if (found !== "module") cache[path] = module;
  try {
    if (found === "module") module.exports = requireModule(path, code);
    else if (typeof code === "string") module.exports = parseJson(code, path);
    else run(module, native.fromBytecode(code));
  } catch (error) {
    delete cache[path];
    throw error;
  }
  cache[path] = module;
  module.loaded = true;
  return module.exports;
}

/**
 * @param {Module} module
 * @param {Function} body
 */
function run(module, body) {
  const { exports, filename, path } = module;
  return Reflect.apply(body, exports, [exports, createRequire(module), module, filename, path]);
}

/**
 * The step's own script, if it is CommonJS.
 * @type {Module | undefined}
 */
let main;

/**
 * @param {string} path
 * @param {Function} body
 * @returns {import("../../shared/handler.js").Evaluated}
 */
export function runMain(path, body) {
  const module = mainModule(path);
  const returned = run(module, body);
  module.loaded = true;
  return { exported: module.exports, returned };
}

/** @type {(path: string) => Module} */
function mainModule(path) {
  if (!main) {
    main = cache[path] = process.mainModule = Object.assign(new Module(path), { id: "." });
    parents.set(main, null);
  }
  return main;
}

/**
 * Requires files before the script that begins by requiring them is known. They see its module as
 * their parent, and its path in their stacks.
 * @param {string[]} ids
 * @param {string} path
 * @returns {Generator<boolean>} as `preload` in esm.js
 */
export function* requireAhead(ids, path) {
  for (const id of ids) {
    const source = wrapCommonJs(`require(${stringify(id)});`);
    run(mainModule(path), native.fromSource(source, path, false));
    yield true;
  }
}

/**
 * @param {string} text
 * @param {string} path
 */
function parseJson(text, path) {
  try {
    return parse(text);
  } catch (error) {
    error.message = `${path}: ${error.message}`;
    throw error;
  }
}

/** @type {(module: Module, id: string) => string[] | null} */
const lookUpFolders = (module, id) =>
  isBuiltin(id) ? null : /^\.\.?(?:\/|$)/.test(id) ? [module.path] : module.paths;

/** @param {Module} module */
export function createRequire(module) {
  /** @param {string} id */
  function require(id) {
    return module.require(id);
  }
  /**
   * @param {string} id
   * @param {{ paths?: string[] }} [options]
   */
  require.resolve = (id, options) => {
    validateString(id, "request");
    if (isBuiltin(id)) return id;
    const folders = options?.paths?.map((folder) => getBuiltin("path").resolve(folder)) ?? [
      module.path,
    ];
    let failure = coded(Error, "MODULE_NOT_FOUND", `Cannot find module '${id}'`);
    for (const folder of folders) {
      try {
        return resolve(id, folder, module.filename)[0];
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  };
  Object.assign(require.resolve, {
    paths: (/** @type {string} */ id) => lookUpFolders(module, id),
  });
  require.main = main;
  require.extensions = extensions;
  require.cache = cache;
  return require;
}

/**
 * The names that an `import` of a CommonJS file offers, found as Node finds them: without running
 * it.
 * @param {string} path
 * @param {Set<string>} [names]
 * @param {Set<string>} [seen]
 * @returns {Set<string>}
 */
export function exportNames(path, names = new Set(), seen = new Set()) {
  if (seen.has(path)) return names;
  seen.add(path);
  const json = /** @type {Uint8Array} */ (call("module.load", path, "exports", false)[1]);
  const { exports, reexports } = parse(native.decodeUtf8(json));
  for (const name of exports) names.add(name);
  for (const id of reexports) {
    try {
      const [target, format] = resolve(id, folderOf(path), path);
      if (format === "commonjs" || format === "ambiguous") exportNames(target, names, seen);
    } catch {
      // A built-in, or a file that cannot be found: running the module will say so, if it matters.
    }
  }
  return names;
}
