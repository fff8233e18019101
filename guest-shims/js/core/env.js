// `process.env`: variables that hold only text, and whose TZ sets the time zone.
//
// While imports are recorded for a warm start, the host is asked about one variable at a time. It
// then knows which ones they looked for, and can share the recording among all steps that agree on
// those.

import { call } from "./host.js";

/** @type {Record<string, string>} */
const variables = {};
/**
 * Until all the variables have been fetched: the names that were set or deleted.
 * @type {Set<string | symbol> | undefined}
 */
let changed;
let isRecording = false;

function fetchAll() {
  if (!changed) return;
  const own = Object.entries(variables);
  for (const [name] of own) delete variables[name];
  for (const [name, value] of call("process.env")) {
    const kept = changed.has(name) ? own.find((entry) => entry[0] === name)?.[1] : value;
    if (kept !== undefined) define(name, kept);
  }
  for (const [name, value] of own) define(name, value);
  changed = undefined;
}

/** @param {string} name @param {string} value */
function define(name, value) {
  Object.defineProperty(variables, name, {
    value,
    writable: true,
    enumerable: true,
    configurable: true,
  });
}

/** @param {string | symbol} name */
function fetchOne(name) {
  if (!changed || changed.has(name) || typeof name !== "string") return;
  const value = call("process.variable", name);
  if (value !== null) define(name, value);
}

/** @type {(env: object, name: string | symbol, value: unknown) => boolean} */
function set(_, name, value) {
  const key = `${/** @type {string} */ (name)}`;
  variables[key] = `${value}`;
  changed?.add(key);
  if (key === "TZ") call("process.setZone", variables[key]);
  return true;
}

/** @type {ProxyHandler<Record<string, string>>} */
const traps = {
  set,
  defineProperty: (env, name, { value }) => set(env, name, value),
  deleteProperty(env, name) {
    changed?.add(name);
    if (name === "TZ") call("process.setZone", null);
    return Reflect.deleteProperty(env, name);
  },
};

/** The traps that a recording has as well. */
const READING = /** @type {const} */ (["get", "has", "getOwnPropertyDescriptor", "ownKeys"]);

/** @returns {Record<string, string>} */
export function createEnv() {
  changed = new Set();
  if (!isRecording) fetchAll();
  return new Proxy(variables, traps);
}

export function beginRecordingEnv() {
  isRecording = true;
  for (const trap of READING) {
    traps[trap] = (/** @type {object} */ env, /** @type {string | symbol} */ name = "") => {
      if (trap === "ownKeys") fetchAll();
      else fetchOne(name);
      return /** @type {any} */ (Reflect[trap](env, name));
    };
  }
}

export function endRecordingEnv() {
  isRecording = false;
  for (const trap of READING) delete traps[trap];
  fetchAll();
}
