// Functions and references as they pass between JavaScript and a module. c/wasm.c converts the
// numbers.

import { keepTogether, TYPES, wasm } from "./interpreter.js";

/** @typedef {import("./interpreter.js").Owner} Owner */
/** @typedef {import("./binary.js").Signature} Signature */

/** @type {WeakMap<Function, { address: number, store: Owner, signature: Signature }>} */
export const exported = new WeakMap();

/**
 * Each `externref` that a module has been given, by handle. Nothing says when a module lets go of
 * one, so they stay.
 * @type {unknown[]}
 */
const externals = [null];
/** @type {Map<unknown, number>} */
const handles = new Map([[null, 0]]);
/** A map takes -0 for 0. */
const MINUS_ZERO = Symbol("-0");

/** @type {(type: number) => boolean} */
const isNumber = (type) => type < TYPES.v128;

/**
 * @param {unknown} value
 * @param {number} type
 * @param {Owner} receiver
 * @returns {any}
 */
export function toWasm(value, type, receiver) {
  if (isNumber(type)) return value;
  if (type === TYPES.v128) throw new TypeError("type incompatibility when transforming from/to JS");
  if (type === TYPES.externref) {
    const key = Object.is(value, -0) ? MINUS_ZERO : value;
    if (!handles.has(key)) handles.set(key, externals.push(value) - 1);
    return handles.get(key);
  }
  if (value === null) return 0;
  const known = exported.get(/** @type {Function} */ (value));
  if (!known) throw new TypeError("function-typed object must be null or a Wasm function object");
  keepTogether(receiver, known.store);
  return known.address;
}

/**
 * @param {any} value
 * @param {number} type
 */
export function fromWasm(value, type) {
  if (isNumber(type)) return value;
  if (type === TYPES.v128) throw new TypeError("type incompatibility when transforming from/to JS");
  if (type === TYPES.externref) return externals[value];
  return value === 0 ? null : functionAt(value);
}

/**
 * The one JavaScript function that stands for a function of a module.
 * @param {number} address
 * @returns {Function}
 */
export function functionAt(address) {
  const [store, module, index] = wasm.placeOfFunction(address);
  const known = store.functions.get(address);
  if (known) return known;
  const signature = /** @type {import("./binary.js").Outline} */ (store.modules.get(module))
    .function[index];
  const { params, results } = signature;
  /** @param {unknown[]} args */
  const withReferences = (...args) => {
    const result = wasm.call(address, ...params.map((type, at) => toWasm(args[at], type, store)));
    if (results.length > 1) return results.map((type, at) => fromWasm(result[at], type));
    return results.length === 1 ? fromWasm(result, results[0]) : undefined;
  };
  const made = [...params, ...results].every(isNumber)
    ? wasm.call.bind(store, address)
    : withReferences;
  Object.defineProperties(made, { name: { value: `${index}` }, length: { value: params.length } });
  store.functions.set(address, made);
  exported.set(made, { address, store, signature });
  return made;
}

/**
 * What the interpreter calls for an imported function.
 * @param {Function} given
 * @param {Signature} signature
 * @param {Owner} store
 * @returns {Function}
 */
export function adaptImport(given, { params, results }, store) {
  if (results.length < 2 && [...params, ...results].every(isNumber)) return given;
  return (/** @type {unknown[]} */ ...args) => {
    const result = given(...params.map((type, at) => fromWasm(args[at], type)));
    if (results.length < 2)
      return results.length === 1 ? toWasm(result, results[0], store) : undefined;
    const values = [...result];
    if (values.length !== results.length) throw new TypeError("multi-return length mismatch");
    return results.map((type, at) => toWasm(values[at], type, store));
  };
}
