// `WebAssembly.Module` and `Instance`.

import { blames } from "../core/host.js";
import { native } from "../core/native.js";
import { unsupported } from "../core/unsupported.js";
import { MissingFeature, outlineOf } from "./binary.js";
import { adaptImport, exported, functionAt } from "./functions.js";
import { CompileError, keep, keepTogether, LinkError, TYPES, wasm } from "./interpreter.js";
import {
  bufferOf,
  Global,
  globals,
  Memory,
  memories,
  nameOfType,
  newStore,
  PAGE,
  stateOf,
  Table,
  tables,
} from "./objects.js";

/** @typedef {import("./binary.js").Outline} Outline */
/** @typedef {import("./binary.js").Kind} Kind */

/** @type {WeakMap<object, { bytes: ArrayBuffer, outline: Outline }>} */
export const modules = new WeakMap();
/** @type {WeakMap<object, object>} */
const instances = new WeakMap();

/**
 * @param {any} source
 * @returns {Uint8Array<ArrayBuffer>} a copy
 */
export function bytesOf(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  if (native.classOf(source).endsWith("ArrayBuffer")) return new Uint8Array(source).slice();
  throw new TypeError("WebAssembly.Module(): Argument 0 must be a buffer source");
}

/**
 * It is a `CompileError`, so that a package that has a plainer build falls back on it.
 * @param {string} feature
 */
function missing(feature) {
  const cause = unsupported(`WebAssembly with ${feature}`);
  const error = Object.assign(new CompileError(cause.message), {
    code: Reflect.get(cause, "code"),
  });
  blames.set(error, /** @type {number} */ (blames.get(cause)));
  return error;
}

export class Module {
  /** @param {unknown} source */
  constructor(source) {
    const bytes = bytesOf(source);
    let outline;
    try {
      outline = outlineOf(bytes);
    } catch (error) {
      throw error instanceof MissingFeature
        ? missing(error.message)
        : new CompileError(`WebAssembly.Module(): ${error.message}`);
    }
    const fault = wasm.validate(bytes.buffer);
    if (fault === "unknown opcode")
      throw missing("SIMD, threads, exceptions or another recent instruction");
    if (fault) throw new CompileError(`WebAssembly.Module(): ${fault}`);
    modules.set(this, { bytes: bytes.buffer, outline });
  }

  /** @param {Module} module */
  static imports(module) {
    return stateOf(modules, module, "Module").outline.imports.map(({ module, name, kind }) => ({
      module,
      name,
      kind,
    }));
  }

  /** @param {Module} module */
  static exports(module) {
    return stateOf(modules, module, "Module").outline.exports.map(({ name, kind }) => ({
      name,
      kind,
    }));
  }

  /**
   * @param {Module} module
   * @param {string} name
   */
  static customSections(module, name) {
    const named = stateOf(modules, module, "Module").outline.custom.filter(
      (section) => section.name === `${name}`,
    );
    return named.map((section) => section.content.slice().buffer);
  }
}

/** @type {(size: number, maximum: number | undefined, wanted: import("./binary.js").Limits) => boolean} */
const fits = (size, maximum, wanted) =>
  size >= wanted.initial && (maximum ?? Infinity) <= (wanted.maximum ?? Infinity);

/**
 * Each takes what was given for an import and what the module asks for, and gives what to link, or
 * nothing.
 * @type {Record<Kind, (given: any, wanted: any) => unknown>}
 */
const admit = {
  function(given, wanted) {
    const { params, results } = exported.get(given)?.signature ?? wanted;
    const isAlike = `${params}>${results}` === `${wanted.params}>${wanted.results}`;
    return typeof given === "function" && isAlike ? given : undefined;
  },
  table(given, wanted) {
    const table = tables.get(given);
    return table &&
      table.type === wanted.type &&
      fits(wasm.tableSize(table.owner), table.maximum, wanted)
      ? given
      : undefined;
  },
  memory(given, wanted) {
    const memory = memories.get(given);
    return memory && fits(bufferOf(memory.store).byteLength / PAGE, memory.maximum, wanted)
      ? given
      : undefined;
  },
  global(given, { type, isMutable }) {
    const global = globals.get(given);
    if (global) return global.type === type && global.isMutable === isMutable ? given : undefined;
    const isValue =
      type >= TYPES.anyfunc || typeof given === (type === TYPES.i64 ? "bigint" : "number");
    return isValue && !isMutable ? new Global({ value: nameOfType(type) }, given) : undefined;
  },
};

/**
 * @param {Outline} outline
 * @param {any} imports
 * @returns {Record<Kind, any[]>} the imports of each kind, and then the module's own tables and memory
 */
function gather(outline, imports) {
  if (Object(imports) !== imports && (imports !== undefined || outline.imports.length > 0)) {
    throw new TypeError(
      "WebAssembly.Instance(): Imports argument must be present and must be an object",
    );
  }
  /** @type {Record<Kind, any[]>} */
  const parts = { function: [], table: [], memory: [], global: [] };
  for (const [number, { module, name, kind, index }] of outline.imports.entries()) {
    const place = `WebAssembly.Instance(): Import #${number} "${module}"`;
    const group = imports[module];
    if (Object(group) !== group)
      throw new TypeError(`${place}: module is not an object or function`);
    const admitted = admit[kind](group[name], outline[kind][index]);
    if (!admitted)
      throw new LinkError(
        `${place} "${name}": it is not a ${kind} of the type that the module asks for`,
      );
    parts[kind].push(admitted);
  }
  for (const { type, ...limits } of outline.table.slice(parts.table.length)) {
    parts.table.push(new Table({ element: nameOfType(type), ...limits }, null));
  }
  for (const limits of outline.memory.slice(parts.memory.length))
    parts.memory.push(new Memory(limits));
  return parts;
}

export class Instance {
  /**
   * @param {Module} module
   * @param {unknown} [imports]
   */
  constructor(module, imports = undefined) {
    const { bytes, outline } = stateOf(modules, module, "Module");
    const parts = gather(outline, imports);
    const store = memories.get(parts.memory[0])?.store ?? newStore(0);
    const functions = parts.function.map((given, index) =>
      adaptImport(given, outline.function[index], store),
    );
    const ownTables = parts.table.map((table) => stateOf(tables, table, "Table").owner);
    const ownGlobals = parts.global.map((global) => stateOf(globals, global, "Global"));
    keep(store, [bytes, functions]);
    for (const owner of [...ownTables, ...ownGlobals.map((global) => global.owner)])
      keepTogether(store, owner);

    const addresses = (/** @type {{ address: number }[]} */ list) =>
      list.map(({ address }) => address);
    const linked = wasm.linkModule(
      store,
      bytes,
      functions,
      addresses(ownTables),
      addresses(ownGlobals),
    );
    store.modules.set(linked, outline);
    for (const [index, given] of parts.function.entries()) {
      if (exported.has(given)) store.functions.set(wasm.functionOfModule(linked, index), given);
    }
    wasm.fillModule(linked);
    if (outline.start !== undefined) wasm.call(wasm.functionOfModule(linked, outline.start | 0));

    const exports = Object.create(null);
    for (const { name, kind, index } of outline.exports) {
      if (kind === "global" && !parts.global[index]) {
        parts.global[index] = Object.create(Global.prototype);
        const address = wasm.globalOfModule(linked, index | 0);
        globals.set(parts.global[index], { owner: store, address, ...outline.global[index] });
      }
      exports[name] =
        kind === "function"
          ? functionAt(wasm.functionOfModule(linked, index | 0))
          : parts[kind][index];
    }
    instances.set(this, Object.freeze(exports));
  }

  get exports() {
    return stateOf(instances, this, "Instance");
  }
}
