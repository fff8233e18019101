// ReadStream and WriteStream. They are plain functions, since packages extend them with `.call` and
// `.apply`.

import {
  coded,
  invalidArgType,
  invalidThis,
  outOfRange,
  validateBoolean,
  validateFunction,
  validateInteger,
} from "../internal/errors.js";
import { deprecate } from "../internal/util/functions.js";
import { Buffer } from "../node/buffer.js";
import Stream from "../node/stream.js";
import { toFd, toOptions, toPath } from "./arguments.js";

const { Readable, Writable, finished } = /** @type {any} */ (Stream);

/** @typedef {(error?: unknown, result?: any) => void} Done */

/**
 * What a stream keeps out of sight: the functions that it calls, and who waits for the one in
 * progress.
 */
const IO = Symbol("io");

/** `node:fs` itself, so that a stream sees what a script has patched there. */
export const defaults = { fs: {} };

/**
 * A FileHandle's methods, in the form of those of `node:fs`.
 * @param {any} handle
 */
function viaHandle(handle) {
  /** @param {string} method @param {string} [key] */
  const form =
    (method, key) =>
    (/** @type {number} */ _fd, /** @type {any[]} */ ...args) => {
      const done = args.pop();
      handle[method](...args).then(
        (/** @type {any} */ result) => process.nextTick(done, null, key && result[key]),
        (/** @type {unknown} */ error) => process.nextTick(done, error),
      );
    };
  const [write, writev] = [form("write", "bytesWritten"), form("writev", "bytesWritten")];
  return {
    read: form("read", "bytesRead"),
    write,
    writev,
    fsync: form("sync"),
    close: form("close"),
  };
}

/**
 * @param {any} stream @param {unknown} path @param {Record<string, any>} options @param {string} flags
 */
function attach(stream, path, options, flags) {
  const { fd } = options;
  let fs = options.fs ?? defaults.fs;
  if (fd === undefined || fd === null) {
    Object.assign(stream, {
      fd: null,
      path: toPath(path),
      flags: options.flags ?? flags,
      mode: options.mode ?? 0o666,
    });
    validateFunction(fs.open, "options.fs.open");
  } else if (typeof fd === "number") stream.fd = toFd(fd);
  else if (typeof fd.readableWebStream === "function") {
    if (options.fs)
      throw coded(
        Error,
        "ERR_METHOD_NOT_IMPLEMENTED",
        "The FileHandle with fs method is not implemented",
      );
    stream.fd = toFd(fd.fd);
    fs = viaHandle(fd);
    fd.on("close", () => stream.close());
  } else throw invalidArgType("options.fd", ["number", "FileHandle"], fd);
  Object.defineProperty(stream, IO, { value: { fs, busy: false, onIdle: undefined } });
  if (options.start !== undefined) validateInteger(options.start, "start", 0);
  options.autoDestroy = options.autoClose ?? true;
  if (options.autoDestroy) validateFunction(fs.close, "options.fs.close");
}

/**
 * Calls one of the stream's functions. The descriptor is not closed until it has answered.
 * @param {any} stream @param {string} method @param {unknown[]} args @param {Done} done
 */
function perform(stream, method, args, done) {
  const io = stream[IO];
  io.busy = true;
  io.fs[method](stream.fd, ...args, (/** @type {unknown} */ error, /** @type {number} */ count) => {
    io.busy = false;
    const { onIdle } = io;
    done(error, count);
    onIdle?.();
  });
}

const shared = {
  /** @this {any} @param {Done} done */
  _construct(done) {
    if (typeof this.fd === "number") return done();
    if (this.open !== shared.open) {
      // A subclass opens the file itself, and says so with an event.
      const { emit } = this;
      this.emit = (/** @type {string} */ name, /** @type {unknown[]} */ ...args) => {
        if (name !== "open" && name !== "error") return emit.call(this, name, ...args);
        this.emit = emit;
        done(name === "error" ? args[0] : undefined);
        return name === "open" && emit.call(this, name, ...args);
      };
      return this.open();
    }
    this[IO].fs.open(
      this.path,
      this.flags,
      this.mode,
      (/** @type {unknown} */ error, /** @type {number} */ fd) => {
        if (error) return done(error);
        this.fd = fd;
        done();
        this.emit("open", fd);
        this.emit("ready");
      },
    );
  },

  open: deprecate(() => {}, "ReadStream.prototype.open() is deprecated", "DEP0135"),

  /** @this {any} @param {unknown} error @param {Done} done */
  _destroy(error, done) {
    const { fd, [IO]: io } = this;
    if (io.busy) {
      io.onIdle = () => shared._destroy.call(this, error, done);
      return;
    }
    // The standard streams belong to the step.
    if (fd === null || (fd <= 2 && io.fs === defaults.fs)) return done(error);
    /** @param {unknown} [earlier] */
    const close = (earlier) => {
      io.fs.close(fd, (/** @type {unknown} */ late) => done(late || earlier || error));
      this.fd = null;
    };
    if (this.flush === true) io.fs.fsync(fd, close);
    else close();
  },
};

/** @param {Function} Derived @param {any} Base @param {string} state @param {object} methods */
function inherit(Derived, Base, state, methods) {
  Object.setPrototypeOf(Derived, Base);
  Object.setPrototypeOf(Derived.prototype, Base.prototype);
  Object.assign(Derived.prototype, shared, methods);
  /** @type {PropertyDescriptorMap & ThisType<any>} */
  const accessors = {
    pending: {
      configurable: true,
      get() {
        return this.fd === null;
      },
    },
    autoClose: {
      get() {
        if (!this[IO]) throw invalidThis(Derived.name);
        return this[state].autoDestroy;
      },
      set(value) {
        if (!this[IO]) throw invalidThis(Derived.name);
        this[state].autoDestroy = value;
      },
    },
  };
  Object.defineProperties(Derived.prototype, accessors);
}

/** @this {any} @param {unknown} path @param {unknown} [given] @returns {any} */
export function ReadStream(path, given) {
  if (!Object.prototype.isPrototypeOf.call(ReadStream.prototype, this))
    return Reflect.construct(ReadStream, [path, given]);
  const options = toOptions(given);
  options.highWaterMark ??= 64 * 1024;
  attach(this, path, options, "r");
  validateFunction(this[IO].fs.read, "options.fs.read");
  const { start, end = Number.POSITIVE_INFINITY } = options;
  if (end !== Number.POSITIVE_INFINITY) validateInteger(end, "end", 0);
  if (start > end) throw outOfRange("start", `<= "end" (here: ${end})`, start);
  Object.assign(this, { start, end, pos: start, bytesRead: 0 });
  Readable.call(this, options);
}

inherit(ReadStream, Readable, "_readableState", {
  /** @this {any} @param {number} wanted */
  _read(wanted) {
    const length = Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1);
    if (length <= 0) return this.push(null);
    const buffer = Buffer.allocUnsafeSlow(length);
    perform(this, "read", [buffer, 0, length, this.pos], (error, count) => {
      if (this.destroyed) return;
      if (error) return this.autoClose ? this.destroy(error) : this.emit("error", error);
      if (this.pos !== undefined) this.pos += count;
      this.bytesRead += count;
      this.push(
        count === 0 ? null : count === length ? buffer : Buffer.from(buffer.subarray(0, count)),
      );
    });
  },

  /** @this {any} @param {unknown} [done] */
  close(done) {
    if (typeof done === "function") finished(this, done);
    this.destroy();
  },
});

/** @this {any} @param {unknown} path @param {unknown} [given] @returns {any} */
export function WriteStream(path, given) {
  if (!Object.prototype.isPrototypeOf.call(WriteStream.prototype, this))
    return Reflect.construct(WriteStream, [path, given]);
  const options = toOptions(given);
  options.decodeStrings = true;
  attach(this, path, options, "w");
  const flush = options.flush ?? false;
  const { write, writev, fsync } = this[IO].fs;
  if (write || !writev) validateFunction(write, "options.fs.write");
  if (writev) validateFunction(writev, "options.fs.writev");
  validateBoolean(flush, "options.flush");
  if (flush) validateFunction(fsync, "options.fs.fsync");
  Object.assign(this, { flush, start: options.start, pos: options.start, bytesWritten: 0 });
  Writable.call(this, options);
  if (options.encoding) this.setDefaultEncoding(options.encoding);
}

/** @param {any} stream @param {Uint8Array[]} chunks @param {Done} done */
function writeAll(stream, chunks, done) {
  const { write, writev } = stream[IO].fs;
  const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
  const isVector = !write || (writev && chunks.length > 1);
  const args = isVector ? [chunks, stream.pos] : [bytes, 0, bytes.length, stream.pos];
  perform(stream, isVector ? "writev" : "write", args, (error, count) => {
    if (error) return done(error);
    if (stream.pos !== undefined) stream.pos += count;
    stream.bytesWritten += count;
    if (count < bytes.length && !stream.destroyed) writeAll(stream, [bytes.subarray(count)], done);
    else done();
  });
}

inherit(WriteStream, Writable, "_writableState", {
  /** @param {Uint8Array} bytes @param {string} _encoding @param {Done} done */
  _write(bytes, _encoding, done) {
    writeAll(this, [bytes], done);
  },

  /** @param {{ chunk: Uint8Array }[]} chunks @param {Done} done */
  _writev(chunks, done) {
    writeAll(
      this,
      chunks.map(({ chunk }) => chunk),
      done,
    );
  },

  /** @this {any} @param {() => void} [done] */
  close(done) {
    if (done && this.closed) return process.nextTick(done);
    if (done) this.on("close", done);
    if (!this.autoClose) this.on("finish", this.destroy);
    this.end();
  },

  destroySoon: Writable.prototype.end,
});
