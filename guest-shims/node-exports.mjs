// Prints js/core/node-exports.json: what each built-in of the running Node exports. Run it with Node 20.

import { builtinModules, createRequire } from "node:module";

const require = createRequire(import.meta.url);
/** A value that describes this machine or process is left out, rather than passed off as the sandbox's. */
const OWN_VALUES = new Set(["process", "os", "constants"]);

const names = [...builtinModules.filter((name) => !name.startsWith("_")), "test", "test/reporters", "sea"];
const lines = names.sort().map((name) => {
  const module = require(`node:${name}`);
  /** @type {{ callable: boolean, functions: string[], objects: string[], values: Record<string, unknown> }} */
  const found = { callable: typeof module === "function", functions: [], objects: [], values: {} };
  for (const key of Object.keys(module).filter((key) => !key.startsWith("_"))) {
    const value = module[key];
    if (typeof value === "function") found.functions.push(key);
    else if (key === "constants" && name === "http2") found.values[key] = value;
    else if (typeof value === "object" && value !== null) found.objects.push(key);
    else if (typeof value !== "symbol" && !OWN_VALUES.has(name)) found.values[key] = value;
  }
  return `  ${JSON.stringify(name)}: ${JSON.stringify(found)}`;
});
console.log(`{\n${lines.join(",\n")}\n}`);
