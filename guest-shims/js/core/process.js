// The `process` object. js/globals/process.js adds what needs other shims: events and the standard streams.

import { invalidArgType, validateArray, validateInteger } from "../internal/errors.js";
import { call } from "./host.js";
import { native } from "./native.js";
import { nextTick } from "./ticks.js";
import { unsupported } from "./unsupported.js";

/** The release of Node whose behaviour the shims follow. */
const NODE_VERSION = "20.20.0";

const [platform, arch] = call("platform");

/** How the step ends early. The step sets it. */
export const lifecycle = { exit() {} };

/** @type {any} */
export const process = Object.create(Object.create(Object.prototype));

/**
 * Defines a property that is computed when it is first read, so that a script pays only for what it uses.
 * @param {string} name
 * @param {() => unknown} compute
 */
export function defineLazily(name, compute) {
  /** @type {(value: unknown) => unknown} */
  const set = (value) => {
    Object.defineProperty(process, name, { value, writable: true, enumerable: true, configurable: true });
    return value;
  };
  Object.defineProperty(process, name, { get: () => set(compute()), set, enumerable: true, configurable: true });
}

/** @type {{ script: string, cwd: string, uid: number, gid: number } | undefined} */
let known;
const facts = () => (known ??= call("process.facts"));

/** @returns {Record<string, string>} variables that hold only text, and whose TZ sets the time zone */
function createEnv() {
  /** @type {(env: Record<string, string>, name: string | symbol, value: unknown) => boolean} */
  const set = (env, name, value) => {
    const key = `${/** @type {string} */ (name)}`;
    env[key] = `${value}`;
    if (key === "TZ") call("process.setZone", env[key]);
    return true;
  };
  return new Proxy(Object.fromEntries(call("process.env")), {
    set,
    defineProperty: (env, name, { value }) => set(env, name, value),
    deleteProperty(env, name) {
      if (name === "TZ") call("process.setZone", null);
      return Reflect.deleteProperty(env, name);
    },
  });
}

/** @param {[number, number]} [since] */
function hrtime(since) {
  if (since !== undefined) validateArray(since, "time");
  const nanoseconds = Math.round(native.now() * 1e6) - (since ? since[0] * 1e9 + since[1] : 0);
  const seconds = Math.floor(nanoseconds / 1e9);
  return [seconds, nanoseconds - seconds * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

function memoryUsage() {
  const [heapUsed, size] = native.memoryUsage();
  return { rss: size, heapTotal: size, heapUsed, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => memoryUsage().rss;

/**
 * @param {any} warning
 * @param {any} [type] a name, or options
 * @param {any} [code]
 */
function emitWarning(warning, type, code) {
  const options = typeof type === "object" && type !== null ? type : { type, code };
  if (typeof warning === "string") {
    warning = new Error(warning);
    warning.name = typeof options.type === "string" ? options.type : "Warning";
    if (typeof options.code === "string") warning.code = options.code;
    if (typeof options.detail === "string") warning.detail = options.detail;
  } else if (!(warning instanceof Error)) {
    throw invalidArgType("warning", ["Error", "string"], warning);
  }
  const isDeprecation = warning.name === "DeprecationWarning";
  if (isDeprecation && process.noDeprecation) return;
  nextTick(() => {
    if (isDeprecation && process.throwDeprecation) throw warning;
    process.emit("warning", warning);
  });
}

/** @type {number | string | undefined} */
let exitCode;

Object.assign(process, {
  title: "node",
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  release: { name: "node", lts: "Iron" },
  features: { inspector: false, debug: false, tls: true, require_module: true },
  platform,
  arch,
  pid: 1,
  ppid: 0,
  argv0: "node",
  execPath: "node",
  execArgv: [],
  _exiting: false,
  cwd: () => facts().cwd,
  getuid: () => facts().uid,
  geteuid: () => facts().uid,
  getgid: () => facts().gid,
  getegid: () => facts().gid,
  /** @param {unknown} [mask] */
  umask(mask) {
    if (mask !== undefined) throw unsupported("Changing process.umask");
    return call("process.umask");
  },
  uptime: () => native.now() / 1000,
  hrtime,
  memoryUsage,
  nextTick,
  emitWarning,
  /** @param {number | string} [code] */
  exit(code) {
    if (code !== undefined) process.exitCode = code;
    lifecycle.exit();
  },
});

Object.defineProperties(process, {
  [Symbol.toStringTag]: { value: "process", writable: true, configurable: true },
  exitCode: {
    enumerable: true,
    get: () => exitCode,
    set(code) {
      const isNumeric = typeof code === "string" && code !== "" && !Number.isNaN(Number(code));
      if (code !== null && code !== undefined) validateInteger(isNumeric ? Number(code) : code, "code");
      exitCode = code;
    },
  },
});

defineLazily("env", createEnv);
defineLazily("argv", () => [process.execPath, facts().script]);
