// Node's built-in modules. Whatever the shims lack can still be imported, and throws when it is used.

import nodeExports from "../node-exports.json";
import { unsupportedFunction, unsupportedObject } from "../unsupported.js";

/** These are built in only with the `node:` prefix. */
const PREFIXED = ["test", "test/reporters", "sea"];

export const builtinModules = Object.keys(nodeExports).filter((name) => !PREFIXED.includes(name));

/** @type {Record<string, any>} */
const builtins = Object.create(null);

/** @param {Record<string, object>} implemented */
export function registerBuiltins(implemented) {
  // In this order `util` names the stubs that it shares with `sys`.
  for (const [name, { callable, functions, objects, values }] of Object.entries(nodeExports).reverse()) {
    const module = /** @type {any} */ (implemented[name] ?? (callable ? unsupportedFunction(name) : {}));
    for (const key of functions) if (!(key in module)) module[key] = unsupportedFunction(`${name}.${key}`);
    for (const key of objects) if (!(key in module)) module[key] = unsupportedObject(`${name}.${key}`);
    for (const [key, value] of Object.entries(values)) if (!(key in module)) module[key] = value;
    builtins[`node:${name}`] = module;
    if (!PREFIXED.includes(name)) builtins[name] = module;
  }
}

/** @type {(id: string) => any} */
export const getBuiltin = (id) => builtins[id];

/** @type {(id: string) => boolean} */
export const isBuiltin = (id) => typeof id === "string" && id in builtins;
