// The globals `host`, `tools` and `mask`.

import { writeJson } from "./json.js";
import { isArray, isPlainObject } from "./pristine.js";

/**
 * Calls a function of the embedder, or the tool `SERVER/TOOL`, with JSON text.
 * @typedef {(name: string, argument: string) => Promise<unknown>} CallHost
 */

/**
 * @param {string[]} names
 * @param {CallHost} callHost
 */
export function makeHost(names, callHost) {
  /** @type {(name: string) => (argument: unknown) => Promise<unknown>} */
  const bind = (name) => async (argument) => callHost(name, writeJson(argument));
  return Object.freeze(Object.fromEntries(names.map((name) => [name, bind(name)])));
}

/**
 * `await` and `JSON.stringify` look for two names on any object.
 * @param {string | symbol} key
 * @returns {key is string}
 */
const isName = (key) => typeof key === "string" && key !== "then" && key !== "toJSON";

/**
 * @param {string[]} servers those of which the step may call some tool
 * @param {CallHost} callHost
 */
export function makeTools(servers, callHost) {
  /** @type {(server: string, call: CallHost) => object} */
  const toolsOf = (server, call) => {
    /** @type {(tool: string) => (args?: unknown) => Promise<unknown>} */
    const bind = (tool) => async (args) => call(`${server}/${tool}`, writeJson(args ?? {}));
    return new Proxy({}, { get: (_, key) => (isName(key) ? bind(key) : undefined) });
  };
  /** @type {CallHost} */
  const refuse = (name) => {
    const granted = servers.length > 0 ? ` Its servers are: ${servers.join(", ")}.` : "";
    throw new Error(
      `This step may not call the tool ${name}; add "${name}" to its \`allow.tools\`.${granted}`,
    );
  };
  /** @type {Record<string | symbol, object>} */
  const listed = Object.fromEntries(servers.map((server) => [server, toolsOf(server, callHost)]));
  return new Proxy(listed, {
    get: (_, key) => (key in listed || !isName(key) ? listed[key] : toolsOf(key, refuse)),
  });
}

/** @param {(text: string) => void} hide returns once the host masks the text */
export function makeMask(hide) {
  const { toWellFormed } = String.prototype;
  /** @type {(value: any, seen: Set<unknown>) => void} */
  const hideStrings = (value, seen) => {
    if (typeof value === "string") {
      if (value !== "") hide(toWellFormed.call(value));
    } else if (isArray(value) || isPlainObject(value)) {
      if (seen.has(value)) return;
      seen.add(value);
      for (const member of Object.values(value)) hideStrings(member, seen);
    } else if (Object(value) === value) {
      // To pass over it would leave a secret in the open.
      const kind =
        typeof value.then === "function"
          ? "a promise; await it first"
          : "this object; make it text first";
      throw new TypeError(`mask() cannot mask ${kind}`);
    }
  };
  /**
   * @template T
   * @param {T} value text, a number, or plain data whose every string is masked
   * @returns {T}
   */
  return function mask(value) {
    hideStrings(
      typeof value === "number" || typeof value === "bigint" ? `${value}` : value,
      new Set(),
    );
    return value;
  };
}
