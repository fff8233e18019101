// `node:os`. The sandbox has one processor. What only the host's load or accounts could answer is left out, and so throws.

import { dlopen, errno, priority, signals, UV_UDP_REUSEADDR } from "unenv/node/internal/os/constants";
import { call } from "../core/host.js";

/** @param {object} table */
const bare = (table) => Object.assign(Object.create(null), table);

export const constants = bare({
  UV_UDP_REUSEADDR,
  dlopen: bare(dlopen),
  errno: bare(errno),
  signals: Object.freeze(bare(signals)),
  priority: bare(priority),
});

/** Many packages ask for these as they load, or for a `User-Agent`. So a policy that hides the host gives stand-ins. */
const STAND_INS = {
  homedir: "/nonexistent",
  hostname: "sandbox",
  machine: "wasm32",
  release: "0.0.0",
  version: "sandbox",
};

/** @type {(name: keyof typeof STAND_INS) => string} */
const fact = (name) => call("process.machine")?.[name] ?? STAND_INS[name];

export default {
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: "unknown", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  endianness: () => "LE",
  homedir: () => process.env.HOME ?? fact("homedir"),
  hostname: () => fact("hostname"),
  machine: () => fact("machine"),
  platform: () => process.platform,
  release: () => fact("release"),
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  type: () => (process.platform === "darwin" ? "Darwin" : "Linux"),
  version: () => fact("version"),
  constants,
  EOL: "\n",
  devNull: "/dev/null",
};
