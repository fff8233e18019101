// The `process` object. js/globals/process.js adds what needs other shims: events and the standard
// streams.

import {
  invalidArgType,
  validateArray,
  validateInteger,
  validateNumber,
  validateObject,
} from "../internal/errors.js";
import { createEnv } from "./env.js";
import { call } from "./host.js";
import { native } from "./native.js";
import { node as NODE_VERSION } from "./node-exports.json";
import { nextTick } from "./ticks.js";
import { unsupported } from "./unsupported.js";
import { cpuTime, freeMemory, totalMemory } from "./usage.js";

const [platform, arch] = call("platform");

/** How the step ends early. The step sets it. */
export const lifecycle = { exit() {} };

/** @type {any} */
export const process = Object.create(Object.create(Object.prototype));

/**
 * Defines a property that is computed when it is first read, so that a script pays only for what it
 * uses.
 * @param {string} name
 * @param {() => unknown} compute
 */
export function defineLazily(name, compute) {
  /** @type {(value: unknown) => unknown} */
  const set = (value) => {
    Object.defineProperty(process, name, {
      value,
      writable: true,
      enumerable: true,
      configurable: true,
    });
    return value;
  };
  Object.defineProperty(process, name, {
    get: () => set(compute()),
    set,
    enumerable: true,
    configurable: true,
  });
}

/** @type {{ script: string, cwd: string, uid: number, gid: number } | undefined} */
let known;
const facts = () => (known ??= call("process.facts"));

/** @param {string} folder absolute */
export function setWorkingFolder(folder) {
  call("fs.setWorkingFolder", native.encodeUtf8(folder));
  facts().cwd = folder;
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

/** @param {{ user: number, system: number }} [since] */
function cpuUsage(since) {
  if (since) {
    validateObject(since, "prevValue");
    validateNumber(since.user, "prevValue.user");
    validateNumber(since.system, "prevValue.system");
  }
  return { user: cpuTime() - (since?.user ?? 0), system: 0 - (since?.system ?? 0) };
}

/** What the sandbox does not count is 0, as in Node on a system that does not count it. */
function resourceUsage() {
  const uncounted =
    "sharedMemorySize unsharedDataSize unsharedStackSize minorPageFault majorPageFault swappedOut fsRead fsWrite " +
    "ipcSent ipcReceived signalsCount voluntaryContextSwitches involuntaryContextSwitches";
  const zeros = Object.fromEntries(uncounted.split(" ").map((name) => [name, 0]));
  return { userCPUTime: cpuTime(), systemCPUTime: 0, maxRSS: memoryUsage().rss / 1024, ...zeros };
}

/** @param {"ref" | "unref"} verb @returns {(handle: any) => void} */
const applying = (verb) => (handle) =>
  void (handle?.[Symbol.for(`nodejs.${verb}`)] ?? handle?.[verb])?.call(handle);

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
  release: { name: "node", lts: "Krypton" },
  features: {
    inspector: false,
    debug: false,
    uv: false,
    ipv6: true,
    tls_alpn: true,
    tls_sni: true,
    tls_ocsp: false,
    tls: true,
    openssl_is_boringssl: false,
    cached_builtins: true,
    require_module: true,
    quic: false,
    typescript: "transform",
  },
  // The sandbox takes none of Node's flags, and was built with none of its options.
  allowedNodeEnvironmentFlags: Object.freeze(new Set()),
  config: Object.freeze({ target_defaults: {}, variables: {} }),
  moduleLoadList: [],
  domain: null,
  debugPort: 9229,
  sourceMapsEnabled: false,
  hasUncaughtExceptionCaptureCallback: () => false,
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
  getgroups: () => [facts().gid],
  /** @param {unknown} [mask] */
  umask(mask) {
    if (mask !== undefined) throw unsupported("Changing process.umask");
    return call("process.umask");
  },
  uptime: () => native.now() / 1000,
  hrtime,
  memoryUsage,
  availableMemory: freeMemory,
  constrainedMemory: totalMemory,
  cpuUsage,
  threadCpuUsage: cpuUsage,
  resourceUsage,
  ref: applying("ref"),
  unref: applying("unref"),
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
      if (code !== null && code !== undefined)
        validateInteger(isNumeric ? Number(code) : code, "code");
      exitCode = code;
    },
  },
});

defineLazily("env", createEnv);
defineLazily("argv", () => [process.execPath, facts().script]);
