import Module from "node:module";
import os from "node:os";
import { isMainThread, markAsUncloneable } from "node:worker_threads";
import { fault } from "./fault.mjs";

output.flag = process.allowedNodeEnvironmentFlags.has("--no-such-flag");
output.memory = [os.totalmem() >= os.freemem(), process.availableMemory() > 0, process.resourceUsage().maxRSS > 0];
output.shapes = [os.userInfo(), process.cpuUsage(), process.features].map(Object.keys);
output.types = [process.config.variables, os.networkInterfaces(), os.uptime(), os.loadavg()[2]].map((v) => typeof v);
output.present = [navigator.locks, performance.nodeTiming, process.finalization].map(Boolean);
output.cache = Object.values(Module.constants.compileCacheStatus).includes(Module.enableCompileCache("out").status);

const before = process.cpuUsage();
while (process.cpuUsage(before).user === 0) await new Promise(setImmediate);

const marked = {};
markAsUncloneable(marked);
output.thread = [isMainThread, await fault(() => structuredClone(marked))];
