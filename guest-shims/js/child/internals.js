// Every use of Node's internals, which `--expose-internals` opens.
//
// Only `cascadedLoader` is needed, and only by the releases that lack a sound
// `module.registerHooks`, which no longer change. The rest falls back on public APIs or does
// without.

import Module from "node:module";

/** @type {(id: string) => any} */
const internal = (id) => {
  try {
    return require(`internal/${id}`);
  } catch {
    return undefined;
  }
};

/** @type {((flag: string) => void) | undefined} */
let setFlag;

/** @param {string} flag */
export function setV8Flag(flag) {
  if (!setFlag) {
    // The public `node:v8` takes longer to load than the rest of this bootstrap. The short cut
    // warns that it is one.
    const { emitWarning } = process;
    process.emitWarning = () => {};
    const binding = internal("test/binding")?.internalBinding?.("v8");
    process.emitWarning = emitWarning;
    setFlag = binding?.setFlagsFromString ?? require("node:v8").setFlagsFromString;
  }
  setFlag?.(flag);
}

/**
 * V8 refuses Node's precompiled built-ins while any of its flags differs from the build's, which
 * slows every later `require`. The heap has been sized by now, so its flags can go back.
 */
export function restoreCodeCache() {
  setV8Flag("--max-old-space-size=0");
  setV8Flag("--max-semi-space-size=0");
}

/**
 * The loader of ES modules. Its public hooks would cost each step a second thread and half its
 * start-up again.
 */
export function cascadedLoader() {
  return (
    internal("modules/esm/loader")?.getOrInitializeCascadedLoader?.() ??
    internal("process/esm_loader").esmLoader
  );
}

/**
 * Puts a syntax error's file, line and caret at the head of its stack, as Node does when it prints
 * one.
 * @param {Error} error
 */
export function revealPlace(error) {
  internal("util")?.decorateErrorStack?.(error);
}

/** Packages read this list to tell built-ins from dependencies. */
export function hideInternals() {
  const names = Module.builtinModules.filter((name) => !name.startsWith("internal/"));
  Reflect.set(Module, "builtinModules", Object.freeze(names));
}
