// What Linux tells of a process.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** @param {() => any} read */
function unlessGone(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {number} pid @param {string} file @param {string} field */
function mebibytes(pid, file, field) {
  const text = unlessGone(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
  return text.match(new RegExp(`^${field}:\\s+(\\d+) kB`, "m"))?.[1] / 1024;
}

/** @param {number} pid */
export const proportionalMib = (pid) => mebibytes(pid, "smaps_rollup", "Pss");
/** @param {number} pid */
export const residentMib = (pid) => mebibytes(pid, "status", "VmRSS");
/** @param {number} pid */
export const peakMib = (pid) => mebibytes(pid, "status", "VmHWM");
/** @param {number} pid */
export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

const everyPid = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name));

/** The names of the processes that work in this folder. @param {string} folder @returns {string[]} */
export function workingIn(folder) {
  const here = everyPid().filter(
    (pid) => unlessGone(() => readlinkSync(`/proc/${pid}/cwd`)) === folder,
  );
  return here.flatMap(
    (pid) => unlessGone(() => readFileSync(`/proc/${pid}/comm`, "utf8").trim()) ?? [],
  );
}

/** How many children have ended without being waited for. @param {number} parent */
export function zombiesOf(parent) {
  /** @param {string} pid */
  const isZombie = (pid) =>
    unlessGone(() => readFileSync(`/proc/${pid}/stat`, "utf8"))?.includes(`) Z ${parent} `);
  return everyPid().filter(isZombie).length;
}

/** The numbers of the cores that this process may use. */
export function cores() {
  const list = readFileSync("/proc/self/status", "utf8").match(/^Cpus_allowed_list:\s+(.*)/m)?.[1];
  if (!list) throw new Error("/proc/self/status does not say which cores may be used");
  return list.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}
