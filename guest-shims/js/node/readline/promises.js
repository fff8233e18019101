// `node:readline/promises`.

import { invalidArgType, validateBoolean, validateInteger } from "../../internal/errors.js";
import { by, ERASE_DOWN, eraseLine, to } from "../../internal/readline/cursor.js";
import { LineReader } from "../../internal/readline/interface.js";

class Interface extends LineReader {
  /** @param {string} query @param {{ signal?: AbortSignal }} [options] @returns {Promise<string>} */
  question(query, options) {
    return new Promise((resolve, reject) =>
      LineReader.ask(this, query, options?.signal, resolve, reject),
    );
  }
}

class Readline {
  #stream;
  #autoCommit;
  #pending = "";

  /** @param {import("node:stream").Writable} stream @param {{ autoCommit?: boolean }} [options] */
  constructor(stream, options) {
    if (!stream?.writable) throw invalidArgType("stream", "Writable", stream);
    this.#stream = stream;
    this.#autoCommit = options?.autoCommit ?? false;
    validateBoolean(this.#autoCommit, "options.autoCommit");
  }

  /** @param {string} sequence */
  #add(sequence) {
    if (this.#autoCommit) process.nextTick(() => this.#stream.write(sequence));
    else this.#pending += sequence;
    return this;
  }

  /** @param {number} x @param {number} [y] */
  cursorTo(x, y) {
    validateInteger(x, "x");
    validateInteger(y ?? 0, "y");
    return this.#add(to(x, y));
  }

  /** @param {number} dx @param {number} dy */
  moveCursor(dx, dy) {
    if (!dx && !dy) return this;
    validateInteger(dx, "dx");
    validateInteger(dy, "dy");
    return this.#add(by(dx, dy));
  }

  /** @param {number} direction */
  clearLine(direction) {
    validateInteger(direction, "dir", -1, 1);
    return this.#add(eraseLine(direction));
  }

  clearScreenDown() {
    return this.#add(ERASE_DOWN);
  }

  commit() {
    return new Promise((resolve) => {
      this.#stream.write(this.#pending, resolve);
      this.#pending = "";
    });
  }

  rollback() {
    this.#pending = "";
    return this;
  }
}

/** @param {unknown} source @param {unknown[]} rest */
function createInterface(source, ...rest) {
  return new Interface(source, ...rest);
}

export default { Interface, Readline, createInterface };
