// The parts of `node:util` that wrap a function.

import { coded, invalidArgType, validateFunction, validateString } from "../errors.js";
import { format } from "../inspect/format.js";

const custom = Symbol.for("nodejs.util.promisify.custom");

/**
 * A function that calls back with several values lists their names under this key, to get them as
 * one object.
 */
export const promisifiedNames = Symbol("customPromisifyArgs");

/** @param {any} original @returns {any} */
export function promisify(original) {
  validateFunction(original, "original");
  if (original[custom]) {
    validateFunction(original[custom], "util.promisify.custom");
    return Object.defineProperty(original[custom], custom, {
      value: original[custom],
      configurable: true,
    });
  }
  /** @type {string[] | undefined} */
  const names = original[promisifiedNames];
  /** @this {unknown} @param {unknown[]} args */
  function promisified(...args) {
    return new Promise((resolve, reject) => {
      original.call(
        this,
        ...args,
        (/** @type {unknown} */ error, /** @type {unknown[]} */ ...values) => {
          if (error) reject(error);
          else
            resolve(
              names && values.length > 1
                ? Object.fromEntries(names.map((name, i) => [name, values[i]]))
                : values[0],
            );
        },
      );
    });
  }
  Object.setPrototypeOf(promisified, Object.getPrototypeOf(original));
  Object.defineProperty(promisified, custom, { value: promisified, configurable: true });
  return Object.defineProperties(promisified, Object.getOwnPropertyDescriptors(original));
}
promisify.custom = custom;

/** @param {unknown} reason */
const falsyRejection = (reason) =>
  coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason });

/** @param {(...args: any[]) => Promise<unknown>} original */
export function callbackify(original) {
  validateFunction(original, "original");
  /** @this {unknown} @param {any[]} args */
  function callbackified(...args) {
    validateFunction(args.at(-1), "last argument");
    const callback = args.pop().bind(this);
    original.apply(this, args).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, reason || falsyRejection(reason)),
    );
  }
  return Object.defineProperties(callbackified, {
    ...Object.getOwnPropertyDescriptors(original),
    length: { value: original.length + 1 },
    name: { value: `${original.name}Callbackified` },
  });
}

/** Codes that have been warned about. */
const warned = new Set();

/** @param {Function} original @param {string} message @param {string} [code] */
export function deprecate(original, message, code) {
  if (code !== undefined) validateString(code, "code");
  const key = code ?? Symbol();
  /** @this {unknown} @param {unknown[]} args */
  function deprecated(...args) {
    if (!warned.has(key) && !process.noDeprecation) {
      warned.add(key);
      process.emitWarning(message, "DeprecationWarning", code);
    }
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

/** @param {Function} Class @param {Function} Parent */
export function inherits(Class, Parent) {
  if (Class === undefined || Class === null) throw invalidArgType("ctor", "Function", Class);
  if (Parent === undefined || Parent === null)
    throw invalidArgType("superCtor", "Function", Parent);
  if (Parent.prototype === undefined)
    throw invalidArgType("superCtor.prototype", "Object", undefined);
  Object.defineProperty(Class, "super_", { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
}

/** @param {string} section */
function isDebugged(section) {
  const names = (process.env.NODE_DEBUG ?? "").split(",").filter(Boolean);
  return names.some((name) =>
    new RegExp(`^${name.split("*").map(RegExp.escape).join(".*")}$`, "i").test(section),
  );
}

/** @param {string} section @param {(log: Function) => void} [onFirstUse] */
export function debuglog(section, onFirstUse) {
  /** @type {boolean | undefined} */
  let enabled;
  /** @param {unknown[]} args */
  function logger(...args) {
    if (enabled === undefined) {
      enabled = isDebugged(section);
      if (typeof onFirstUse === "function") onFirstUse(logger);
    }
    if (enabled)
      process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${format(...args)}\n`);
  }
  return Object.defineProperty(logger, "enabled", {
    get: () => enabled ?? isDebugged(section),
    enumerable: true,
    configurable: true,
  });
}
