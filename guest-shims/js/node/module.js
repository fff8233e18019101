import { builtinModules, isBuiltin } from "../core/modules/builtins.js";
import { createRequire, Module } from "../core/modules/commonjs.js";
import { toPath } from "../core/modules/names.js";
import { invalidArgValue } from "../internal/errors.js";

const compileCacheStatus = Object.freeze({
  __proto__: null,
  FAILED: 0,
  ENABLED: 1,
  ALREADY_ENABLED: 2,
  DISABLED: 3,
});

Object.defineProperty(Module.prototype, "isPreloading", {
  value: false,
  writable: true,
  configurable: true,
});

export default Object.assign(Module, {
  constants: Object.freeze({ __proto__: null, compileCacheStatus }),
  // The host keeps bytecode by itself, and Node answers so where its own cache is turned off.
  enableCompileCache: () => ({
    status: compileCacheStatus.DISABLED,
    message: "The sandbox has a cache of its own",
  }),
  flushCompileCache() {},
  getCompileCacheDir: () => undefined,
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
