import { builtinModules, isBuiltin } from "../core/modules/builtins.js";
import { createRequire, Module } from "../core/modules/commonjs.js";
import { toPath } from "../core/modules/names.js";
import { invalidArgValue } from "../internal/errors.js";

export default Object.assign(Module, {
  Module,
  builtinModules,
  isBuiltin,
  /** @param {string | URL} filename */
  createRequire(filename) {
    const name = typeof filename === "string" || filename instanceof URL ? String(filename) : "";
    if (!name.startsWith("/") && !name.startsWith("file:")) {
      throw invalidArgValue(
        "filename",
        filename,
        "must be a file URL object, file URL string, or absolute path string",
      );
    }
    return createRequire(new Module(toPath(name)));
  },
});
