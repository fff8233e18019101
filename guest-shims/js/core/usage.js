// What `process` and `os` say of the machine. To a script, the machine is its sandbox.

import { call } from "./host.js";
import { native } from "./native.js";

/** @returns {number} the step's memory limit, in bytes */
export const totalMemory = () => call("process.memoryLimit");

/** @returns {number} */
export const freeMemory = () => Math.max(0, totalMemory() - native.memoryUsage()[0]);

/** @returns {number} microseconds, all of which count as the script's own */
export const cpuTime = () => call("process.cpuTime");
