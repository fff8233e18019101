// The parts of `process` that need other shims.

import { getBuiltin } from "../core/modules/builtins.js";
import { defineLazily, process } from "../core/process.js";
import { validateString } from "../internal/errors.js";
import { createInput, createOutput } from "../internal/stdio.js";
import EventEmitter from "../node/events.js";

Object.setPrototypeOf(Object.getPrototypeOf(process), EventEmitter.prototype);
Reflect.apply(EventEmitter, process, []);

defineLazily("stdout", () => createOutput(1));
defineLazily("stderr", () => createOutput(2));
defineLazily("stdin", createInput);

/** @param {string} id */
process.getBuiltinModule = function getBuiltinModule(id) {
  validateString(id, "id");
  return getBuiltin(id);
};

/** @param {Error & { code?: string, detail?: string }} warning */
function printWarning(warning) {
  const code = warning.code ? `[${warning.code}] ` : "";
  const detail = warning.detail ? `\n${warning.detail}` : "";
  process.stderr.write(`(node:${process.pid}) ${code}${warning}${detail}\n`);
}
process.on("warning", printWarning);
