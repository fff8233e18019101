// readdir and opendir.

import { coded, validateBoolean, validateUint32 } from "../internal/errors.js";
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
      // Node goes through links only when it lists bare names.
      const mayLead = type === constants.UV_DIRENT_LINK && !withFileTypes;
      if (type === constants.UV_DIRENT_DIR || (mayLead && (yield* unless(BROKEN_LINK, stat(inner)))?.isDirectory())) {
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

  /** @param {unknown} path @param {Dirent[]} entries */
  constructor(path, entries) {
    this.#path = path;
    this.#entries = entries.values();
  }

  get path() {
    return this.#path;
  }

  /** @returns {Work<Dirent | null>} */
  *#read() {
    if (!this.#entries) throw closed();
    const entry = this.#entries.next().value ?? null;
    yield IS_ASYNC;
    return entry;
  }

  /** @returns {Work<void>} */
  *#close() {
    const wasOpen = this.#entries !== null;
    this.#entries = null;
    yield IS_ASYNC;
    if (!wasOpen) throw closed();
  }

  /** @param {unknown} [callback] */
  read(callback) {
    return callback === undefined ? runAsync(this.#read()) : runWithCallback(this.#read(), callback);
  }

  readSync() {
    return runSync(this.#read());
  }

  /** @param {unknown} [callback] */
  close(callback) {
    return callback === undefined ? runAsync(this.#close()) : runWithCallback(this.#close(), callback);
  }

  closeSync() {
    runSync(this.#close());
  }

  async *entries() {
    try {
      for (let entry = await this.read(); entry; entry = await this.read()) yield entry;
    } finally {
      await this.close();
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }
}
