// `WebAssembly.Memory`, `Table` and `Global`.

import { unsupported } from "../core/unsupported.js";
import { fromWasm, toWasm } from "./functions.js";
import { TYPES, wasm } from "./interpreter.js";

/** @typedef {import("./interpreter.js").Owner} Owner */
/** @typedef {import("./interpreter.js").Store} Store */

export const PAGE = 65536;
const MAX_PAGES = 65536;
const MAX_ELEMENTS = 10_000_000;

/** @type {WeakMap<object, { store: Store, maximum: number | undefined }>} */
export const memories = new WeakMap();
/** @type {WeakMap<object, { owner: Owner, type: number, maximum: number | undefined }>} */
export const tables = new WeakMap();
/** @type {WeakMap<object, { owner: Owner, address: number, type: number, isMutable: boolean }>} */
export const globals = new WeakMap();

/**
 * @template T
 * @param {WeakMap<object, T>} all
 * @param {any} object
 * @param {string} name
 * @returns {T}
 */
export function stateOf(all, object, name) {
  const state = all.get(object);
  if (!state) throw new TypeError(`Receiver is not a WebAssembly.${name}`);
  return state;
}

/**
 * @param {any} value
 * @param {string} name
 */
function toCount(value, name) {
  const count = Math.trunc(+value);
  if (!(count >= 0 && count < 2 ** 32))
    throw new TypeError(`${name} must be convertible to a valid number`);
  return count >>> 0;
}

/**
 * @param {any} descriptor
 * @param {number} most
 */
function limitsOf(descriptor, most) {
  const initial = toCount(descriptor.initial, "Property 'initial'");
  const maximum =
    descriptor.maximum === undefined
      ? undefined
      : toCount(descriptor.maximum, "Property 'maximum'");
  if (initial > most)
    throw new RangeError(`Property 'initial': value ${initial} is above the upper bound ${most}`);
  if (initial > (maximum ?? most))
    throw new RangeError(`Property 'maximum': value ${maximum} is below the lower bound`);
  if (descriptor.address === "i64") throw unsupported("WebAssembly with 64-bit addresses");
  return { initial, maximum };
}

/** @type {(name: unknown) => number | undefined} */
const typeNamed = (name) =>
  Object.hasOwn(TYPES, `${name}`) ? Reflect.get(TYPES, `${name}`) : undefined;

/** @type {(value: unknown, type: number) => unknown} */
const orDefault = (value, type) => {
  if (value !== undefined || type === TYPES.externref) return value;
  return type === TYPES.anyfunc ? null : type === TYPES.i64 ? 0n : 0;
};

/** @type {(maxPages: number) => Store} */
export const newStore = (maxPages) =>
  Object.assign(wasm.newStore(maxPages), { modules: new Map(), functions: new Map() });

/**
 * Its constructor makes the given object `this`, so that a subclass can add a private field to any
 * object.
 */
class Adopter {
  /** @param {object} object */
  constructor(object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is its one job
    return object;
  }
}

/** A buffer keeps alive the store whose memory it shows. */
class View extends Adopter {
  // biome-ignore lint/correctness/noUnusedPrivateClassMembers: it is there for the collector
  #store;

  /** @param {Store} store */
  constructor(store) {
    super(wasm.viewMemory(store));
    this.#store = store;
  }
}

/** @type {(store: Store) => ArrayBuffer} */
export const bufferOf = (store) => (store.buffer ??= /** @type {any} */ (new View(store)));

export class Memory {
  /** @param {any} descriptor */
  constructor(descriptor) {
    const { initial, maximum } = limitsOf(descriptor, MAX_PAGES);
    if ((maximum ?? 0) > MAX_PAGES)
      throw new RangeError(`Property 'maximum': value ${maximum} is above the upper bound`);
    if (descriptor.shared) throw unsupported("WebAssembly with shared memory");
    const store = newStore(maximum ?? MAX_PAGES);
    if (wasm.growMemory(store, initial) < 0)
      throw new RangeError("WebAssembly.Memory(): could not allocate memory");
    memories.set(this, { store, maximum });
  }

  get buffer() {
    return bufferOf(stateOf(memories, this, "Memory").store);
  }

  /** @param {number} pages */
  grow(pages) {
    const before = wasm.growMemory(
      stateOf(memories, this, "Memory").store,
      toCount(pages, "Argument 0"),
    );
    if (before < 0) throw new RangeError("WebAssembly.Memory.grow(): Maximum memory size exceeded");
    return before;
  }
}

/**
 * @param {Owner} table
 * @param {number} index
 */
function cellOf(table, index) {
  if (index >= wasm.tableSize(table))
    throw new RangeError(`invalid index ${index} into a table of size ${wasm.tableSize(table)}`);
  return wasm.tableCell(table, index | 0);
}

export class Table {
  /**
   * @param {any} descriptor
   * @param {unknown} [value]
   */
  constructor(descriptor, value = undefined) {
    const type = typeNamed(descriptor.element) ?? 0;
    if (type < TYPES.anyfunc)
      throw new TypeError("Descriptor property 'element' must be a WebAssembly reference type");
    const { initial, maximum } = limitsOf(descriptor, MAX_ELEMENTS);
    const owner = wasm.newTable(type, Math.min(maximum ?? MAX_ELEMENTS, MAX_ELEMENTS));
    wasm.growTable(owner, initial, toWasm(orDefault(value, type), type, owner));
    tables.set(this, { owner, type, maximum });
  }

  get length() {
    return wasm.tableSize(stateOf(tables, this, "Table").owner);
  }

  /** @param {number} index */
  get(index) {
    const { owner, type } = stateOf(tables, this, "Table");
    return fromWasm(wasm.read(cellOf(owner, toCount(index, "Argument 0")), type), type);
  }

  /**
   * @param {number} index
   * @param {unknown} [value]
   */
  set(index, value = undefined) {
    const { owner, type } = stateOf(tables, this, "Table");
    wasm.write(
      cellOf(owner, toCount(index, "Argument 0")),
      type,
      toWasm(orDefault(value, type), type, owner),
    );
  }

  /**
   * @param {number} count
   * @param {unknown} [value]
   */
  grow(count, value = undefined) {
    const { owner, type, maximum = MAX_ELEMENTS } = stateOf(tables, this, "Table");
    const more = toCount(count, "Argument 0");
    const before = wasm.tableSize(owner);
    if (before + more > Math.min(maximum, MAX_ELEMENTS))
      throw new RangeError(`failed to grow table by ${more}`);
    wasm.growTable(owner, before + more, toWasm(orDefault(value, type), type, owner));
    return before;
  }
}

export class Global {
  /**
   * @param {any} descriptor
   * @param {unknown} [value]
   */
  constructor(descriptor, value = undefined) {
    const isMutable = Boolean(descriptor.mutable);
    const type = typeNamed(descriptor.value);
    if (!type) throw new TypeError("Descriptor property 'value' must be a WebAssembly type");
    const owner = wasm.newGlobal(type, isMutable);
    wasm.write(wasm.globalCell(owner.address), type, toWasm(orDefault(value, type), type, owner));
    globals.set(this, { owner, address: owner.address, type, isMutable });
  }

  get value() {
    const { address, type } = stateOf(globals, this, "Global");
    return fromWasm(wasm.read(wasm.globalCell(address), type), type);
  }

  set value(value) {
    const { owner, address, type, isMutable } = stateOf(globals, this, "Global");
    if (!isMutable)
      throw new TypeError(
        "set WebAssembly.Global.value: Can't set the value of an immutable global.",
      );
    wasm.write(wasm.globalCell(address), type, toWasm(value, type, owner));
  }

  valueOf() {
    return this.value;
  }
}

/** @type {(type: number) => string | undefined} */
export const nameOfType = (type) => Object.keys(TYPES)[type - 1];
