// `node:stream`: readable-stream, which is Node 18's, with what Node 20 adds and the bridges to web streams.

// readable-stream looks for AbortController as it loads.
import "../globals/event-target.js";
import port from "readable-stream/lib/stream.js";
import { AbortError, invalidArgType, validateObject } from "../internal/errors.js";
import { optionsOver } from "../internal/stream/from-web.js";
import { readableToWeb, writableToWeb } from "../internal/stream/to-web.js";

/** @type {typeof import("node:stream") & { promises: typeof import("node:stream/promises") }} */
const Stream = port;
export const { Readable, Writable, Duplex, Transform, PassThrough, finished, pipeline } = Stream;

Object.assign(Readable, {
  fromWeb: (/** @type {unknown} */ stream, options = {}) =>
    new Readable(optionsOver(options, { readable: [stream, "readableStream"] })),
  toWeb: (/** @type {unknown} */ stream, options = {}) => readableToWeb(stream, finished, options),
});

Object.assign(Writable, {
  fromWeb: (/** @type {unknown} */ stream, options = {}) =>
    new Writable(optionsOver(options, { writable: [stream, "writableStream"] })),
  toWeb: (/** @type {unknown} */ stream) => writableToWeb(stream, finished),
});

Object.assign(Duplex, {
  /** @param {{ readable: unknown, writable: unknown }} pair */
  fromWeb(pair, options = {}) {
    validateObject(pair, "pair");
    return new Duplex(
      optionsOver(options, { readable: [pair.readable, "pair.readable"], writable: [pair.writable, "pair.writable"] }),
    );
  },
  /** @param {any} duplex */
  toWeb(duplex) {
    if (!duplex?._readableState || !duplex._writableState) throw invalidArgType("duplex", "stream.Duplex", duplex);
    return { writable: writableToWeb(duplex, finished), readable: readableToWeb(duplex, finished) };
  },
});

/** @param {import("node:stream").DuplexOptions} [options] */
function duplexPair(options) {
  /** @type {((() => void) | undefined)[]} For each side, the other's write that waits for it to read. */
  const waiting = [];
  /** @type {import("node:stream").Duplex[]} */
  const sides = [0, 1].map(
    (side) =>
      new Duplex({
        ...options,
        read() {
          const done = waiting[side];
          waiting[side] = undefined;
          done?.();
        },
        write(chunk, _encoding, done) {
          if (chunk.length === 0) return process.nextTick(done);
          sides[1 - side].push(chunk);
          waiting[1 - side] = done;
        },
        final(done) {
          sides[1 - side].on("end", done).push(null);
        },
      }),
  );
  return sides;
}

/** @this {import("node:stream").Writable} */
async function dispose() {
  const error = this.destroyed || this.writableFinished ? undefined : new AbortError();
  this.destroy(error);
  await Stream.promises.finished(this).catch((reason) => {
    if (reason.name !== "AbortError") throw reason;
  });
}
Object.assign(Writable.prototype, { [Symbol.asyncDispose]: dispose });

// So that writes which are still buffered get their callbacks.
Object.assign(Duplex.prototype, { destroy: Writable.prototype.destroy });

// The port asks `_isUint8Array` what it may turn into a Buffer, and Node 20 takes any view.
Object.assign(Stream, { duplexPair, _isArrayBufferView: ArrayBuffer.isView, _isUint8Array: ArrayBuffer.isView });

export default Stream;
