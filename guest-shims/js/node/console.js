// `node:console`, which is also the global.

import { consoleMethods } from "../internal/console/methods.js";
import { coded, validateInteger, validateObject, validateOneOf } from "../internal/errors.js";
import { writeOutput } from "../internal/stdio.js";

const ignore = () => {};

/** @param {any} stream @param {string} text */
function writeIgnoringErrors(stream, text) {
  try {
    stream.write(text, (/** @type {unknown} */ error) => error && stream.once?.("error", ignore));
  } catch (error) {
    if (error instanceof RangeError) throw error;
  }
}

/** @this {any} @param {any} options or `stdout`, then `stderr` and `ignoreErrors` @param {any[]} rest @returns {any} */
function Console(options, ...rest) {
  if (!(this instanceof Console)) return Reflect.construct(Console, [options, ...rest]);
  const given =
    !options || typeof options.write === "function"
      ? { stdout: options, stderr: rest[0], ignoreErrors: rest[1] }
      : options;
  const {
    stdout,
    stderr = stdout,
    ignoreErrors = true,
    colorMode = "auto",
    inspectOptions = {},
    groupIndentation = 2,
  } = given;
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    if (typeof stream?.write === "function") continue;
    throw coded(
      TypeError,
      "ERR_CONSOLE_WRITABLE_STREAM",
      `Console expects a writable stream instance for ${name}`,
    );
  }
  validateOneOf(colorMode, "colorMode", ["auto", true, false]);
  validateInteger(groupIndentation, "groupIndentation", 0, 1000);
  validateObject(inspectOptions, "options.inspectOptions");

  const streams = [undefined, stdout, stderr];
  const methods = consoleMethods(
    this,
    (fd, text) => (ignoreErrors ? writeIgnoringErrors(streams[fd], text) : streams[fd].write(text)),
    (fd) => ({
      colors: colorMode === "auto" ? Boolean(streams[fd].isTTY) : colorMode,
      ...inspectOptions,
    }),
    groupIndentation,
  );
  Object.defineProperties(this, {
    _stdout: { value: stdout },
    _stderr: { value: stderr },
    [kMethods]: { value: methods },
  });
  for (const name of Object.keys(methods))
    Reflect.set(this, name, Reflect.get(this, name).bind(this));
}

const kMethods = Symbol("methods");

/** @type {any} */
const console = Object.create(Console.prototype);
const globalMethods = consoleMethods(console, writeOutput, () => undefined, 2);

// A subclass overrides these, and reaches ours through `super`.
for (const name of Object.keys(globalMethods)) {
  /** @this {any} @param {unknown[]} args */
  Console.prototype[name] = function (...args) {
    this[kMethods][name](...args);
  };
}

/** React calls it wherever it exists. @param {unknown} name */
function createTask(name) {
  if (typeof name !== "string" || name === "")
    throw new Error("First argument must be a non-empty string.");
  return {
    /** @param {unknown} work */
    run(work) {
      if (typeof work !== "function") throw new Error("First argument must be a function.");
      return work();
    },
  };
}

// The last four report only to an inspector, in Node too.
Object.assign(console, globalMethods, {
  Console,
  createTask,
  profile() {},
  profileEnd() {},
  timeStamp() {},
});
Object.defineProperties(console, {
  _stdout: { get: () => process.stdout, configurable: true },
  _stderr: { get: () => process.stderr, configurable: true },
  [kMethods]: { value: globalMethods },
  [Symbol.toStringTag]: { value: "console", configurable: true },
});

export default console;
