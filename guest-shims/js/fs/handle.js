// FileHandle.

import { coded, validateBoolean, validateObject } from "../internal/errors.js";
import EventEmitter from "../node/events.js";
import readline from "../node/readline.js";
import { readFile, writer } from "./contents.js";
import * as descriptors from "./descriptors.js";
import { runAsync } from "./drive.js";
import { fchown } from "./owners.js";
import { ReadStream, WriteStream } from "./streams.js";

/** @typedef {import("./drive.js").Operation} Operation */

const writeFile = writer("w", true);

/** @param {Promise<object>} result */
const bare = async (result) => Object.assign(Object.create(null), await result);

export class FileHandle extends EventEmitter {
  #fd;
  /** @type {Set<Promise<unknown>>} */
  #underWay = new Set();
  /** @type {Promise<void> | undefined} */
  #closed;
  #isStreamed = false;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.#fd = fd;
    // Node binds it too, and scripts rely on that.
    this.close = this.close.bind(this);
  }

  get fd() {
    return this.#fd;
  }

  /** @param {string} syscall @param {Operation} operation @param {unknown[]} args */
  async #run(syscall, operation, args) {
    if (this.#fd === -1) throw Object.assign(new Error("file closed"), { code: "EBADF", syscall });
    const result = runAsync(operation(this.#fd, ...args));
    this.#underWay.add(result);
    try {
      return await result;
    } finally {
      this.#underWay.delete(result);
    }
  }

  /** Waits for the operations that are under way. */
  close() {
    if (this.#closed) return this.#closed;
    const fd = this.#fd;
    this.#fd = -1;
    this.#closed = Promise.allSettled(this.#underWay).then(() => runAsync(descriptors.close(fd)));
    this.emit("close");
    return this.#closed;
  }

  /** @param {unknown[]} args */
  appendFile(...args) {
    return this.#run("writeFile", writeFile, args);
  }

  /** @param {unknown[]} args */
  chmod(...args) {
    return this.#run("fchmod", descriptors.fchmod, args);
  }

  /** @param {unknown[]} args */
  chown(...args) {
    return this.#run("fchown", fchown, args);
  }

  datasync() {
    return this.#run("fdatasync", descriptors.fdatasync, []);
  }

  sync() {
    return this.#run("fsync", descriptors.fsync, []);
  }

  /** @param {unknown[]} args */
  read(...args) {
    return bare(this.#run("read", descriptors.read, args));
  }

  /** @param {unknown[]} args */
  readv(...args) {
    return bare(this.#run("readv", descriptors.readv, args));
  }

  /** @param {unknown[]} args */
  readFile(...args) {
    return this.#run("readFile", readFile, args);
  }

  /** @param {object} [options] */
  readLines(options) {
    return readline.createInterface({
      input: this.createReadStream(options),
      crlfDelay: Number.POSITIVE_INFINITY,
    });
  }

  /** @param {unknown[]} args */
  stat(...args) {
    return this.#run("fstat", descriptors.fstat, args);
  }

  /** @param {unknown[]} args */
  truncate(...args) {
    return this.#run("ftruncate", descriptors.ftruncate, args);
  }

  /** @param {unknown[]} args */
  utimes(...args) {
    return this.#run("futimes", descriptors.futimes, args);
  }

  /** @param {unknown[]} args */
  write(...args) {
    return bare(this.#run("write", descriptors.write, args));
  }

  /** @param {unknown[]} args */
  writev(...args) {
    return bare(this.#run("writev", descriptors.writev, args));
  }

  /** @param {unknown[]} args */
  writeFile(...args) {
    return this.#run("writeFile", writeFile, args);
  }

  /** @param {{ autoClose?: boolean }} [options] */
  readableWebStream(options = {}) {
    if (this.#fd === -1)
      throw coded(Error, "ERR_INVALID_STATE", "Invalid state: The FileHandle is closed");
    if (this.#isStreamed)
      throw coded(Error, "ERR_INVALID_STATE", "Invalid state: The FileHandle is locked");
    this.#isStreamed = true;
    validateObject(options, "options");
    const { autoClose = false } = options;
    validateBoolean(autoClose, "options.autoClose");
    const cancel = async () => (autoClose ? this.close() : undefined);
    /** @param {any} controller */
    const pull = async (controller) => {
      const { byobRequest } = controller;
      const bytesRead = this.#fd === -1 ? 0 : (await this.read(byobRequest.view)).bytesRead;
      if (bytesRead === 0) {
        controller.close();
        await cancel();
      }
      byobRequest.respond(bytesRead);
    };
    return new ReadableStream({ type: "bytes", autoAllocateChunkSize: 16384, pull, cancel });
  }

  /** @param {object} [options] @returns {any} */
  createReadStream(options) {
    return Reflect.construct(ReadStream, [undefined, { ...options, fd: this }]);
  }

  /** @param {object} [options] @returns {any} */
  createWriteStream(options) {
    return Reflect.construct(WriteStream, [undefined, { ...options, fd: this }]);
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}
