// watch and watchFile. Both look at the files again and again, so every look is admitted as any
// other read is.

import { clearInterval, setInterval } from "../core/timers.js";
import { unsupported } from "../core/unsupported.js";
import {
  invalidArgType,
  validateAbortSignal,
  validateBoolean,
  validateInteger,
  validateObject,
  validateOneOf,
  validateUint32,
} from "../internal/errors.js";
import { addAbortListener, iterate } from "../internal/events/waiting.js";
import { Buffer } from "../node/buffer.js";
import EventEmitter from "../node/events.js";
import pathModule from "../node/path.js";
import { decode, pathText, toOptions, toPath } from "./arguments.js";
import { runSync, unless } from "./drive.js";
import { lister } from "./listing.js";
import { lstat, stat } from "./paths.js";
import { toStats } from "./stats.js";

/** How often `watch` looks, in milliseconds, unless looking takes long. */
const WATCH_INTERVAL = 20;
/** After a look, `watch` rests this many times as long as the look took. */
const REST = 10;
const WATCH_FILE_INTERVAL = 5007;
const GONE = ["ENOENT", "ENOTDIR"];
const NO_FILE = Array(18).fill(0).join(" ");

const readdir = lister(false);

/** @param {any} stats @returns {string} what differs after any change to the file */
const versionOf = (stats) => `${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.ctimeMs}`;

/** A watcher that a timer drives. */
class Poller extends EventEmitter {
  /** @type {import("../core/timers.js").Timeout | undefined} */
  #timer;

  /** @param {() => void} look @param {number} interval @param {boolean} persistent */
  _start(look, interval, persistent) {
    this.#timer = setInterval(look, interval);
    if (!persistent) this.unref();
  }

  /** @param {string} event emitted if it was running */
  _stop(event) {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    process.nextTick(() => this.emit(event));
  }

  get _isRunning() {
    return this.#timer !== undefined;
  }

  ref() {
    this.#timer?.ref();
    return this;
  }

  unref() {
    this.#timer?.unref();
    return this;
  }
}

/** @typedef {Map<string, { inode: number, version: string }>} Listing */

/** @param {string} path @param {boolean} isFolder @param {boolean} recursive @returns {import("./drive.js").Work<Listing>} */
function* survey(path, isFolder, recursive) {
  /** @type {Listing} */
  const listing = new Map();
  const names = isFolder ? yield* unless(GONE, readdir(path)) : undefined;
  const pending = names ?? [pathModule.basename(path)];
  for (const name of pending) {
    const file = isFolder ? pathModule.join(path, name) : path;
    const stats = yield* unless(GONE, (isFolder ? lstat : stat)(file));
    if (!stats) continue;
    listing.set(name, { inode: stats.ino, version: stats.isDirectory() ? "" : versionOf(stats) });
    if (!recursive || !stats.isDirectory()) continue;
    for (const inner of (yield* unless(GONE, readdir(file))) ?? [])
      pending.push(`${name}/${inner}`);
  }
  return listing;
}

/** @param {Listing} before @param {Listing} after @returns {Generator<[event: string, name: string]>} */
function* changes(before, after) {
  for (const name of before.keys()) if (!after.has(name)) yield ["rename", name];
  for (const [name, { inode, version }] of after) {
    const known = before.get(name);
    if (known?.inode !== inode) yield ["rename", name];
    // A new file that is not empty has been written to as well.
    if (known?.inode === inode ? known.version !== version : /^[1-9]/.test(version))
      yield ["change", name];
  }
}

class FSWatcher extends Poller {
  close() {
    this._stop("close");
  }
}

/** @param {unknown} given @param {any} [settings] @param {any} [listener] @returns {FSWatcher} */
export function watch(given, settings, listener) {
  if (typeof settings === "function") return watch(given, undefined, settings);
  const {
    persistent = true,
    recursive,
    encoding,
    signal,
    ignore,
    throwIfNoEntry = true,
  } = toOptions(settings);
  const path = pathModule.resolve(pathText(toPath(given, "filename")));
  validateBoolean(recursive ?? false, "options.recursive");
  if (ignore !== undefined) throw unsupported("The watch option ignore");
  const watcher = new FSWatcher();
  let isFolder;
  try {
    isFolder = runSync(stat(given)).isDirectory();
  } catch (error) {
    if (!error.syscall) throw error;
    if (error.code === "ENOENT" && !throwIfNoEntry) return watcher;
    const message = error.message.replace(", stat ", ", watch ");
    throw Object.assign(error, { message, syscall: "watch", filename: error.path });
  }

  /** When a name in the folder was last made or removed. */
  const readStamp = () => isFolder && runSync(unless(GONE, stat(path)))?.mtimeMs;
  let stamp = readStamp();
  let listing = runSync(survey(path, isFolder, recursive));
  let restsUntil = 0;
  const look = () => {
    const [before, began] = [listing, performance.now()];
    if (began < restsUntil) return;
    const stampBefore = stamp;
    [stamp, listing] = [readStamp(), runSync(survey(path, isFolder, recursive))];
    restsUntil = began + REST * (performance.now() - began);
    const found = [...changes(before, listing)];
    for (const [event, name] of found) {
      if (watcher._isRunning)
        watcher.emit("change", event, decode(Buffer.from(name), encoding ?? "utf8"));
    }
    // A file came and went between two looks. Node too gives no name where the system tells none.
    if (found.length === 0 && stamp !== stampBefore) watcher.emit("change", "rename", null);
  };
  watcher._start(look, WATCH_INTERVAL, persistent);
  if (listener) watcher.on("change", listener);
  if (signal) {
    const listening = addAbortListener(signal, () => watcher.close());
    watcher.once("close", listening[Symbol.dispose]);
  }
  return watcher;
}

/** @param {unknown} path @param {any} [options] */
export async function* watchIterator(path, options = {}) {
  toPath(path);
  validateObject(options, "options");
  const {
    persistent = true,
    recursive = false,
    signal,
    maxQueue = 2048,
    overflow = "ignore",
  } = options;
  validateBoolean(persistent, "options.persistent");
  validateBoolean(recursive, "options.recursive");
  validateAbortSignal(signal, "options.signal");
  validateInteger(maxQueue, "options.maxQueue");
  validateOneOf(overflow, "options.overflow", ["ignore", "error"]);
  const watcher = watch(path, { ...options, signal: undefined });
  try {
    yield* iterate(watcher, "change", { signal }, ([eventType, filename]) => ({
      __proto__: null,
      eventType,
      filename,
    }));
  } finally {
    watcher.close();
  }
}

class StatWatcher extends Poller {
  stop() {
    this._stop("stop");
  }
}

/** @type {Map<string, StatWatcher>} */
const statWatchers = new Map();

/** @param {unknown} given @param {any} options @param {any} [listener] @returns {StatWatcher} */
export function watchFile(given, options, listener) {
  const path = pathModule.resolve(pathText(toPath(given)));
  if (typeof options !== "object" || options === null)
    return watchFile(path, {}, options ?? listener);
  if (typeof listener !== "function") throw invalidArgType("listener", "Function", listener);
  const { interval = WATCH_FILE_INTERVAL, persistent = true } = options;
  validateUint32(interval, "interval");
  const known = statWatchers.get(path);
  if (known) return known.on("change", listener);

  const watcher = new StatWatcher();
  const read = () => runSync(unless(GONE, stat(path, options)));
  const none = () => toStats(NO_FILE, options);
  let latest = read();
  /** While the file is gone, Node still gives what it last was. */
  let lastSeen = latest;
  const look = () => {
    const [before, now] = [latest, read()];
    if (
      before && now
        ? before.ino === now.ino && versionOf(before) === versionOf(now)
        : before === now
    )
      return;
    const previous = lastSeen ?? none();
    [latest, lastSeen] = [now, now ?? lastSeen];
    watcher.emit("change", now ?? none(), previous);
  };
  watcher._start(look, interval, persistent);
  if (!latest) setImmediate(() => watcher._isRunning && watcher.emit("change", none(), none()));
  statWatchers.set(path, watcher);
  return watcher.on("change", listener);
}

/** @param {unknown} given @param {any} [listener] */
export function unwatchFile(given, listener) {
  const path = pathModule.resolve(pathText(toPath(given)));
  const watcher = statWatchers.get(path);
  if (typeof listener === "function") watcher?.off("change", listener);
  else watcher?.removeAllListeners("change");
  if (watcher?.listenerCount("change") !== 0) return;
  watcher.stop();
  statWatchers.delete(path);
}
