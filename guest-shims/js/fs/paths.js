// Operations on names: metadata, folders, links and removal.

import { warnOfDeprecation } from "../internal/deprecation.js";
import {
  validateBoolean,
  validateInt32,
  validateObject,
  validateOneOf,
  validateUint32,
} from "../internal/errors.js";
import pathModule from "../node/path.js";
import {
  decode,
  pathText,
  toMode,
  toOptions,
  toPath,
  toThreeBits,
  toUnixTimestamp,
} from "./arguments.js";
import { IS_ASYNC, unless } from "./drive.js";
import { systemError } from "./errors.js";
import { toStats } from "./stats.js";

/**
 * @template [T=any]
 * @typedef {import("./drive.js").Work<T>} Work
 */

/** @param {unknown} path @param {any} options @param {boolean} follows @returns {Work} */
function* statOf(path, options, follows) {
  try {
    return toStats(yield ["fs.stat", toPath(path), follows, false], options);
  } catch (error) {
    const isAbsent = error.code === "ENOENT" || error.code === "ENOTDIR";
    if (!isAbsent || options?.throwIfNoEntry !== false || (!follows && (yield IS_ASYNC)))
      throw error;
  }
}

/** @param {unknown} path @param {unknown} [options] @returns {Work<import("node:fs").Stats>} */
export const stat = (path, options) => statOf(path, options, true);

/** @param {unknown} path @param {unknown} [options] @returns {Work<import("node:fs").Stats>} */
export const lstat = (path, options) => statOf(path, options, false);

/** @param {unknown} path @param {unknown} [mode] @returns {Work<void>} */
export function* access(path, mode) {
  yield ["fs.access", toPath(path), toThreeBits(mode)];
}

/**
 * A denial is thrown: "false" would be an answer that Node might not give.
 * @param {unknown} path
 * @returns {Work<boolean>}
 */
export function* exists(path) {
  try {
    yield* access(path);
    return true;
  } catch (error) {
    if (error.code === "ERR_ACCESS_DENIED") throw error;
    if (error.code === "ERR_INVALID_ARG_TYPE" && !(yield IS_ASYNC)) {
      warnOfDeprecation("DEP0187", "Passing invalid argument types to fs.existsSync is deprecated");
    }
    return false;
  }
}

/** @param {unknown} path @param {unknown} mode @returns {Work<void>} */
export function* chmod(path, mode) {
  yield ["fs.chmod", toPath(path), toMode(mode)];
}

/** @param {unknown} path @param {unknown} atime @param {unknown} mtime @returns {Work<void>} */
export function* utimes(path, atime, mtime) {
  yield ["fs.utimes", toPath(path), toUnixTimestamp(atime), toUnixTimestamp(mtime), true];
}

/** @param {unknown} path @param {unknown} atime @param {unknown} mtime @returns {Work<void>} */
export function* lutimes(path, atime, mtime) {
  yield ["fs.utimes", toPath(path), toUnixTimestamp(atime), toUnixTimestamp(mtime), false];
}

/** @param {unknown} path @param {any} [options] @returns {Work<string | undefined>} */
export function* mkdir(path, options) {
  const isMode = typeof options === "number" || typeof options === "string";
  const { recursive = false, mode } = isMode ? { mode: options } : (options ?? {});
  const target = toPath(path);
  validateBoolean(recursive, "options.recursive");
  const first = yield [recursive ? "fs.mkdirAll" : "fs.mkdir", target, toMode(mode, 0o777)];
  return first ? pathText(first) : undefined;
}

/** @param {unknown} prefix @param {unknown} [options] @returns {Work} */
export function* mkdtemp(prefix, options) {
  const { encoding } = toOptions(options);
  return decode(yield ["fs.mkdtemp", toPath(prefix, "prefix")], encoding || "utf8");
}

/**
 * A new folder, and the work that removes it.
 * @param {unknown} prefix @param {unknown} [options] @returns {Work<{ path: any, removal: () => Work<void> }>}
 */
export function* mkdtempDisposable(prefix, options) {
  const path = yield* mkdtemp(prefix, options);
  const absolute = pathModule.resolve(pathText(path));
  return { path, removal: () => rm(absolute, { recursive: true, force: true }) };
}

/** @param {unknown} path @param {unknown} [options] @returns {Work} */
export function* readlink(path, options) {
  const { encoding } = toOptions(options);
  return decode(yield ["fs.readlink", toPath(path)], encoding || "utf8");
}

/** @param {unknown} path @param {unknown} [options] @returns {Work} */
export function* realpathNative(path, options) {
  const { encoding } = toOptions(options);
  return decode(yield ["fs.realpath", toPath(path)], encoding || "utf8");
}

/**
 * Unlike the native form, Node's own folds `..` first, and fails in `lstat`.
 * @param {unknown} path @param {unknown} [options] @returns {Work}
 */
export function* realpath(path, options) {
  const absolute = pathModule.resolve(
    pathText(toPath(typeof path === "object" && path ? path : String(path))),
  );
  try {
    return yield* realpathNative(absolute, options);
  } catch (error) {
    if (error.syscall) yield* lstat(absolute);
    if (error.syscall) yield* stat(absolute);
    throw error;
  }
}

/** @param {unknown} from @param {unknown} to @returns {Work<void>} */
export function* rename(from, to) {
  yield ["fs.rename", toPath(from, "oldPath"), toPath(to, "newPath")];
}

/** @param {unknown} from @param {unknown} to @returns {Work<void>} */
export function* link(from, to) {
  yield ["fs.link", toPath(from, "existingPath"), toPath(to, "newPath")];
}

/** @param {unknown} target @param {unknown} path @param {unknown} [type] @returns {Work<void>} */
export function* symlink(target, path, type) {
  validateOneOf(type, "type", ["dir", "file", "junction", null, undefined]);
  yield ["fs.symlink", toPath(target, "target"), toPath(path)];
}

/** @param {unknown} path @returns {Work<void>} */
export function* unlink(path) {
  yield ["fs.unlink", toPath(path)];
}

/**
 * Retries are for files that Windows holds busy, so their options are checked and have nothing to
 * do.
 * @param {any} options
 * @returns {{ recursive: boolean, force: boolean }}
 */
function toRemoveOptions(options = {}) {
  validateObject(options, "options");
  const all = { recursive: false, force: false, retryDelay: 100, maxRetries: 0, ...options };
  validateBoolean(all.recursive, "options.recursive");
  validateBoolean(all.force, "options.force");
  validateInt32(all.retryDelay, "options.retryDelay", 0);
  validateUint32(all.maxRetries, "options.maxRetries");
  return all;
}

/**
 * Looks at what is about to be removed or replaced, so a denial names the grant that the whole
 * operation needs.
 * @param {import("./arguments.js").Path} path @param {boolean} follows @returns {Work<import("node:fs").Stats>}
 */
export function* statToWrite(path, follows) {
  return toStats(yield ["fs.stat", path, follows, true]);
}

/** @param {import("./arguments.js").Path} path @returns {Work<void>} */
function* removeTree(path) {
  yield ["fs.removeTree", path];
}

/** @param {unknown} path @param {any} [options] @returns {Work<void>} */
export function* rmdir(path, options) {
  const target = toPath(path);
  if (options?.recursive) {
    const advice = "Use fs.rm(path, { recursive: true }) instead";
    warnOfDeprecation(
      "DEP0147",
      `In future versions of Node.js, fs.rmdir(path, { recursive: true }) will be removed. ${advice}`,
    );
  }
  if (toRemoveOptions(options).recursive && (yield* lstat(target)).isDirectory())
    yield* removeTree(target);
  else yield ["fs.rmdir", target];
}

/** @param {unknown} path @param {unknown} [options] @returns {Work<void>} */
export function* rm(path, options) {
  const target = toPath(path);
  const { recursive, force } = toRemoveOptions(options);
  const found = yield* unless(force ? ["ENOENT"] : [], statToWrite(target, false));
  if (found?.isDirectory() && !recursive) {
    const cause = { syscall: "rm", message: "is a directory", path: pathText(target) };
    throw systemError("ERR_FS_EISDIR", { ...cause, code: "EISDIR" });
  }
  if (found) yield* unless(["ENOENT"], found.isDirectory() ? removeTree(target) : unlink(target));
}
