// What Node has and the sandbox lacks must throw, never differ.

import { blames } from "./host.js";

/** The blame that the host reads as `unsupported_api`. */
const UNSUPPORTED = -1;

/**
 * The error to throw. Left uncaught, it fails the step as `unsupported_api`.
 * @param {string} what such as "fs.watch" or "the option roundingIncrement"
 * @returns {Error}
 */
export function unsupported(what) {
  const error = Object.assign(new Error(`${what} is not supported in the sandbox`), { code: "ERR_UNSUPPORTED_API" });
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
  return Object.defineProperty(thrower, "name", { value: what.slice(what.lastIndexOf(".") + 1) });
}
