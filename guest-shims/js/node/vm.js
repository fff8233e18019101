import { native } from "../core/native.js";
import { unsupported } from "../core/unsupported.js";
import {
  coded,
  invalidArgType,
  validateArray,
  validateInt32,
  validateObject,
  validateString,
  validateUint32,
} from "../internal/errors.js";
import { newContext } from "../internal/vm-context.js";

/** @typedef {import("../core/native.js").RunScript} RunScript */

const constants = Object.freeze({
  __proto__: null,
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
});
const TIMED_OUT = Symbol("timed out");
const PARAMETER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

/** @type {WeakMap<object, RunScript>} */
const contexts = new WeakMap();

/** @param {any} object */
function isContext(object) {
  if (Object(object) !== object) throw invalidArgType("object", "object", object);
  return contexts.has(object);
}

/**
 * @param {any} [object]
 * @param {any} [options]
 */
function createContext(object = {}, options = {}) {
  const isBare = object === constants.DONT_CONTEXTIFY;
  if (!isBare && isContext(object)) return object;
  validateObject(options, "options");
  const { strings, wasm } = options.codeGeneration ?? {};
  if (strings === false || wasm === false) throw unsupported("The option codeGeneration");
  if (options.microtaskMode !== undefined) throw unsupported("The option microtaskMode");
  const { global, run } = newContext(isBare ? undefined : object);
  const context = isBare ? global : object;
  contexts.set(context, run);
  return context;
}

/**
 * @param {any} context
 * @param {string} name
 */
function runnerOf(context, name) {
  if (!isContext(context))
    throw coded(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be an vm.Context`);
  return /** @type {RunScript} */ (contexts.get(context));
}

/** @type {(options: any) => any} */
const optionsOf = (options = {}) => (typeof options === "string" ? { filename: options } : options);

/**
 * @param {any} given
 * @param {string} defaultName
 * @returns {[string, number]} the name of a source, and its first line
 */
function placeOf(given, defaultName) {
  const options = optionsOf(given);
  validateObject(options, "options");
  const { filename = defaultName, lineOffset = 0, importModuleDynamically } = options;
  validateString(filename, "options.filename");
  validateInt32(lineOffset, "options.lineOffset");
  if (typeof importModuleDynamically === "function")
    throw unsupported("A function for importModuleDynamically");
  if (options.cachedData !== undefined || options.produceCachedData)
    throw unsupported("The cached data of a vm.Script");
  return [filename, Math.max(lineOffset + 1, 1)];
}

/**
 * @param {RunScript} run
 * @param {string} code
 * @param {[string, number]} place
 * @param {any} options
 */
function execute(run, code, [name, line], options) {
  const timeout = optionsOf(options)?.timeout;
  if (timeout === undefined) return run(code, name, line, true);
  validateUint32(timeout, "options.timeout", true);
  const result = native.withinTime(() => run(code, name, line, true), timeout, TIMED_OUT);
  if (result !== TIMED_OUT) return result;
  throw coded(
    Error,
    "ERR_SCRIPT_EXECUTION_TIMEOUT",
    `Script execution timed out after ${timeout}ms`,
  );
}

/** @type {(object: any, options: any) => object} */
const contextFor = (object, options) =>
  createContext(object, {
    codeGeneration: options?.contextCodeGeneration,
    microtaskMode: options?.microtaskMode,
  });

const SCRIPT_NAME = "evalmachine.<anonymous>";

/** Bytecode belongs to one realm, so the source is compiled for each run. */
class Script {
  #code;
  #place;

  /**
   * @param {string} code
   * @param {any} [options]
   */
  constructor(code, options = undefined) {
    this.#code = `${code}`;
    this.#place = placeOf(options, SCRIPT_NAME);
    native.runScript(this.#code, ...this.#place, false);
  }

  /** @param {any} [options] */
  runInThisContext(options) {
    return execute(native.runScript, this.#code, this.#place, options);
  }

  /**
   * @param {object} context
   * @param {any} [options]
   */
  runInContext(context, options) {
    return execute(runnerOf(context, "contextifiedObject"), this.#code, this.#place, options);
  }

  /**
   * @param {object} [object]
   * @param {any} [options]
   */
  runInNewContext(object, options) {
    return this.runInContext(contextFor(object, options), options);
  }

  createCachedData() {
    throw unsupported("The cached data of a vm.Script");
  }
}

/**
 * @param {string} code
 * @param {string[]} [params]
 * @param {any} [options]
 */
function compileFunction(code, params = [], options = {}) {
  validateString(code, "code");
  validateArray(params, "params");
  const [name, line] = placeOf(options, "");
  for (const param of params)
    if (!PARAMETER.test(param)) throw new SyntaxError(`${param} is not the name of a parameter`);
  const { parsingContext, contextExtensions = [] } = options;
  const run =
    parsingContext === undefined
      ? native.runScript
      : runnerOf(parsingContext, "options.parsingContext");
  const scopes = contextExtensions
    .map((/** @type {object} */ _, /** @type {number} */ at) => `with (this[${at}]) `)
    .join("");
  const source = `(function () { ${scopes}return function (${params.join(", ")}) { ${code.replace(/^#!/, "//")}\n} })`;
  return run(source, name, line, true).call(contextExtensions);
}

export default {
  Script,
  createContext,
  isContext,
  compileFunction,
  constants,
  /** @type {(code: string, options?: any) => Script} */
  createScript: (code, options) => new Script(code, options),
  /** @type {(code: string, context: object, options?: any) => unknown} */
  runInContext: (code, context, options) =>
    execute(
      runnerOf(context, "contextifiedObject"),
      `${code}`,
      placeOf(options, SCRIPT_NAME),
      options,
    ),
  /** @type {(code: string, object?: object, options?: any) => unknown} */
  runInNewContext: (code, object, options) =>
    execute(
      runnerOf(contextFor(object, options), "contextObject"),
      `${code}`,
      placeOf(options, SCRIPT_NAME),
      options,
    ),
  /** @type {(code: string, options?: any) => unknown} */
  runInThisContext: (code, options) =>
    execute(native.runScript, `${code}`, placeOf(options, SCRIPT_NAME), options),
};
