// Operations on whole files. A small file takes one host call and no descriptor, so any number can
// be under way.

import { coded, validateBoolean, validateInteger } from "../internal/errors.js";
import { Buffer } from "../node/buffer.js";
import {
  decode,
  pathText,
  toBytes,
  toFd,
  toFlags,
  toMode,
  toOptions,
  toPath,
  toThreeBits,
} from "./arguments.js";
import { constants } from "./constants.js";
import { CHUNK, close, fstat, fsync, ftruncate, open, readInto, writeFrom } from "./descriptors.js";
import { checkAborted, IS_ASYNC } from "./drive.js";

/**
 * @template [T=any]
 * @typedef {import("./drive.js").Work<T>} Work
 */

/**
 * Does the work on a descriptor that is the caller's, or on one that is opened and closed for it.
 * @template T
 * @param {unknown} file @param {unknown} flags @param {unknown} mode @param {(fd: number) => Work<T>} work
 * @returns {Work<T>}
 */
function* using(file, flags, mode, work) {
  if (typeof file === "number") return yield* work(toFd(file));
  const fd = yield* open(file, flags, mode);
  try {
    return yield* work(fd);
  } finally {
    yield* close(fd);
  }
}

/** @param {number} fd @param {AbortSignal} [signal] @returns {Work<Uint8Array>} */
function* readRest(fd, signal) {
  const size = fd <= 2 ? 0 : (yield* fstat(fd)).size;
  if (size >= 2 ** 31)
    throw coded(RangeError, "ERR_FS_FILE_TOO_LARGE", `File size (${size}) is greater than 2 GiB`);
  const pieces = [];
  // One byte more than is expected, so that a full piece shows that the file has grown.
  for (let room = size + 1; ; room = CHUNK) {
    const piece = new Uint8Array(room);
    const count = yield* readInto(fd, piece, null);
    yield* checkAborted(signal);
    pieces.push(piece.subarray(0, count));
    if (count < room) return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  }
}

/** @param {unknown} file @param {unknown} [options] @returns {Work} */
export function* readFile(file, options) {
  const { encoding, flag, signal } = toOptions(options);
  yield* checkAborted(signal);
  const small =
    typeof file === "number" ? null : yield ["fs.readFile", toPath(file), toFlags(flag, "r")];
  yield* checkAborted(signal);
  return decode(
    small ?? (yield* using(file, flag, undefined, (fd) => readRest(fd, signal))),
    encoding,
  );
}

/** @param {number} fd @param {Uint8Array} bytes @param {AbortSignal} [signal] @returns {Work<void>} */
function* writeWhole(fd, bytes, signal) {
  let at = 0;
  do {
    yield* checkAborted(signal);
    at += yield* writeFrom(fd, bytes.subarray(at, at + CHUNK));
  } while (at < bytes.length);
}

/** @param {any} data */
const isSequence = (data) =>
  typeof data === "object" &&
  !ArrayBuffer.isView(data) &&
  (data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);

/**
 * @param {number} fd @param {any} sequence @param {Record<string, any>} options
 * @returns {Work<void>}
 */
function* writeSequence(fd, sequence, { encoding, signal }) {
  const chunks = (async function* () {
    yield* sequence;
  })();
  try {
    yield* checkAborted(signal);
    for (let next = yield chunks.next(); !next.done; next = yield chunks.next()) {
      yield* checkAborted(signal);
      const { value } = next;
      yield* writeFrom(
        fd,
        toBytes(ArrayBuffer.isView(value) ? value : Buffer.from(value, encoding), null, "data"),
      );
    }
  } finally {
    yield chunks.return();
  }
}

/**
 * @param {string} defaultFlag
 * @param {boolean} takesSequences whether the data may be an iterable or a stream, as in `fs/promises`
 * @returns {(file: unknown, data: unknown, options?: unknown) => Work<void>}
 */
export function writer(defaultFlag, takesSequences) {
  return function* (file, data, given) {
    const options = toOptions(given);
    const flags = toFlags(options.flag || null, defaultFlag);
    const flush = options.flush ?? false;
    validateBoolean(flush, "options.flush");
    const bytes =
      takesSequences && isSequence(data) ? null : toBytes(data, options.encoding, "data");
    yield* checkAborted(options.signal);
    if (bytes && bytes.length <= CHUNK && typeof file !== "number" && !flush && !options.signal) {
      yield ["fs.writeFile", toPath(file), bytes, flags, toMode(options.mode, 0o666)];
      return;
    }
    yield* using(file, flags, options.mode, function* (fd) {
      yield* bytes ? writeWhole(fd, bytes, options.signal) : writeSequence(fd, data, options);
      if (flush) yield* fsync(fd);
    });
  };
}

/** @param {unknown} file @param {unknown} [length] @returns {Work<void>} */
export function* truncate(file, length = 0) {
  validateInteger(length, "len");
  yield* using(toPath(file), "r+", undefined, (fd) => ftruncate(fd, length));
}

/** @param {unknown} from @param {unknown} to @param {unknown} [mode] @returns {Work<void>} */
export function* copyFile(from, to, mode) {
  const paths = [toPath(from, "src"), toPath(to, "dest")];
  const bits = toThreeBits(mode);
  if (bits & constants.COPYFILE_FICLONE_FORCE) {
    // As on a file system that cannot share a file's blocks.
    yield IS_ASYNC;
    const [path, dest] = paths.map(pathText);
    const error = new Error(
      `ENOTSUP: operation not supported on socket, copyfile '${path}' -> '${dest}'`,
    );
    throw Object.assign(error, { errno: -95, code: "ENOTSUP", syscall: "copyfile", path, dest });
  }
  yield ["fs.copyFile", paths[0], paths[1], (bits & constants.COPYFILE_EXCL) !== 0];
}
