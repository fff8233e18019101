// node:fs

import { toPath, toUnixTimestamp } from "../fs/arguments.js";
import { constants } from "../fs/constants.js";
import { readFile, writer } from "../fs/contents.js";
import * as descriptors from "../fs/descriptors.js";
import { callbackForm, named, runAsync, runSync, runWithCallback, syncForm } from "../fs/drive.js";
import { glob, globSync } from "../fs/glob.js";
import { Dir, lister } from "../fs/listing.js";
import { onPaths } from "../fs/operations.js";
import { fchown } from "../fs/owners.js";
import { exists, mkdtempDisposable, realpath, realpathNative } from "../fs/paths.js";
import { Dirent, Stats } from "../fs/stats.js";
import { defaults, ReadStream, WriteStream } from "../fs/streams.js";
import { unwatchFile, watch, watchFile } from "../fs/watch.js";
import { warnOfDeprecation } from "../internal/deprecation.js";
import { validateFunction } from "../internal/errors.js";
import promises from "./fs/promises.js";

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
const { fchmod, fdatasync, fstat, fsync, ftruncate, futimes, open, read, readv, write, writev } =
  descriptors;
const { F_OK, R_OK, W_OK, X_OK } = constants;

/** @type {Record<string, any>} */
const fs = {
  ...{ constants, promises, Dir, Dirent, Stats, ReadStream, WriteStream },
  ...{ glob, globSync, unwatchFile, watch, watchFile },
  FileReadStream: ReadStream,
  FileWriteStream: WriteStream,
  _toUnixTimestamp: toUnixTimestamp,
  closeSync: syncForm("closeSync", descriptors.close),
  existsSync: syncForm("existsSync", exists),

  /** @param {unknown} fd @param {(error: unknown) => void} [callback] */
  close(fd, callback = rethrow) {
    runWithCallback(descriptors.close(fd), callback);
  },

  /** Its callback has no place for an error, so a denial is uncaught. @param {unknown} path @param {any} callback */
  exists(path, callback) {
    validateFunction(callback, "cb");
    runWithCallback(exists(path), (/** @type {unknown} */ error, /** @type {boolean} */ found) => {
      rethrow(error);
      callback(found);
    });
  },

  /** @param {unknown} path @param {unknown} [options] */
  createReadStream: (path, options) => new fs.ReadStream(path, options),

  /** @param {unknown} path @param {unknown} [options] */
  createWriteStream: (path, options) => new fs.WriteStream(path, options),

  /** @param {unknown} prefix @param {unknown} [options] */
  mkdtempDisposableSync(prefix, options) {
    const { path, removal } = runSync(mkdtempDisposable(prefix, options));
    const remove = () => runSync(removal());
    return { path, remove, [Symbol.dispose]: remove };
  },

  /** @param {unknown} path @param {{ type?: string }} [options] */
  async openAsBlob(path, options) {
    return new Blob([await runAsync(readFile(toPath(path)))], { type: options?.type });
  },
};

/** @param {unknown} error */
function rethrow(error) {
  if (error) throw error;
}

const plain = {
  ...onPaths,
  ...{ fchmod, fchown, fdatasync, fstat, fsync, ftruncate, futimes, open, readFile, realpath },
  appendFile: writer("a", false),
  readdir: lister(false),
  writeFile: writer("w", false),
};
for (const [name, operation] of Object.entries(plain)) {
  fs[name] = callbackForm(name, operation);
  fs[`${name}Sync`] = syncForm(`${name}Sync`, operation);
}
fs.realpath.native = callbackForm("native", realpathNative);
fs.realpathSync.native = syncForm("native", realpathNative);
fs.exists[PROMISIFIED] = named("exists", (/** @type {unknown} */ path) => runAsync(exists(path)));

/** These give a count and the buffer: both to a callback, and the count alone when they block. */
const counting = /** @type {Record<string, import("../fs/drive.js").Operation>} */ ({
  read,
  readv,
  write,
  writev,
});
for (const [name, operation] of Object.entries(counting)) {
  fs[name] = callbackForm(name, operation, Object.values);
  fs[name][PROMISIFIED] = named(name, (/** @type {unknown[]} */ ...args) =>
    runAsync(operation(...args)),
  );
  const count = (/** @type {unknown[]} */ ...args) => Object.values(runSync(operation(...args)))[0];
  fs[`${name}Sync`] = named(`${name}Sync`, count);
}

for (const [name, value] of Object.entries({ F_OK, R_OK, W_OK, X_OK })) {
  const get = () => {
    warnOfDeprecation("DEP0176", `fs.${name} is deprecated, use fs.constants.${name} instead`);
    return value;
  };
  Object.defineProperty(fs, name, { get });
}
// Node has these on macOS alone, and packages test for them.
Object.assign(fs, { lchmod: undefined, lchmodSync: undefined });

defaults.fs = fs;
export default fs;
