// `node:readline`.

import { coded, invalidArgValue, validateFunction } from "../internal/errors.js";
import { by, ERASE_DOWN, eraseLine, to } from "../internal/readline/cursor.js";
import { LineReader } from "../internal/readline/interface.js";
import { promisify } from "../internal/util/functions.js";
import promises from "./readline/promises.js";

/** @typedef {import("node:stream").Writable | null | undefined} Output */
/** @typedef {((error?: Error | null) => void) | undefined} Callback */

class Interface extends LineReader {
  /** @param {string} query @param {any} options @param {any} [callback] */
  question(query, options, callback) {
    const answer = typeof options === "function" ? options : callback;
    if (typeof answer === "function") LineReader.ask(this, query, options?.signal, answer);
  }
}
Reflect.set(Interface.prototype.question, promisify.custom, promises.Interface.prototype.question);

/** @param {Output} stream @param {string} sequence @param {Callback} callback */
function send(stream, sequence, callback) {
  if (callback !== undefined) validateFunction(callback, "callback");
  if (stream && sequence) return stream.write(sequence, callback);
  if (callback) process.nextTick(callback, null);
  return true;
}

/** @param {Output} stream @param {number} x @param {any} [y] @param {Callback} [callback] */
function cursorTo(stream, x, y, callback) {
  if (Number.isNaN(x)) throw invalidArgValue("x", x);
  if (Number.isNaN(y)) throw invalidArgValue("y", y);
  if (stream && typeof x !== "number" && typeof y === "number") {
    throw coded(
      TypeError,
      "ERR_INVALID_CURSOR_POS",
      "Cannot set cursor row without setting its column",
    );
  }
  return send(
    stream,
    typeof x === "number" ? to(x, y) : "",
    typeof y === "function" ? y : callback,
  );
}

/** @param {Output} stream @param {number} dx @param {number} dy @param {Callback} [callback] */
const moveCursor = (stream, dx, dy, callback) => send(stream, by(dx, dy), callback);

/** @param {Output} stream @param {number} direction @param {Callback} [callback] */
const clearLine = (stream, direction, callback) => send(stream, eraseLine(direction), callback);

/** @param {Output} stream @param {Callback} [callback] */
const clearScreenDown = (stream, callback) => send(stream, ERASE_DOWN, callback);

/** @param {unknown} source @param {unknown[]} rest */
function createInterface(source, ...rest) {
  return new Interface(source, ...rest);
}

export default {
  Interface,
  clearLine,
  clearScreenDown,
  createInterface,
  cursorTo,
  moveCursor,
  promises,
};
