// The parts of `process` that need other shims.

import { getBuiltin } from "../core/modules/builtins.js";
import { defineLazily, process, setWorkingFolder } from "../core/process.js";
import { activeTimers } from "../core/timers.js";
import { validateString } from "../internal/errors.js";
import { createInput, createOutput } from "../internal/stdio.js";
import { parseEnv } from "../internal/util/parse-env.js";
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

/** @param {string} directory */
process.chdir = function chdir(directory) {
  validateString(directory, "directory");
  try {
    // With the slash, what is not a folder fails.
    setWorkingFolder(getBuiltin("fs").realpathSync.native(directory && `${directory}/`));
  } catch (error) {
    if (!error.syscall) throw error;
    const [path, [reason]] = [process.cwd(), error.message.split(",")];
    const message = `${reason}, chdir '${path}' -> '${directory}'`;
    throw Object.assign(error, { message, syscall: "chdir", path, dest: directory });
  }
};

process.getActiveResourcesInfo = activeTimers;

/** @param {string | URL} [path] */
process.loadEnvFile = function loadEnvFile(path = ".env") {
  const variables = parseEnv(getBuiltin("fs").readFileSync(path, "utf8"));
  for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
};

/** @param {Error & { code?: string, detail?: string }} warning */
function printWarning(warning) {
  const code = warning.code ? `[${warning.code}] ` : "";
  const detail = warning.detail ? `\n${warning.detail}` : "";
  process.stderr.write(`(node:${process.pid}) ${code}${warning}${detail}\n`);
}
process.on("warning", printWarning);
