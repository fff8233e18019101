// cp. It is made of single operations, so the host admits each file that it reads and each that it
// writes.

import { unsupported } from "../core/unsupported.js";
import { coded, validateBoolean, validateFunction, validateObject } from "../internal/errors.js";
import pathModule from "../node/path.js";
import { pathText, toPath, toThreeBits } from "./arguments.js";
import { copyFile } from "./contents.js";
import { IS_ASYNC, unless } from "./drive.js";
import { systemError } from "./errors.js";
import { lister } from "./listing.js";
import {
  chmod,
  exists,
  lstat,
  mkdir,
  readlink,
  realpathNative,
  stat,
  statToWrite,
  symlink,
  unlink,
  utimes,
} from "./paths.js";

/**
 * @template [T=any]
 * @typedef {import("./drive.js").Work<T>} Work
 */
/** @typedef {import("node:fs").Stats} Stats */
/** @typedef {Record<string, any>} Options */

const SWITCHES = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};
const readdir = lister(false);

/** @param {any} given @returns {Options} */
function toCopyOptions(given = {}) {
  validateObject(given, "options");
  const options = { ...SWITCHES, ...given, mode: toThreeBits(given.mode) };
  for (const name of Object.keys(SWITCHES)) validateBoolean(options[name], `options.${name}`);
  if (options.dereference && options.verbatimSymlinks) {
    const message =
      'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
  }
  if (options.filter !== undefined) validateFunction(options.filter, "options.filter");
  return options;
}

/**
 * @param {Parameters<typeof systemError>[0]} name @param {Parameters<typeof systemError>[1]["code"]} code
 * @param {string} message @param {string} path
 */
const refusal = (name, code, message, path) =>
  systemError(name, { message, path, syscall: "cp", code });

/** @param {string} from @param {string} to @param {string} path */
const intoItself = (from, to, path) =>
  refusal(
    "ERR_FS_CP_EINVAL",
    "EINVAL",
    `cannot copy ${from} to a subdirectory of self ${to}`,
    path,
  );

/** @param {string} inner @param {string} outer */
const isWithin = (inner, outer) =>
  `${pathModule.resolve(inner)}/`.startsWith(pathModule.join(pathModule.resolve(outer), "/"));

/** @param {string} from @param {string} to @param {Options} options @returns {Work<boolean>} */
function* isWanted(from, to, { filter }) {
  if (!filter) return true;
  const mayWait = yield IS_ASYNC;
  const answer = filter(from, to);
  if (mayWait) return yield Promise.resolve(answer);
  if (!(answer instanceof Promise)) return answer;
  const message =
    'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
  throw coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
}

/** @param {string} from @param {string} to @param {Stats} source @param {Stats | undefined} present */
function checkPair(from, to, source, present) {
  if (present && source.ino === present.ino && source.dev === present.dev) {
    throw refusal("ERR_FS_CP_EINVAL", "EINVAL", "src and dest cannot be the same", to);
  }
  if (present && source.isDirectory() && !present.isDirectory()) {
    throw refusal(
      "ERR_FS_CP_DIR_TO_NON_DIR",
      "EISDIR",
      `cannot overwrite non-directory ${to} with directory ${from}`,
      to,
    );
  }
  if (present && !source.isDirectory() && present.isDirectory()) {
    throw refusal(
      "ERR_FS_CP_NON_DIR_TO_DIR",
      "ENOTDIR",
      `cannot overwrite directory ${to} with non-directory ${from}`,
      to,
    );
  }
  if (source.isDirectory() && isWithin(to, from)) throw intoItself(from, to, to);
}

/**
 * Makes the folder that the copy goes into, which a link may have put inside the source.
 * @param {string} from @param {string} to @param {Stats} source @returns {Work<void>}
 */
function* prepareParent(from, to, source) {
  const parent = pathModule.dirname(to);
  if (!(yield* exists(parent))) yield* mkdir(parent, { recursive: true });
  if (source.isDirectory() && isWithin(yield* realpathNative(parent), yield* realpathNative(from)))
    throw intoItself(from, to, to);
}

/** @param {string} from @param {string} to @param {Options} options @param {boolean} isTop @returns {Work<void>} */
function* copy(from, to, options, isTop) {
  if (!(yield* isWanted(from, to, options))) return;
  const source = yield* (options.dereference ? stat : lstat)(from);
  const present = yield* unless(["ENOENT"], statToWrite(to, options.dereference));
  checkPair(from, to, source, present);
  if (isTop) yield* prepareParent(from, to, source);

  if (source.isSymbolicLink()) yield* copyLink(from, to, present, options);
  else if (source.isFile()) yield* copyContents(from, to, present, options);
  else if (!source.isDirectory()) throw unsupported("copying a pipe, a socket or a device");
  else if (!options.recursive)
    throw refusal("ERR_FS_EISDIR", "EISDIR", `${from} is a directory (not copied)`, from);
  else {
    // Only the forms that may wait refuse a folder that is there.
    if (present && options.errorOnExist && !options.force && (yield IS_ASYNC)) {
      throw refusal("ERR_FS_CP_EEXIST", "EEXIST", `${to} already exists`, to);
    }
    if (!present) yield* mkdir(to);
    for (const name of yield* readdir(from)) {
      yield* copy(pathModule.join(from, name), pathModule.join(to, name), options, false);
    }
    if (!present) yield* chmod(to, source.mode & 0o1777);
  }
}

/** @param {string} from @param {string} to @param {Stats | undefined} present @param {Options} options @returns {Work<void>} */
function* copyContents(from, to, present, options) {
  if (present && !options.force) {
    if (options.errorOnExist)
      throw refusal("ERR_FS_CP_EEXIST", "EEXIST", `${to} already exists`, to);
    return;
  }
  if (present) yield* unlink(to);
  yield* copyFile(from, to, options.mode);
  if (!options.preserveTimestamps) return;
  const { atime, mtime } = yield* stat(from);
  yield* utimes(to, atime, mtime);
}

/** @param {string} from @param {string} to @param {Stats | undefined} present @param {Options} options @returns {Work<void>} */
function* copyLink(from, to, present, options) {
  const text = yield* readlink(from);
  const target = options.verbatimSymlinks
    ? text
    : pathModule.resolve(pathModule.dirname(from), text);
  if (present?.isSymbolicLink()) {
    const former = pathModule.resolve(pathModule.dirname(to), yield* readlink(to));
    const leadsToFolder = (yield* unless(["ENOENT"], stat(from)))?.isDirectory();
    if (leadsToFolder && isWithin(former, target)) throw intoItself(target, former, to);
    if (isWithin(target, former) && (yield* stat(to)).isDirectory()) {
      throw refusal(
        "ERR_FS_CP_SYMLINK_TO_SUBDIRECTORY",
        "EINVAL",
        `cannot overwrite ${former} with ${target}`,
        to,
      );
    }
    yield* unlink(to);
  }
  yield* symlink(target, to);
}

/** @param {unknown} from @param {unknown} to @param {unknown} [given] @returns {Work<void>} */
export function* cp(from, to, given) {
  const options = toCopyOptions(given);
  yield* copy(pathText(toPath(from, "src")), pathText(toPath(to, "dest")), options, true);
}
