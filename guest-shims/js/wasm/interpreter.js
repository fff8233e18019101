// What c/wasm.c lends, and the errors of `WebAssembly`.

import { native } from "../core/native.js";

/** The types of value, by the interpreter's numbers. */
export const TYPES = { i32: 1, i64: 2, f32: 3, f64: 4, v128: 5, anyfunc: 6, externref: 7 };

/**
 * An object whose collection frees something of the interpreter's.
 * @typedef {object} Owner
 * @property {number} address Of a table or a global.
 * @property {Set<unknown>} [kept] What the interpreter refers to on its behalf, which the collector cannot see.
 */

/**
 * A memory, with the instances that use it.
 * @typedef {object} StoreParts
 * @property {ArrayBuffer} [buffer] The interpreter detaches and removes it when the memory grows.
 * @property {Map<number, import("./binary.js").Outline>} modules By address.
 * @property {Map<number, Function>} functions Those that JavaScript has seen, by address.
 * @typedef {Owner & StoreParts} Store
 */

/**
 * @typedef {object} Interpreter
 * @property {(toError: (message: string) => Error) => void} onFault
 * @property {(cell: number, type: number) => any} read
 * @property {(cell: number, type: number, value: unknown) => void} write
 * @property {(maxPages: number) => Owner} newStore
 * @property {(store: Store, pages: number) => number} growMemory The number of pages before, or -1.
 * @property {(store: Store) => ArrayBuffer} viewMemory
 * @property {(type: number, maxSize: number) => Owner} newTable
 * @property {(table: Owner) => number} tableSize
 * @property {(table: Owner, index: number) => number} tableCell
 * @property {(table: Owner, size: number, filler: number) => void} growTable
 * @property {(type: number, isMutable: boolean) => Owner} newGlobal
 * @property {(global: number) => number} globalCell
 * @property {(address: number, ...args: unknown[]) => any} call
 * @property {(address: number) => [Store, number, number]} placeOfFunction
 * @property {(bytes: ArrayBuffer) => string | undefined} validate
 * @property {(store: Store, bytes: ArrayBuffer, functions: Function[], tables: number[], globals: number[]) => number} linkModule
 * @property {(module: number) => void} fillModule
 * @property {(module: number, index: number) => number} functionOfModule
 * @property {(module: number, index: number) => number} globalOfModule
 */

/** @type {Interpreter} */
export const wasm = native.wasm;

/**
 * Keeps a value alive for as long as an owner is.
 * @param {Owner} owner
 * @param {unknown} value
 */
export function keep(owner, value) {
  owner.kept ??= new Set();
  owner.kept.add(value);
}

/**
 * For two owners between which references can pass unseen.
 * @param {Owner} one
 * @param {Owner} other
 */
export function keepTogether(one, other) {
  keep(one, other);
  keep(other, one);
}

/**
 * Like the language's own errors, it can be called without `new`.
 * @param {string} name
 * @returns {ErrorConstructor}
 */
function errorClass(name) {
  /** @param {unknown[]} args */
  function NativeError(...args) {
    return Reflect.construct(Error, args, new.target ?? NativeError);
  }
  Object.setPrototypeOf(NativeError.prototype, Error.prototype);
  Object.defineProperty(NativeError.prototype, "name", {
    value: name,
    writable: true,
    configurable: true,
  });
  return Object.setPrototypeOf(Object.defineProperty(NativeError, "name", { value: name }), Error);
}

export const CompileError = errorClass("CompileError");
export const LinkError = errorClass("LinkError");
export const RuntimeError = errorClass("RuntimeError");

/** @type {Record<string, string>} */
const TRAPS_OF_V8 = {
  "unreachable executed": "unreachable",
  "out of bounds memory access": "memory access out of bounds",
  "integer divide by zero": "divide by zero",
};

wasm.onFault((fault) => {
  const message = fault.replace("[trap] ", "");
  return new RuntimeError(TRAPS_OF_V8[message] ?? message);
});
