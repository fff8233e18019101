// Stats and Dirent.

import { constants } from "./constants.js";

const { S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK } = constants;

/** In the order of the `UV_DIRENT_` constants, from 1. */
const KINDS = Object.entries({
  isFile: S_IFREG,
  isDirectory: S_IFDIR,
  isSymbolicLink: S_IFLNK,
  isFIFO: S_IFIFO,
  isSocket: S_IFSOCK,
  isCharacterDevice: S_IFCHR,
  isBlockDevice: S_IFBLK,
});
const FIELDS = ["dev", "mode", "nlink", "uid", "gid", "rdev", "blksize", "ino", "size", "blocks"];
const TIMES = ["atime", "mtime", "ctime", "birthtime"];
const TYPE = Symbol("type");

/** @this {any} @param {number[]} values the fields, then the times in milliseconds */
export function Stats(...values) {
  for (const [at, field] of FIELDS.entries()) this[field] = values[at];
  for (const [at, time] of TIMES.entries()) this[`${time}Ms`] = values[FIELDS.length + at];
}

/** @this {any} @param {bigint[]} values the fields, then the times in nanoseconds */
function BigIntStats(...values) {
  for (const [at, field] of FIELDS.entries()) this[field] = values[at];
  for (const [at, time] of TIMES.entries())
    this[`${time}Ms`] = values[FIELDS.length + at] / 1_000_000n;
  for (const [at, time] of TIMES.entries()) this[`${time}Ns`] = values[FIELDS.length + at];
}

export class Dirent {
  /** @param {any} name @param {number} type @param {any} path */
  constructor(name, type, path) {
    this.name = name;
    this.parentPath = path;
    Reflect.set(this, TYPE, type);
  }
}

/** @param {import("node:fs").Stats} stats @returns {number} its `UV_DIRENT_` constant */
export const direntType = (stats) =>
  KINDS.findIndex(([, format]) => (stats.mode & S_IFMT) === format) + 1;

const statsMethods = {};
for (const [at, [name, format]] of KINDS.entries()) {
  const methods = {
    /** @this {any} */
    stats() {
      return (Number(this.mode) & S_IFMT) === format;
    },
    /** @this {Dirent} */
    dirent() {
      return Reflect.get(this, TYPE) === at + 1;
    },
  };
  Reflect.set(statsMethods, name, methods.stats);
  Object.defineProperty(Dirent.prototype, name, {
    value: methods.dirent,
    writable: true,
    configurable: true,
  });
}
for (const time of TIMES) {
  /** @this {any} @param {unknown} value */
  function set(value) {
    Object.defineProperty(this, time, { value, writable: true });
  }
  /** The date is made when it is first read. @this {any} */
  function get() {
    set.call(this, new Date(Math.round(Number(this[`${time}Ms`]))));
    return this[time];
  }
  for (const { prototype } of [Stats, BigIntStats]) {
    Object.defineProperty(prototype, time, { get, set, enumerable: true, configurable: true });
  }
}
Object.setPrototypeOf(Stats.prototype, statsMethods);
Object.setPrototypeOf(BigIntStats.prototype, statsMethods);

/**
 * @param {string} described the host's numbers: the fields, then seconds and nanoseconds for each time
 * @param {any} [options]
 * @returns {import("node:fs").Stats}
 */
export function toStats(described, options) {
  const numbers = described.split(" ");
  const fields = numbers.slice(0, FIELDS.length);
  const times = TIMES.map((_, at) => numbers.slice(FIELDS.length + 2 * at));
  if (options?.bigint) {
    const nanoseconds = times.map(
      ([seconds, nanos]) => BigInt(seconds) * 1_000_000_000n + BigInt(nanos),
    );
    return Reflect.construct(BigIntStats, [...fields.map(BigInt), ...nanoseconds]);
  }
  const milliseconds = times.map(([seconds, nanos]) => Number(seconds) * 1e3 + Number(nanos) / 1e6);
  return Reflect.construct(Stats, [...fields.map(Number), ...milliseconds]);
}
