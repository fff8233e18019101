// What Node has and the sandbox lacks must throw, never differ.

import { blames } from "./host.js";

/** The blame that the host reads as `unsupported_api`. */
const UNSUPPORTED = -1;

/** Marks a stand-in for something that the sandbox lacks. */
const STUB = Symbol.for("stepwell.unsupported");

/**
 * The error to throw. Left uncaught, it fails the step as `unsupported_api`.
 * @param {string} what such as "fs.watch" or "the option roundingIncrement"
 * @returns {Error}
 */
export function unsupported(what) {
  const error = Object.assign(new Error(`${what} is not supported in the sandbox`), {
    code: "ERR_UNSUPPORTED_API",
  });
  blames.set(error, UNSUPPORTED);
  return error;
}

/**
 * A function or class that can be imported, wrapped and extended, and throws when it is called.
 * @param {string} what
 * @returns {any}
 */
export function unsupportedFunction(what) {
  function thrower() {
    throw unsupported(what);
  }
  const name = what.slice(what.lastIndexOf(".") + 1);
  return Object.defineProperties(thrower, { name: { value: name }, [STUB]: { value: true } });
}

/**
 * An object that can be imported and passed around, and throws when it is read or changed.
 * @param {string} what
 * @returns {any}
 */
export function unsupportedObject(what) {
  const refuse = () => {
    throw unsupported(what);
  };
  return new Proxy(
    {},
    {
      // Promises and bundlers probe for these on any value.
      get: (_, key) =>
        typeof key === "symbol" || key === "then" || key === "__esModule" ? undefined : refuse(),
      has: (_, key) => key === STUB || refuse(),
      ownKeys: refuse,
      set: refuse,
    },
  );
}

/** @type {(value: any) => boolean} */
export const isStub = (value) => Object(value) === value && STUB in value;

/**
 * Gives an object those members of its namesake in Node that it lacks, each of which throws.
 * @param {string} path such as "Intl.Locale.prototype"
 * @param {object} holder
 * @param {string[]} names A method's ends with `()`, and an object's with `{}`. Any other is a getter's.
 */
export function addMissingMembers(path, holder, names) {
  for (const name of names) {
    const key = name.replace(/\W\W$/, "");
    if (key in holder) continue;
    const thrower = unsupportedFunction(`${path}.${key}`);
    /** A shim may keep on each instance what Node reads through the prototype. @this {object} @param {unknown} value */
    function set(value) {
      Object.defineProperty(this, key, {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
    }
    const value = name.endsWith("{}") ? unsupportedObject(`${path}.${key}`) : thrower;
    const property = key === name ? { get: thrower, set } : { value, writable: true };
    Reflect.defineProperty(holder, key, { ...property, configurable: true });
  }
}
