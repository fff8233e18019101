// How a script's `output` and its uncaught errors are judged. Both backends load this one file.

import { finishJson, newMarker } from "./shared/json.js";
import {
  attempt,
  bare,
  call,
  copyArray,
  exec,
  getPrototypeOf,
  getTime,
  hasOwn,
  indexOf,
  isAncestor,
  isArray,
  isPlainObject,
  keysOf,
  OBJECT,
  setPrototypeOf,
  slice,
  stringify,
  toIsoText,
  wellFormed,
} from "./shared/pristine.js";

const ERROR = Error.prototype;
const global = /** @type {any} */ (globalThis);
const toText = String;
const decodeUrlPart = decodeURIComponent;

const MAX_DEPTH = 512;
const MAX_MESSAGE = 64 * 1024;
const MAX_STACK = 32 * 1024;
const MAX_LINKED_ERRORS = 50;
const TOO_LARGE = "output_too_large";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const FILE_FRAME =
  /^\s+at (?:async )?(?:(?!eval \(eval at )(.+?) \()??(file:\/\/)?(\/.*):(\d+):(\d+)\)?$/;
const URL_PATH = /^[^?#]*/;

/** @typedef {{output: string} | {bad_output: {path: string, problem: string}} | typeof TOO_LARGE} Checked */
/** @typedef {{message: string, stack: string, cut: boolean}} Thrown */

/**
 * @typedef {object} Rules
 * @property {number} maxLength In UTF-16 units, which are free to count and never too strict. The runner counts bytes.
 * @property {(value: unknown, maxLength: number) => string | undefined} [plainJson] An engine's own writer, for an
 *   engine on which the walk is slow. It must decline all but literal objects and arrays of JSON values.
 */

/**
 * Checks what a script ends with.
 * @param {unknown} output the global
 * @param {unknown} returned by its handler, or by inline code
 * @param {Rules} rules
 * @returns {Checked}
 */
export function checkOutput(output, returned, rules) {
  if (returned === undefined) return write(output, rules, "none");
  if (attempt(() => isPlainObject(returned))) return write(returned, rules, "all");
  const joined = attempt(() => isPlainObject(output) && { ...output, result: returned });
  return write(joined || output, rules, "result");
}

/**
 * What a failing script had put in `output`, for cleanup. A key whose value is unusable costs only
 * itself.
 * @param {unknown} verdict
 * @param {Rules} rules
 * @returns {string | undefined} JSON, unless there is nothing
 */
export function salvageOutput(verdict, rules) {
  if (typeof verdict === "object" && hasOwn(/** @type {object} */ (verdict), "output"))
    return undefined;
  /** @type {(value: unknown) => string | undefined} */
  const jsonOf = (value) => {
    const checked = write(value, rules, "all");
    return checked !== TOO_LARGE && "output" in checked ? checked.output : undefined;
  };
  const json = attempt(() => {
    const output = global.output;
    const whole = jsonOf(output);
    if (whole || !isPlainObject(output)) return whole;
    let members = "";
    for (const name in output) {
      const member = slice(attempt(() => jsonOf({ [name]: output[name] })) ?? "{}", 1, -1);
      if (member && members.length + member.length + 3 <= rules.maxLength)
        members += members ? `,${member}` : member;
    }
    return `{${members}}`;
  });
  return json === "{}" ? undefined : json;
}

/**
 * Reads each value once.
 * @param {unknown} value
 * @param {Rules} rules
 * @param {"none" | "result" | "all"} returnedPart where an undefined property is left out, and a Date is its text
 * @returns {Checked}
 */
function write(value, rules, returnedPart) {
  const plain = rules.plainJson?.(value, rules.maxLength);
  if (plain?.[0] !== "{") return walk(value, rules.maxLength, returnedPart);
  return bare({ output: plain });
}

/** @type {(value: unknown, maxLength: number, returnedPart: "none" | "result" | "all") => Checked} */
function walk(value, maxLength, returnedPart) {
  // The way down to the value in hand. It becomes a path only when something is refused.
  /** @type {Record<number, string | number>} */
  const keys = setPrototypeOf([], null);
  /** @type {Record<number, unknown>} */
  const holders = setPrototypeOf([], null);
  let depth = 0;
  // Never more than the text will take; it stops a value that is shared over and over from being
  // walked for ever.
  let size = 0;
  let problem = "";
  let marker = "";

  /** @param {number} level of an object */
  const isReturned = (level) =>
    returnedPart === "all" || (returnedPart === "result" && level > 0 && keys[0] === "result");

  /** @type {(integer: bigint) => string} */
  const mark = (integer) => {
    const digits = `${integer}`;
    size += digits.length;
    if (size > maxLength) refuseExcess(TOO_LARGE, 0);
    marker ||= newMarker();
    return marker + digits;
  };

  /** @type {(why: string) => never} */
  const refuse = (why) => {
    problem = why;
    throw why;
  };

  /** @type {(why: string, depthToName: number) => never} */
  const refuseExcess = (why, depthToName) => {
    for (let inner = 1; inner < depth; inner++) {
      for (let outer = 0; outer < inner; outer++) {
        if (holders[inner] !== holders[outer]) continue;
        depth = inner;
        refuse(`is a cycle: it is ${pathOf(keys, outer)} again`);
      }
    }
    depth = depthToName;
    refuse(why);
  };

  /**
   * A private copy of anything but a string, a boolean or a finite number, which the loops below
   * pass by themselves.
   * @type {(given: any, key: string | number) => unknown}
   */
  const settle = (given, key) => {
    if (given === null) return null;
    if (typeof given === "bigint") return mark(given);
    if (typeof given !== "object") refuse(`is ${kindOf(given)}`);
    let item = given;
    const toJSON = item.toJSON;
    if (typeof toJSON === "function") {
      if (isDate(item)) {
        if (!isReturned(depth)) refuse("is a Date");
        return attempt(() => toIsoText(item)) ?? refuse("is an invalid Date");
      }
      item = call(toJSON, item, `${key}`);
      const type = typeof item;
      if (type === "bigint") return mark(item);
      if (type === "string") size += item.length;
      if (
        item === null ||
        type === "string" ||
        type === "boolean" ||
        (type === "number" && item - item === 0)
      ) {
        return item;
      }
      if (type !== "object") refuse(`has a toJSON that returns ${kindOf(item)}`);
    }
    if (depth >= MAX_DEPTH) refuseExcess(`is nested more than ${MAX_DEPTH} deep`, 1);
    if (size > maxLength) refuseExcess(TOO_LARGE, 0);
    const level = depth;
    holders[level] = given;

    if (isArray(item)) {
      size += 2 * item.length;
      if (size > maxLength) refuseExcess(TOO_LARGE, 0);
      const copy = copyArray(item);
      depth++;
      for (let index = 0, length = copy.length; index < length; index++) {
        const member = copy[index];
        if (typeof member === "string") size += member.length;
        else if (
          (typeof member !== "number" || member - member !== 0) &&
          typeof member !== "boolean"
        ) {
          if (member === undefined && !(index in item)) continue;
          keys[level] = index;
          copy[index] = settle(member, index);
        }
      }
      depth = level;
      return "toJSON" in copy ? setPrototypeOf(copy, null) : copy;
    }

    if (!isPlainObject(item)) refuse(`is ${kindOf(item)}`);
    // V8 is several times slower with an object that has no prototype.
    /** @type {any} */
    const copy = { ...item };
    const names = keysOf(copy);
    depth++;
    for (let index = 0; index < names.length; index++) {
      const name = names[index];
      const member = copy[name];
      if (member === undefined && isReturned(level)) continue;
      size += name.length + 4;
      if (typeof member === "string") size += member.length;
      else if (
        (typeof member !== "number" || member - member !== 0) &&
        typeof member !== "boolean"
      ) {
        keys[level] = name;
        copy[name] = settle(member, name);
      }
    }
    if (hasOwn(copy, "__proto__")) {
      keys[level] = "__proto__";
      refuse("is an own __proto__ key");
    }
    depth = level;
    return "toJSON" in copy ? setPrototypeOf(copy, null) : copy;
  };

  try {
    const copy = typeof value === "object" ? settle(value, "") : value;
    if (typeof copy !== "object" || copy === null || isArray(copy))
      refuse(`is ${kindOf(copy)}, not a plain object`);
    if (size > maxLength) refuse(TOO_LARGE);
    const output = finishJson(stringify(copy), marker);
    if (output.length > maxLength) refuse(TOO_LARGE);
    return bare({ output });
  } catch (error) {
    if (problem === TOO_LARGE) return TOO_LARGE;
    problem ||= `could not be read: ${describeError(error).message}`;
    return bare({ bad_output: bare({ path: pathOf(keys, depth), problem: wellFormed(problem) }) });
  }
}

/**
 * @param {Record<number, string | number>} keys
 * @param {number} depth
 */
function pathOf(keys, depth) {
  let path = "output";
  for (let level = 0; level < depth && path.length < MAX_MESSAGE; level++) {
    const key = keys[level];
    path += typeof key === "string" && exec(IDENTIFIER, key) ? `.${key}` : `[${stringify(key)}]`;
  }
  return path;
}

/** @param {object} value */
function isDate(value) {
  return attempt(() => getTime(value)) !== undefined;
}

/**
 * @param {any} value
 * @returns {string} what follows "is"
 */
function kindOf(value) {
  const type = typeof value;
  if (value === null || value === undefined || (type === "number" && value - value !== 0))
    return toText(value);
  if (type === "bigint") return "a BigInt";
  if (type !== "object") return `a ${type}`;
  if (isArray(value)) return "an array";
  const name = attempt(() => getPrototypeOf(value).constructor.name);
  if (name === "Date" || name === "Map" || name === "Set" || name === "Promise") return `a ${name}`;
  return typeof name === "string" && name && name !== "Object"
    ? `an instance of ${name}`
    : "an instance of a class";
}

/**
 * Describes whatever a script threw. It never throws.
 * @param {unknown} error
 * @returns {Thrown}
 */
export function describeError(error) {
  /** @type {unknown[]} */
  const seen = setPrototypeOf([], null);
  let message = "";
  let stack = "";

  /** @type {(item: any, lead: string, indent: string) => void} */
  const add = (item, lead, indent) => {
    if (message.length > MAX_MESSAGE) return;
    if (!isError(item)) {
      message += lead + show(item);
      return;
    }
    for (let index = 0; index < seen.length; index++) if (seen[index] === item) return;
    if (seen.length >= MAX_LINKED_ERRORS) {
      message += `${lead}(more errors)`;
      return;
    }
    seen[seen.length] = item;
    const name = textOf(item, "name") || "Error";
    const text = textOf(item, "message");
    message += lead + (text ? `${name}: ${text}` : name);
    stack ||= ownFrames(textOf(item, "stack"), text);

    attempt(() => {
      const members = item.errors;
      if (!isArray(members)) return;
      const count = members.length;
      let index = 0;
      for (
        ;
        index < count && index < MAX_LINKED_ERRORS && seen.length < MAX_LINKED_ERRORS;
        index++
      ) {
        add(members[index], `\n${indent}  - `, `${indent}    `);
      }
      if (index < count) message += `\n${indent}  - and ${count - index} more`;
    });
    const cause = attempt(() => item.cause);
    if (cause !== undefined) add(cause, `\n${indent}caused by: `, indent);
  };

  attempt(() => add(error, "", ""));
  const cut = message.length > MAX_MESSAGE;
  return bare({
    message: wellFormed(slice(message || '""', 0, MAX_MESSAGE)),
    stack: wellFormed(stack),
    cut,
  });
}

/** @param {any} value */
function isError(value) {
  if (typeof value !== "object" || value === null) return false;
  return attempt(
    () => isAncestor(ERROR, value) || (typeof value.stack === "string" && "message" in value),
  );
}

/**
 * @param {any} error
 * @param {string} key
 */
function textOf(error, key) {
  const value = attempt(() => error[key]);
  return value === undefined ? "" : show(value);
}

/**
 * @param {any} value
 * @returns {string}
 */
function show(value) {
  const type = typeof value;
  if (type === "bigint") return `${value}n`;
  if (type === "function") return "a function";
  if (type !== "object") return toText(value);
  const json = attempt(() => stringify(value));
  if (json !== undefined && (json !== "{}" || attempt(() => getPrototypeOf(value) === OBJECT)))
    return json;
  const text = attempt(() => value.message);
  return typeof text === "string" ? text : "an object that cannot be shown as JSON";
}

/**
 * The frames that lie in files, with URLs as paths.
 * @param {string} stack in V8's format
 * @param {string} message which heads the stack, and may itself hold lines that look like frames
 */
function ownFrames(stack, message) {
  const quoted = message ? indexOf(stack, `: ${message}\n`) : -1;
  let from = quoted >= 0 ? quoted + message.length + 3 : 0;
  let frames = "";
  while (from < stack.length) {
    let end = indexOf(stack, "\n", from);
    if (end < 0) end = stack.length;
    const match = end - from > 8192 ? null : exec(FILE_FRAME, slice(stack, from, end));
    from = end + 1;
    if (!match) continue;
    const path = match[2]
      ? (attempt(() => decodeUrlPart(exec(URL_PATH, match[3])[0])) ?? match[3])
      : match[3];
    const place = `${path}:${match[4]}:${match[5]}`;
    const frame = match[1] ? `at ${match[1]} (${place})` : `at ${place}`;
    if (frames.length + frame.length > MAX_STACK) break;
    frames += frames ? `\n${frame}` : frame;
  }
  return frames;
}
