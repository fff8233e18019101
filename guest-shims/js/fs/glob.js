// glob, in its three forms.

import * as port from "port:_fs/_fs_glob.ts";
import * as minimatch from "port:deps/minimatch.js";
import { unsupported } from "../core/unsupported.js";
import { validateFunction } from "../internal/errors.js";
import { lateModules } from "../ports/core.js";

Object.assign(lateModules, { "_fs_glob.ts": port, "minimatch.js": minimatch });

/** @param {unknown} pattern @param {any} options */
function search(pattern, options) {
  if (options?.followSymlinks) throw unsupported("The glob option followSymlinks");
  return new port.Glob(pattern, options);
}

/** @param {unknown} pattern @param {unknown} [options] @returns {unknown[]} */
export const globSync = (pattern, options) => search(pattern, options).globSync();

/** @param {unknown} pattern @param {unknown} [options] */
export async function* globIterator(pattern, options) {
  yield* search(pattern, options).glob();
}

/** @param {unknown} pattern @param {any} options @param {any} [callback] */
export function glob(pattern, options, callback) {
  if (typeof options === "function") return glob(pattern, undefined, options);
  validateFunction(callback, "cb");
  Array.fromAsync(search(pattern, options).glob()).then(
    (found) => process.nextTick(callback, null, found),
    (error) => process.nextTick(callback, error),
  );
}
