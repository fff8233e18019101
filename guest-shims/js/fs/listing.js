// readdir and opendir.

import {
  coded,
  invalidThis,
  missingArgs,
  validateBoolean,
  validateFunction,
  validateUint32,
} from "../internal/errors.js";
import pathModule from "../node/path.js";
import { decode, pathText, toOptions, toPath } from "./arguments.js";
import { constants } from "./constants.js";
import { IS_ASYNC, runAsync, runSync, runWithCallback, unless } from "./drive.js";
import { stat } from "./paths.js";
import { Dirent } from "./stats.js";

/**
 * @template [T=any]
 * @typedef {import("./drive.js").Work<T>} Work
 */

/** What makes a link count as leading to no folder. */
const BROKEN_LINK = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES"];

/**
 * @param {import("./arguments.js").Path} top
 * @param {Record<string, any>} options
 * @param {{ sorted: boolean, lastFirst?: boolean }} order
 * @returns {Work<any[]>}
 */
function* list(top, { encoding, recursive, withFileTypes }, { sorted, lastFirst }) {
  const results = [];
  const unread = [{ folder: top, prefix: "" }];
  for (let next = unread.pop(); next; next = lastFirst ? unread.pop() : unread.shift()) {
    const { folder, prefix } = next;
    for (const [bytes, type] of yield ["fs.readdir", folder, sorted]) {
      const name = decode(bytes, encoding || "utf8");
      results.push(withFileTypes ? new Dirent(name, type, folder) : prefix ? prefix + name : name);
      if (!recursive) continue;
      const inner = pathModule.join(pathText(folder), name);
      // Only `readdir` in its callback and blocking forms goes through links when it lists entries.
      const mayLead =
        type === constants.UV_DIRENT_LINK && (!withFileTypes || (sorted && !lastFirst));
      if (
        type === constants.UV_DIRENT_DIR ||
        (mayLead && (yield* unless(BROKEN_LINK, stat(inner)))?.isDirectory())
      ) {
        unread.push({ folder: inner, prefix: `${prefix}${name}/` });
      }
    }
  }
  return results;
}

/**
 * @param {boolean} lastFirst whether to enter the last folder found first, as `fs/promises` does
 * @returns {(path: unknown, options?: unknown) => Work<any[]>}
 */
export function lister(lastFirst) {
  return function* (path, given) {
    const options = toOptions(given);
    const top = toPath(path);
    validateBoolean(options.recursive ?? false, "options.recursive");
    return yield* list(top, options, { sorted: true, lastFirst });
  };
}

/** @param {unknown} path @param {unknown} [given] @returns {Work<Dir>} */
export function* opendir(path, given) {
  const top = toPath(path);
  const options = toOptions(given, { bufferSize: 32 });
  validateUint32(options.bufferSize, "options.bufferSize", true);
  return new Dir(top, yield* list(top, { ...options, withFileTypes: true }, { sorted: false }));
}

const closed = () => coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");

/** A listing that was read when it was opened. */
export class Dir {
  #path;
  /** @type {Iterator<Dirent> | null} */
  #entries;
  /** How many reads are under way. */
  #reads = 0;

  /** @param {unknown} path @param {Dirent[]} entries */
  constructor(path, entries) {
    if (entries === undefined) throw missingArgs("handle");
    this.#path = path;
    this.#entries = entries.values();
  }

  get path() {
    if (!(#path in this)) throw invalidThis("Dir");
    return this.#path;
  }

  /** @returns {Work<Dirent | null>} */
  *#read() {
    if (!this.#entries) throw closed();
    const entry = this.#entries.next().value ?? null;
    this.#reads++;
    yield IS_ASYNC;
    this.#reads--;
    return entry;
  }

  /** @returns {Work<void>} */
  *#close() {
    const wasOpen = this.#entries !== null;
    this.#entries = null;
    yield IS_ASYNC;
    if (!wasOpen) throw closed();
  }

  #checkIdle() {
    if (this.#reads === 0) return;
    const message =
      "Cannot do synchronous work on directory handle with concurrent asynchronous operations";
    throw coded(Error, "ERR_DIR_CONCURRENT_OPERATION", message);
  }

  /** @param {unknown} [callback] */
  read(callback) {
    if (callback !== undefined) validateFunction(callback, "callback");
    return callback === undefined
      ? runAsync(this.#read())
      : runWithCallback(this.#read(), callback);
  }

  readSync() {
    this.#checkIdle();
    return runSync(this.#read());
  }

  /** @param {unknown} [callback] */
  close(callback) {
    if (callback !== undefined) validateFunction(callback, "callback");
    return callback === undefined
      ? runAsync(this.#close())
      : runWithCallback(this.#close(), callback);
  }

  closeSync() {
    this.#checkIdle();
    runSync(this.#close());
  }

  async *entries() {
    try {
      for (let entry = await this.read(); entry; entry = await this.read()) yield entry;
    } finally {
      await this.close();
    }
  }

  [Symbol.dispose]() {
    this.#entries = null;
  }

  async [Symbol.asyncDispose]() {
    this.#entries = null;
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }
}
