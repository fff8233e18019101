// A context of `node:vm`: a realm of its own, whose global object reads and writes an object of the
// script's.

import { native } from "../core/native.js";

/** @typedef {import("../core/native.js").RunScript} RunScript */

/** The engine has these, and V8 does not. */
const FOREIGN_GLOBALS = [
  "InternalError",
  "DOMException",
  "performance",
  "queueMicrotask",
  "atob",
  "btoa",
];
/** The shims add these, or replace the engine's. They work on the values of any realm. */
const SHARED_GLOBALS = ["Intl", "WebAssembly"];
const SHARED_METHODS = /^toLocale|^localeCompare$/;
const CONSOLE_METHODS =
  "debug error info log warn dir table trace group groupEnd clear count assert time timeEnd".split(
    " ",
  );

const own = /** @type {any} */ (globalThis);

/**
 * One of the main realm's methods, as a method of another, whose errors it then throws.
 * @param {Function} method
 * @param {string} name
 * @param {Map<object, object>} errors the other realm's prototype for each of the main realm's
 */
function lent(method, name, errors) {
  const { [name]: wrapper } = {
    [name](/** @type {unknown[]} */ ...args) {
      try {
        return Reflect.apply(method, this, args);
      } catch (error) {
        const prototype = errors.get(Object.getPrototypeOf(error ?? 0));
        throw prototype ? Object.setPrototypeOf(error, prototype) : error;
      }
    },
  };
  return Object.defineProperty(wrapper, "length", { value: method?.length });
}

/** @param {any} global of a new realm */
function furnish(global) {
  for (const name of FOREIGN_GLOBALS) delete global[name];
  /** @type {(holder: object, name: string, value: unknown) => void} */
  const define = (holder, name, value) =>
    Object.defineProperty(holder, name, { value, writable: true, configurable: true });
  for (const name of SHARED_GLOBALS) define(global, name, own[name]);
  const errors = new Map([
    [TypeError.prototype, global.TypeError.prototype],
    [RangeError.prototype, global.RangeError.prototype],
  ]);
  for (const type of ["Array", "BigInt", "Date", "Number", "String"]) {
    const methods = Object.getOwnPropertyNames(own[type].prototype).filter((name) =>
      SHARED_METHODS.test(name),
    );
    if (type === "Date") methods.push("toString", "toTimeString");
    for (const name of methods)
      define(global[type].prototype, name, lent(own[type].prototype[name], name, errors));
  }
  // A context's own console writes only to an inspector.
  define(global, "console", Object.fromEntries(CONSOLE_METHODS.map((name) => [name, () => {}])));
}

/**
 * Names are looked for in `object` first, and then among the realm's built-ins.
 * @param {any} builtIns the realm's own global object
 * @param {any} object
 */
function standIn(builtIns, object) {
  /** @type {(key: string | symbol) => boolean} */
  const isFixed = (key) => Reflect.getOwnPropertyDescriptor(builtIns, key)?.configurable === false;
  /** @type {(key: string | symbol) => boolean} */
  const isInObject = (key) => Object.hasOwn(object, key) || (key in object && !(key in builtIns));
  /** @type {object} */
  const global = new Proxy(builtIns, {
    get(_, key) {
      const value = isInObject(key) ? object[key] : builtIns[key];
      return value === object ? global : value;
    },
    set: (_, key, value) =>
      (!isFixed(key) || Reflect.set(builtIns, key, value)) && Reflect.set(object, key, value),
    has: (_, key) => key in object || key in builtIns,
    defineProperty(_, key, descriptor) {
      // A proxy may report a property as fixed only if its target has it so.
      const fixes = descriptor.configurable === false || isFixed(key);
      if (fixes && !Reflect.defineProperty(builtIns, key, descriptor)) return false;
      return Reflect.defineProperty(object, key, descriptor);
    },
    deleteProperty: (_, key) =>
      Reflect.deleteProperty(object, key) && Reflect.deleteProperty(builtIns, key),
    getOwnPropertyDescriptor(_, key) {
      const found = isFixed(key) ? undefined : Reflect.getOwnPropertyDescriptor(object, key);
      return found
        ? { ...found, configurable: true }
        : Reflect.getOwnPropertyDescriptor(builtIns, key);
    },
    ownKeys: () => [...new Set([...Reflect.ownKeys(object), ...Reflect.ownKeys(builtIns)])],
  });
  return global;
}

/**
 * @param {object | undefined} object nothing for a realm with an ordinary global object
 * @returns {{ global: object, run: RunScript }}
 */
export function newContext(object) {
  const [builtIns, run, setGlobal] = native.newRealm();
  furnish(builtIns);
  if (!object) return { global: builtIns, run };
  const global = standIn(builtIns, object);
  builtIns.globalThis = global;
  setGlobal(global);
  return { global, run };
}
