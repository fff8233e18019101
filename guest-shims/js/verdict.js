// How a script's `output` and its uncaught errors are judged. Both backends load this one file.
//
// It runs after the script, which may have replaced any global or method. So it takes what it needs now, and later
// calls no method of a string or an array and uses no iterator.

/** @type {(method: Function) => (self: any, ...args: any[]) => any} */
const detach = (method) => Function.prototype.call.bind(method);

const { getPrototypeOf, hasOwn, setPrototypeOf, prototype: OBJECT } = Object;
const { isArray, prototype: ARRAY } = Array;
const { stringify } = JSON;
const ERROR = Error.prototype;
const toText = String;
const decodeUrlPart = decodeURIComponent;
const call = detach(Function.prototype.call);
const copyArray = detach(ARRAY.toSpliced);
const exec = detach(RegExp.prototype.exec);
const getTime = detach(Date.prototype.getTime);
const indexOf = detach(String.prototype.indexOf);
const isAncestor = detach(OBJECT.isPrototypeOf);
const slice = detach(String.prototype.slice);
const wellFormed = detach(String.prototype.toWellFormed);

/** Counted here in UTF-16 units, which is free and never too strict. The runner counts the bytes. */
const MAX_OUTPUT = 1024 * 1024;
const MAX_DEPTH = 512;
const MAX_MESSAGE = 64 * 1024;
const MAX_STACK = 32 * 1024;
const MAX_LINKED_ERRORS = 50;
const TOO_LARGE = "is larger than 1 MiB as JSON";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const FILE_FRAME = /^\s+at (?:async )?(?:(?!eval \(eval at )(.+?) \()??(file:\/\/)?(\/.*):(\d+):(\d+)\)?$/;
const URL_PATH = /^[^?#]*/;

/** @typedef {{output: string} | {bad_output: {path: string, problem: string}}} Checked */
/** @typedef {{message: string, stack: string, cut: boolean}} Thrown */

/**
 * Checks the global `output`, reading each value once.
 * @param {unknown} value
 * @param {(value: unknown, maxLength: number) => string | undefined} [plainJson] An engine's own writer, for an engine
 *   on which this walk is slow. It must decline all but literal objects and arrays of JSON values, and refuses nothing.
 * @returns {Checked}
 */
export function checkOutput(value, plainJson) {
  const plain = plainJson?.(value, MAX_OUTPUT);
  if (plain?.[0] === "{") return bare({ output: plain });

  // The way down to the value in hand. It becomes a path only when something is refused.
  /** @type {Record<number, string | number>} */
  const keys = setPrototypeOf([], null);
  /** @type {Record<number, unknown>} */
  const holders = setPrototypeOf([], null);
  let depth = 0;
  // Never more than the text will take; it stops a value that is shared over and over from being walked for ever.
  let size = 0;
  let problem = "";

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
   * A private copy of anything but a string, a boolean or a finite number, which the loops below pass by themselves.
   * @type {(given: any, key: string | number) => unknown}
   */
  const settle = (given, key) => {
    if (given === null) return null;
    if (typeof given !== "object") refuse(`is ${kindOf(given)}`);
    let item = given;
    const toJSON = item.toJSON;
    if (typeof toJSON === "function") {
      if (isDate(item)) refuse("is a Date");
      item = call(toJSON, item, `${key}`);
      const type = typeof item;
      if (type === "string") size += item.length;
      if (item === null || type === "string" || type === "boolean" || (type === "number" && item - item === 0)) {
        return item;
      }
      if (type !== "object") refuse(`has a toJSON that returns ${kindOf(item)}`);
    }
    if (depth >= MAX_DEPTH) refuseExcess(`is nested more than ${MAX_DEPTH} deep`, 1);
    if (size > MAX_OUTPUT) refuseExcess(TOO_LARGE, 0);
    const level = depth;
    holders[level] = given;

    if (isArray(item)) {
      size += 2 * item.length;
      if (size > MAX_OUTPUT) refuseExcess(TOO_LARGE, 0);
      const copy = copyArray(item);
      depth++;
      for (let index = 0, length = copy.length; index < length; index++) {
        const member = copy[index];
        if (typeof member === "string") size += member.length;
        else if ((typeof member !== "number" || member - member !== 0) && typeof member !== "boolean") {
          if (member === undefined && !(index in item)) continue;
          keys[level] = index;
          copy[index] = settle(member, index);
        }
      }
      depth = level;
      return "toJSON" in copy ? setPrototypeOf(copy, null) : copy;
    }

    const prototype = getPrototypeOf(item);
    if (prototype !== OBJECT && !isPlainPrototype(prototype)) refuse(`is ${kindOf(item)}`);
    const copy = { __proto__: null, ...item };
    depth++;
    for (const name in copy) {
      const member = copy[name];
      size += name.length + 4;
      if (typeof member === "string") size += member.length;
      else if ((typeof member !== "number" || member - member !== 0) && typeof member !== "boolean") {
        keys[level] = name;
        copy[name] = settle(member, name);
      }
    }
    if ("__proto__" in copy) {
      keys[level] = "__proto__";
      refuse("is an own __proto__ key");
    }
    depth = level;
    return copy;
  };

  try {
    const copy = typeof value === "object" ? settle(value, "") : value;
    if (typeof copy !== "object" || copy === null || isArray(copy)) refuse(`is ${kindOf(copy)}, not a plain object`);
    if (size > MAX_OUTPUT) refuse(TOO_LARGE);
    const output = replaceLoneSurrogates(stringify(copy));
    if (output.length > MAX_OUTPUT) refuse(TOO_LARGE);
    return bare({ output });
  } catch (error) {
    problem ||= `could not be read: ${describeError(error).message}`;
    return bare({ bad_output: bare({ path: pathOf(keys, depth), problem: wellFormed(problem) }) });
  }
}

/**
 * With no prototype, a `toJSON` that the script put on every object cannot rewrite a verdict.
 * @template {object} T
 * @param {T} object
 * @returns {T}
 */
function bare(object) {
  return setPrototypeOf(object, null);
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

/**
 * Whether this is null, or the `Object.prototype` of another realm.
 * @param {object | null} prototype
 */
function isPlainPrototype(prototype) {
  return prototype === null || (getPrototypeOf(prototype) === null && hasOwn(prototype, "isPrototypeOf"));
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
  if (value === null || value === undefined || (type === "number" && value - value !== 0)) return toText(value);
  if (type === "bigint") return "a BigInt";
  if (type !== "object") return `a ${type}`;
  if (isArray(value)) return "an array";
  const name = attempt(() => getPrototypeOf(value).constructor.name);
  if (name === "Date" || name === "Map" || name === "Set" || name === "Promise") return `a ${name}`;
  return typeof name === "string" && name && name !== "Object" ? `an instance of ${name}` : "an instance of a class";
}

/**
 * `JSON.stringify` writes `\udXXX` for lone surrogates and for nothing else.
 * @param {string} json
 */
function replaceLoneSurrogates(json) {
  let done = "";
  let from = 0;
  for (let at = indexOf(json, "\\ud"); at >= 0; at = indexOf(json, "\\ud", at + 3)) {
    let first = at;
    while (json[first - 1] === "\\") first--;
    if ((at - first) % 2 === 1) continue;
    done += `${slice(json, from, at)}\ufffd`;
    from = at + 6;
  }
  return from === 0 ? json : done + slice(json, from);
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
      for (; index < count && index < MAX_LINKED_ERRORS && seen.length < MAX_LINKED_ERRORS; index++) {
        add(members[index], `\n${indent}  - `, `${indent}    `);
      }
      if (index < count) message += `\n${indent}  - and ${count - index} more`;
    });
    const cause = attempt(() => item.cause);
    if (cause !== undefined) add(cause, `\n${indent}caused by: `, indent);
  };

  attempt(() => add(error, "", ""));
  const cut = message.length > MAX_MESSAGE;
  return bare({ message: wellFormed(slice(message || '""', 0, MAX_MESSAGE)), stack: wellFormed(stack), cut });
}

/**
 * @template T
 * @param {() => T} read
 * @returns {T | undefined}
 */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {any} value */
function isError(value) {
  if (typeof value !== "object" || value === null) return false;
  return attempt(() => isAncestor(ERROR, value) || (typeof value.stack === "string" && "message" in value));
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
  if (json !== undefined && (json !== "{}" || attempt(() => getPrototypeOf(value) === OBJECT))) return json;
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
    const path = match[2] ? (attempt(() => decodeUrlPart(exec(URL_PATH, match[3])[0])) ?? match[3]) : match[3];
    const place = `${path}:${match[4]}:${match[5]}`;
    const frame = match[1] ? `at ${match[1]} (${place})` : `at ${place}`;
    if (frames.length + frame.length > MAX_STACK) break;
    frames += frames ? `\n${frame}` : frame;
  }
  return frames;
}
