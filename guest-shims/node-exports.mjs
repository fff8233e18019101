// Prints js/core/node-exports.json: the names that the running Node has. scripts/follow-node runs
// it.

import { builtinModules, createRequire } from "node:module";

const require = createRequire(import.meta.url);
/**
 * A value that describes this machine or process is left out, rather than passed off as the
 * sandbox's.
 */
const OWN_VALUES = new Set(["process"]);
/** Their members are data, or belong to one instance. */
const UNLISTED =
  /^(?:constants|codes|env|config|versions|release|argv|std\w+|\w*[aA]gent|global|globalThis|[A-Z_]+S)$/;
const IMPLICIT = [
  "arguments",
  "caller",
  "constructor",
  "length",
  "name",
  "prototype",
  "withoutStackTrace",
];

/** @type {(name: string) => boolean} */
const isPublic = (name) => /^[a-z]/i.test(name);

/** @param {string} name @param {any} module */
function exportsOf(name, module) {
  /** @type {{ callable: boolean, functions: string[], objects: string[], values: Record<string, unknown> }} */
  const found = { callable: typeof module === "function", functions: [], objects: [], values: {} };
  for (const key of (module === globalThis ? Object.getOwnPropertyNames : Object.keys)(
    module,
  ).filter(isPublic)) {
    const value = module[key];
    if (typeof value === "function") found.functions.push(key);
    else if (key === "constants" && ["http2", "os", "zlib"].includes(name))
      found.values[key] = value;
    else if (typeof value === "object" && value !== null) found.objects.push(key);
    else if (typeof value !== "symbol" && !OWN_VALUES.has(name) && module !== globalThis)
      found.values[key] = value;
  }
  return found;
}

/** @type {Record<string, string>} By the path of an object, its members. A method's name ends with `()`, and an object's with `{}`. */
const members = {};
const listed = new Set();

/** @param {string} path @param {any} holder @param {number} depth how much further to look for classes */
function listMembers(path, holder, depth) {
  if (
    Object(holder) !== holder ||
    listed.has(holder) ||
    Array.isArray(holder) ||
    holder instanceof Set
  )
    return;
  listed.add(holder);
  const names = [];
  for (const [key, { value, get }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
    if (key === "prototype") listMembers(`${path}.prototype`, value, 0);
    if (!isPublic(key) || IMPLICIT.includes(key)) continue;
    if (typeof value === "function") names.push(`${key}()`);
    else if (typeof value === "object" && value !== null) names.push(`${key}{}`);
    else if (get) names.push(key);
    if (depth > 0 && /^[A-Z]/.test(key)) listMembers(`${path}.${key}`, value, depth - 1);
  }
  if (names.length > 0) members[path] = names.join(" ");
}

/** @type {Record<string, any>} */
const real = { globalThis };
for (const name of builtinModules.filter(isPublic)) real[name] = require(name);
for (const module of Object.values(real)) listed.add(module);

/** @type {Record<string, ReturnType<typeof exportsOf>>} */
const modules = {};
for (const [name, module] of Object.entries(real)) {
  modules[name] = exportsOf(name, module);
  const hidden = Object.entries(Object.getOwnPropertyDescriptors(module)).filter(
    ([, { enumerable }]) => !enumerable,
  );
  if (module !== globalThis)
    listMembers(name, Object.defineProperties({}, Object.fromEntries(hidden)), 0);
  if (typeof module === "function") listMembers(`${name}.prototype`, module.prototype, 0);
  for (const key of [...modules[name].functions, ...modules[name].objects]) {
    if (!UNLISTED.test(key)) listMembers(`${name}.${key}`, module[key], 1);
  }
}

const INTL_KEYS = /** @type {const} */ ([
  "calendar",
  "collation",
  "currency",
  "numberingSystem",
  "timeZone",
  "unit",
]);
const intlValues = Object.fromEntries(
  INTL_KEYS.map((key) => [key, Intl.supportedValuesOf(key).join(" ")]),
);

/** @type {(table: object) => string} */
const oneToALine = (table) =>
  Object.entries(table)
    .map(([name, value]) => `    ${JSON.stringify(name)}: ${JSON.stringify(value)}`)
    .join(",\n");
console.log(`{
  "node": "${process.versions.node}",
  "modules": {\n${oneToALine(modules)}\n  },
  "members": {\n${oneToALine(members)}\n  },
  "intlValues": {\n${oneToALine(intlValues)}\n  }
}`);
