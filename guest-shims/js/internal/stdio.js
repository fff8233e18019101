// The step's standard streams. `process` imports this and streams import `process`, so streams are
// fetched late.

import { native } from "../core/native.js";
import { codecFor, utf8 } from "./encodings.js";

/** @type {(import("node:stream").Writable | undefined)[]} By descriptor, once the script has asked for one. */
const outputs = [];

/** @param {1 | 2} fd */
export function createOutput(fd) {
  const { Writable } = process.getBuiltinModule("stream");
  const stream = new Writable({
    decodeStrings: false,
    write(chunk, encoding, done) {
      const codec = typeof chunk === "string" ? codecFor(encoding) : utf8;
      native.write(fd, codec === utf8 ? chunk : codec.encode(chunk));
      done();
    },
    // As in Node, a standard stream outlives `end` and `destroy`.
    destroy(error, done) {
      done(error);
      Reflect.get(this, "_undestroy").call(this);
    },
  });
  outputs[fd] = stream;
  return Object.assign(stream, { fd, _isStdio: true });
}

export function createInput() {
  const { Readable } = process.getBuiltinModule("stream");
  const stream = new Readable({
    read() {
      this.push(null);
    },
  });
  return Object.assign(stream, { fd: 0 });
}

/**
 * Writes for the global console. Until the script has the stream it cannot have patched it, so none
 * is made.
 * @param {1 | 2} fd
 * @param {string} text
 */
export function writeOutput(fd, text) {
  const stream = outputs[fd];
  if (stream === undefined) native.write(fd, text);
  else stream.write(text);
}
