// The bridges between Node's streams and the web's, by the names that the port of `node:stream`
// calls.

import { Duplex, finished, Readable, Writable } from "../../node/stream.js";
import { invalidArgType, validateObject } from "../errors.js";
import { optionsOver } from "./from-web.js";
import { readableToWeb, writableToWeb } from "./to-web.js";

/** @param {unknown} stream */
export const newStreamReadableFromReadableStream = (stream, options = {}) =>
  new Readable(optionsOver(options, { readable: [stream, "readableStream"] }));

/** @param {unknown} stream */
export const newStreamWritableFromWritableStream = (stream, options = {}) =>
  new Writable(optionsOver(options, { writable: [stream, "writableStream"] }));

/** @param {{ readable: unknown, writable: unknown }} pair */
export function newStreamDuplexFromReadableWritablePair(pair, options = {}) {
  validateObject(pair, "pair");
  return new Duplex(
    optionsOver(options, {
      readable: [pair.readable, "pair.readable"],
      writable: [pair.writable, "pair.writable"],
    }),
  );
}

/** @param {unknown} stream */
export const newReadableStreamFromStreamReadable = (stream, options = {}) =>
  readableToWeb(stream, finished, options);

/** @param {unknown} stream */
export const newWritableStreamFromStreamWritable = (stream) => writableToWeb(stream, finished);

/** @param {any} duplex @param {{ readableType?: "bytes", type?: "bytes" }} [options] */
export function newReadableWritablePairFromDuplex(duplex, options = {}) {
  if (!duplex?._readableState || !duplex._writableState)
    throw invalidArgType("duplex", "stream.Duplex", duplex);
  validateObject(options, "options");
  const type = options.readableType ?? options.type;
  return {
    writable: writableToWeb(duplex, finished),
    readable: readableToWeb(duplex, finished, { type }),
  };
}
