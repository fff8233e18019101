// How an error is shown: its stack, adjusted to name its class and to drop what its cause repeats.

import { isNativeError } from "../types.js";
import { showIndented } from "./entries.js";

/** @import { Context } from "./inspect.js" */

const FEWEST_SHARED_FRAMES = 4;

/** A getter that throws must not stop a value from being shown. @param {any} object @param {PropertyKey} key */
export function readSafely(object, key) {
  try {
    return object[key];
  } catch {
    return undefined;
  }
}

/** @param {Context} context @param {any} error */
function stackOf(context, error) {
  const stack = readSafely(error, "stack");
  if (stack && typeof stack === "string") return stack;
  let heading;
  try {
    heading = Error.prototype.toString.call(error);
  } catch {
    return Object.prototype.toString.call(error);
  }
  if (!stack) return heading;
  context.path.push(error);
  const shown = showIndented(context, stack, 0, 4);
  context.path.pop();
  return `${heading}\n    ${shown}`;
}

/** @param {unknown} value */
export const isError = (value) => isNativeError(value) || value instanceof Error;

/**
 * Makes the first line name a subclass that did not set `name`.
 * @param {string} stack @param {string} name @param {string | null} className @param {string} label
 */
function withClassName(stack, name, className, label) {
  if (className === null) {
    const written = (/^([A-Z][\w ()[\]-]+)(?::|\n {4}at)/.exec(stack) ??
      /^([\w-]*Error)$/.exec(stack))?.[1];
    return written ? stack.replace(written, () => label.replace("[: ", `[${written}: `)) : stack;
  }
  const startsWithName = stack.startsWith(name) && /^[:\n]?$/.test(stack.charAt(name.length));
  if (!name.endsWith("Error") || !startsWithName || label === name) return stack;
  return stack.replace(name, () => (label.includes(name) ? label : `${label} [${name}]`));
}

/** @param {Context} context @param {string[]} frames @param {unknown} cause */
function dropFramesOfCause(context, frames, cause) {
  const stack = isError(cause) ? stackOf(context, cause) : "";
  const start = stack.indexOf("\n    at");
  if (start < 0) return;
  const theirs = stack.slice(start + 1).split("\n");
  for (const [at, frame] of frames.entries()) {
    const from = theirs.indexOf(frame);
    let run = 0;
    while (from >= 0 && at + run < frames.length && frames[at + run] === theirs[from + run]) run++;
    if (run < FEWEST_SHARED_FRAMES) continue;
    const note = `    ... ${run - 2} lines matching cause stack trace ...`;
    frames.splice(at + 1, run - 2, context.stylize(note, "undefined"));
    return;
  }
}

/**
 * @param {Context} context
 * @param {any} error
 * @param {string | null} className
 * @param {string} label the class and its tag
 * @param {(string | symbol)[]} keys is changed to the properties worth showing after the stack
 */
export function showError(context, error, className, label, keys) {
  let stack = stackOf(context, error);
  const [name, message] = [readSafely(error, "name"), readSafely(error, "message")];
  for (const [key, value] of context.showHidden ? [] : Object.entries({ name, message, stack })) {
    if (keys.includes(key) && (typeof value !== "string" || stack.includes(value)))
      keys.splice(keys.indexOf(key), 1);
  }
  if (Object.hasOwn(error, "cause") && !keys.includes("cause")) keys.push("cause");
  const hasErrors = Object.hasOwn(error, "errors") && Array.isArray(readSafely(error, "errors"));
  if (hasErrors && !keys.includes("errors")) keys.push("errors");

  if (typeof (name ?? "") === "string")
    stack = withClassName(stack, name ?? "Error", className, label);
  else stack = stack.replace(String(name), () => `${String(name)} [${label}]`);
  const messageAt = message ? stack.indexOf(message) : -1;
  const framesAt = stack.indexOf("\n    at", messageAt > 0 ? messageAt + message.length : 0);
  if (framesAt < 0) stack = `[${stack}]`;
  else {
    const frames = stack.slice(framesAt + 1).split("\n");
    dropFramesOfCause(context, frames, readSafely(error, "cause"));
    stack = `${stack.slice(0, framesAt)}\n${frames.join("\n")}`;
  }
  return context.indentation === 0
    ? stack
    : stack.replaceAll("\n", `\n${" ".repeat(context.indentation)}`);
}
