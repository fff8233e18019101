// Node streams over web streams: `Readable.fromWeb` and its kin.

import { ReadableStream, WritableStream } from "../../web/streams.js";
import { invalidArgType, validateObject } from "../errors.js";

/** @import { DuplexOptions } from "node:stream" */
/** @typedef {DuplexOptions & { closed: Promise<unknown>, release(reason: unknown): Promise<unknown> }} Side */

/** @param {any} stream @param {string} name @returns {Side} */
function readingFrom(stream, name) {
  if (!(stream instanceof ReadableStream)) throw invalidArgType(name, "ReadableStream", stream);
  const reader = stream.getReader();
  return {
    read() {
      reader.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    closed: reader.closed,
    release: (reason) => reader.cancel(reason),
  };
}

/** @param {any} stream @param {string} name @returns {Side} */
function writingTo(stream, name) {
  if (!(stream instanceof WritableStream)) throw invalidArgType(name, "WritableStream", stream);
  const writer = stream.getWriter();
  return {
    write(chunk, _encoding, done) {
      writer.ready.then(() => writer.write(chunk)).then(() => process.nextTick(done), done);
    },
    final(done) {
      writer.close().then(() => process.nextTick(done), done);
    },
    closed: writer.closed,
    release: (reason) => (reason ? writer.abort(reason) : writer.close()),
  };
}

/**
 * The options that make a Node stream out of one or two web streams.
 * @param {any} options the caller's
 * @param {{ readable?: [unknown, string], writable?: [unknown, string] }} ends each with its name in messages
 * @returns {any}
 */
export function optionsOver(options, { readable, writable }) {
  validateObject(options, "options");
  const sides = [readable && readingFrom(...readable), writable && writingTo(...writable)].filter(
    (side) => side !== undefined,
  );
  const {
    highWaterMark,
    encoding,
    objectMode,
    decodeStrings,
    signal,
    allowHalfOpen = false,
  } = options;
  return Object.assign(
    { highWaterMark, encoding, objectMode, decodeStrings, signal, allowHalfOpen },
    ...sides,
    {
      /** @this {any} @param {() => void} done */
      construct(done) {
        for (const side of sides) side.closed.catch((error) => this.destroy(error));
        done();
      },
      /** @param {Error | null} error @param {(error: Error | null) => void} done */
      destroy(error, done) {
        Promise.allSettled(sides.map((side) => side.release(error))).then(() =>
          process.nextTick(done, error),
        );
      },
    },
  );
}
