// `node:os`. It describes the sandbox, which has one processor, and never the host machine or its user: what
// only they could answer is left out, and so throws.

import { dlopen, errno, priority, signals, UV_UDP_REUSEADDR } from "unenv/node/internal/os/constants";
import { unsupported } from "../core/unsupported.js";

/** @param {object} table */
const bare = (table) => Object.assign(Object.create(null), table);

export const constants = bare({
  UV_UDP_REUSEADDR,
  dlopen: bare(dlopen),
  errno: bare(errno),
  signals: Object.freeze(bare(signals)),
  priority: bare(priority),
});

export default {
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: "unknown", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  endianness: () => "LE",
  homedir() {
    if (process.env.HOME === undefined) throw unsupported("os.homedir, unless the step's env sets HOME,");
    return process.env.HOME;
  },
  hostname: () => "sandbox",
  platform: () => process.platform,
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  type: () => (process.platform === "darwin" ? "Darwin" : "Linux"),
  constants,
  EOL: "\n",
  devNull: "/dev/null",
};
