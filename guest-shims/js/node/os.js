// `node:os`. It describes the sandbox: one processor, the step's memory, and no network interface
// or other load.

import { call } from "../core/host.js";
import { modules } from "../core/node-exports.json";
import { freeMemory, totalMemory } from "../core/usage.js";

/** @param {object} table */
const bare = (table) => Object.assign(Object.create(null), table);

const { UV_UDP_REUSEADDR, dlopen, errno, priority, signals } = modules.os.values.constants;

export const constants = bare({
  UV_UDP_REUSEADDR,
  dlopen: bare(dlopen),
  errno: bare(errno),
  signals: Object.freeze(bare(signals)),
  priority: bare(priority),
});

/**
 * Many packages ask for these as they load, or for a `User-Agent`. So a policy that hides the host
 * gives stand-ins.
 */
const STAND_INS = {
  homedir: "/nonexistent",
  hostname: "sandbox",
  machine: "wasm32",
  release: "0.0.0",
  version: "sandbox",
};

/** @type {(name: keyof typeof STAND_INS) => string} */
const fact = (name) => call("process.machine")?.[name] ?? STAND_INS[name];

const homedir = () => process.env.HOME ?? fact("homedir");

/** @param {{ encoding?: string }} [options] */
function userInfo(options) {
  /** @param {string} text */
  const encoded = (text) => (options?.encoding === "buffer" ? Buffer.from(text) : text);
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const username = encoded(process.env.USER ?? process.env.LOGNAME ?? "sandbox");
  return { __proto__: null, uid, gid, username, homedir: encoded(homedir()), shell: null };
}

const os = {
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [
    { model: "unknown", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } },
  ],
  endianness: () => "LE",
  freemem: freeMemory,
  getPriority: () => 0,
  homedir,
  hostname: () => fact("hostname"),
  loadavg: () => [0, 0, 0],
  machine: () => fact("machine"),
  networkInterfaces: () => ({}),
  platform: () => process.platform,
  release: () => fact("release"),
  tmpdir: () =>
    (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  totalmem: totalMemory,
  type: () => (process.platform === "darwin" ? "Darwin" : "Linux"),
  uptime: () => process.uptime(),
  userInfo,
  version: () => fact("version"),
  constants,
  EOL: "\n",
  devNull: "/dev/null",
};

// As in Node, `${os.tmpdir}` is the same as `${os.tmpdir()}`.
const CONVERTIBLE =
  "arch availableParallelism endianness freemem homedir hostname machine platform release tmpdir totalmem type uptime version";
for (const name of CONVERTIBLE.split(" ")) {
  const read = Reflect.get(os, name);
  read[Symbol.toPrimitive] = () => read();
}

export default os;
