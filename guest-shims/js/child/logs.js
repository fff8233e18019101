// Makes `process.stdout` and `process.stderr` lose nothing at exit, and reach the host in the order
// written.

import { ask, writeAll } from "./channel.js";

const bytesOf = Buffer.from.bind(Buffer);

let lastWritten = 1;

/**
 * @param {any} stream
 * @param {number} fd
 */
function writeThrough(stream, fd) {
  // For the script's own `fs.writeSync`, and for processes that inherit the pipe.
  stream._handle?.setBlocking?.(true);
  stream._writev = null;
  /** @type {(chunk: string | Uint8Array, encoding: BufferEncoding, done: (error?: Error) => void) => void} */
  stream._write = (chunk, encoding, done) => {
    try {
      // Two pipes have no order between them, so the host empties the one before the other is
      // written.
      if (lastWritten !== fd) ask("drain", null);
      lastWritten = fd;
      writeAll(fd, typeof chunk === "string" ? bytesOf(chunk, encoding) : chunk);
    } catch (error) {
      done(error);
      return;
    }
    done();
  };
  return stream;
}

/** The streams stay lazy, since making them takes longer than a short script does. */
export function keepLogsInOrder() {
  for (const [index, name] of ["stdout", "stderr"].entries()) {
    const original = /** @type {() => unknown} */ (
      Object.getOwnPropertyDescriptor(process, name)?.get
    );
    /** @type {unknown} */
    let stream;
    Object.defineProperty(process, name, {
      get: () => (stream ??= writeThrough(original.call(process), index + 1)),
    });
  }
}
