// `node:stream`.

import port from "port:stream.ts";

/** @type {typeof import("node:stream") & { promises: typeof import("node:stream/promises") }} */
const Stream = port;

export const { Readable, Writable, Duplex, Transform, PassThrough, finished, pipeline } = Stream;
export default Stream;
