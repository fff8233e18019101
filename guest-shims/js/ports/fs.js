// What the port of `glob` takes from `node:fs`.

import { promiseForm, syncForm } from "../fs/drive.js";
import { lister } from "../fs/listing.js";
import { lstat } from "../fs/paths.js";
import { Dirent, direntType } from "../fs/stats.js";

export const lstatPromise = promiseForm("lstat", lstat);
export const lstatSync = syncForm("lstatSync", lstat);
export const readdirPromise = promiseForm("readdir", lister(false));
export const readdirSync = syncForm("readdirSync", lister(false));

/** @param {string} name @param {import("node:fs").Stats} stats @param {string} folder */
export function DirentFromStats(name, stats, folder) {
  return new Dirent(name, direntType(stats), folder);
}
