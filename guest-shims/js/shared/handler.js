// Calls the function that a script exports, and takes what inline code returns.

import { attempt, bare, exec, sourceOf } from "./pristine.js";

/** The export under which host/src/source/inline.rs puts the value of a top-level `return`. */
const RETURNED = "__returned";
const CLASS = /^class\b(?!\s*\()/;
const global = /** @type {any} */ (globalThis);

/**
 * An entry whose top level has run.
 * @typedef {object} Evaluated
 * @property {any} exported Its default export, or `module.exports`.
 * @property {unknown} returned What a top-level `return` gave.
 */

/**
 * What a script ends with. With no `value`, the global `output` stands.
 * @typedef {{ value: unknown }} Result
 */

/** @type {Evaluated} */
const evaluatedModule = bare({ exported: undefined, returned: undefined });

/**
 * A step has one entry, so this is always the same object.
 * @param {Record<string, unknown>} namespace
 */
export function ofModule(namespace) {
  evaluatedModule.exported = namespace.default;
  evaluatedModule.returned = namespace[RETURNED];
  return evaluatedModule;
}

/**
 * @param {any} exported
 * @returns {Function | undefined}
 */
function handlerIn(exported) {
  // A compiler writes `export default` as `exports.default`.
  const handler = typeof exported === "object" ? attempt(() => exported?.default) : exported;
  return typeof handler === "function" && !exec(CLASS, sourceOf(handler)) ? handler : undefined;
}

/**
 * Whether there is anything for `resultOf` to wait for.
 * @param {Evaluated} entry
 */
export const mayGiveResult = (entry) =>
  entry.returned !== undefined ||
  (entry.exported !== undefined && handlerIn(entry.exported) !== undefined);

/**
 * @param {Evaluated} entry
 * @returns {Promise<Result | undefined>} nothing if the script goes on until its event loop is empty
 */
export async function resultOf(entry) {
  const returned = entry.returned === undefined ? undefined : await entry.returned;
  if (returned !== undefined) return bare({ value: returned });
  const handler = handlerIn(entry.exported);
  return handler && bare({ value: await handler(global.input) });
}
