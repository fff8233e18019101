// The methods of a console. They are closures, so that they work when taken off it.

import { native } from "../../core/native.js";
import { validateArray } from "../errors.js";
import { formatAll } from "../inspect/format.js";
import { inspect } from "../inspect/inspect.js";
import { drawTable } from "./table.js";

/** @param {number} ms */
function showDuration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const hours = Math.floor(ms / 3_600_000);
  const minutes = Math.floor(ms / 60_000) % 60;
  const seconds = ((ms % 60_000) / 1000).toFixed(3).padStart(6, "0");
  return hours > 0
    ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds} (h:mm:ss.mmm)`
    : `${minutes}:${seconds} (m:ss.mmm)`;
}

/**
 * @param {any} console the object that gets these methods; some call its others, which the script may have replaced
 * @param {(fd: 1 | 2, text: string) => void} write
 * @param {(fd: 1 | 2) => object | undefined} optionsFor options for `inspect`
 * @param {number} indentStep
 */
export function consoleMethods(console, write, optionsFor, indentStep) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const timers = new Map();

  /** @param {1 | 2} fd @param {string} text */
  const line = (fd, text) =>
    write(fd, `${indent === "" ? text : indent + text.replaceAll("\n", `\n${indent}`)}\n`);

  /** @param {1 | 2} fd @param {string} name */
  function printer(fd, name) {
    /** @param {unknown[]} args */
    const print = (...args) => {
      if (args.length === 1 && typeof args[0] === "string" && indent === "")
        write(fd, `${args[0]}\n`);
      else line(fd, formatAll(optionsFor(fd), args));
    };
    return Object.defineProperty(print, "name", { value: name });
  }

  /** @param {string} label @param {string} method @param {unknown[]} data */
  function logTimer(label, method, data) {
    const start = timers.get(label);
    if (start === undefined)
      process.emitWarning(`No such label '${label}' for console.${method}()`);
    else console.log("%s: %s", label, showDuration(native.now() - start), ...data);
  }

  /** @param {unknown[]} label */
  function group(...label) {
    if (label.length > 0) console.log(...label);
    indent += " ".repeat(indentStep);
  }

  /** @param {unknown[]} args */
  function trace(...args) {
    const error = { name: "Trace", message: formatAll(optionsFor(2), args), stack: "" };
    Error.captureStackTrace(error, trace);
    console.error(error.stack);
  }

  return {
    log: printer(1, "log"),
    warn: printer(2, "warn"),
    /** @param {unknown} value @param {object} [options] */
    dir: (value, options) =>
      line(1, inspect(value, { customInspect: false, ...optionsFor(1), ...options })),
    time(label = "default") {
      if (timers.has(`${label}`))
        process.emitWarning(`Label '${label}' already exists for console.time()`);
      else timers.set(`${label}`, native.now());
    },
    timeEnd(label = "default") {
      logTimer(`${label}`, "timeEnd", []);
      timers.delete(`${label}`);
    },
    timeLog: (label = "default", /** @type {unknown[]} */ ...data) =>
      logTimer(`${label}`, "timeLog", data),
    trace,
    /** @param {unknown} holds @param {unknown[]} args */
    assert(holds, ...args) {
      if (holds) return;
      if (typeof args[0] === "string")
        console.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
      else console.warn("Assertion failed", ...args);
    },
    // Node clears only a terminal.
    clear() {},
    count(label = "default") {
      counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
      console.log(`${label}: ${counts.get(`${label}`)}`);
    },
    countReset(label = "default") {
      if (!counts.delete(`${label}`)) process.emitWarning(`Count for '${label}' does not exist`);
    },
    group,
    groupEnd() {
      indent = indent.slice(indentStep);
    },
    /** @param {unknown} data @param {string[]} [properties] */
    table(data, properties) {
      if (properties !== undefined) validateArray(properties, "properties");
      console.log(
        typeof data === "object" && data !== null
          ? drawTable(data, properties, optionsFor(1))
          : data,
      );
    },
    debug: printer(1, "debug"),
    info: printer(1, "info"),
    dirxml: printer(1, "dirxml"),
    error: printer(2, "error"),
    groupCollapsed: group,
  };
}
