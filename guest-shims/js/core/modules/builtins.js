// Node's built-in modules. Whatever the shims lack can still be imported, and throws when it is
// used.

import { members, modules } from "../node-exports.json";
import {
  addMissingMembers,
  isStub,
  unsupportedFunction,
  unsupportedObject,
} from "../unsupported.js";

/** A name that starts with `node:` is built in only with that prefix. */
export const builtinModules = Object.keys(modules).filter((name) => name !== "globalThis");

/** @type {Record<string, any>} */
const builtins = Object.create(null);

/** @param {string} name @param {any} module @param {{ functions: string[], objects: string[], values: object }} names */
function addMissingExports(name, module, { functions, objects, values }) {
  const prefix = module === globalThis ? "" : `${name.replace("node:", "")}.`;
  /** @type {(key: string, make: () => unknown) => void} */
  const supply = (key, make) => {
    if (key in module) return;
    const enumerable = module !== globalThis;
    Object.defineProperty(module, key, {
      value: make(),
      enumerable,
      writable: true,
      configurable: true,
    });
  };
  for (const key of functions) supply(key, () => unsupportedFunction(prefix + key));
  // A namespace such as `Atomics` can be taken apart, and its members throw.
  for (const key of objects)
    supply(key, () => (module === globalThis ? {} : unsupportedObject(prefix + key)));
  for (const [key, value] of Object.entries(values)) supply(key, () => value);
}

/** @param {Record<string, object>} implemented */
export function registerBuiltins(implemented) {
  /** @type {Record<string, any>} */
  const all = { ...implemented, globalThis };
  // In this order `util` names the stubs that it shares with `sys`.
  for (const [name, names] of Object.entries(modules).reverse()) {
    all[name] ??= names.callable ? unsupportedFunction(name) : {};
    addMissingExports(name, all[name], names);
  }
  for (const name of builtinModules) {
    builtins[name] = all[name];
    if (!name.startsWith("node:")) builtins[`node:${name}`] = all[name];
  }
  for (const [path, names] of Object.entries(members)) {
    let holder = all;
    for (const key of path.split(".")) holder = isStub(holder) ? undefined : holder?.[key];
    if (holder && !isStub(holder))
      addMissingMembers(path.replace("globalThis.", ""), holder, names.split(" "));
  }
}

/** @type {(id: string) => any} */
export const getBuiltin = (id) => builtins[id];

/** @type {(id: string) => boolean} */
export const isBuiltin = (id) => typeof id === "string" && id in builtins;
