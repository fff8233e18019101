// Operations on file descriptors.

import { native } from "../core/native.js";
import {
  invalidArgType,
  invalidArgValue,
  outOfRange,
  validateBuffer,
  validateInteger,
  validateObject,
} from "../internal/errors.js";
import { Buffer } from "../node/buffer.js";
import { bytesOf, toBytes, toFd, toFlags, toMode, toPath, toUnixTimestamp } from "./arguments.js";
import { IS_ASYNC } from "./drive.js";
import { badDescriptor } from "./errors.js";
import { toStats } from "./stats.js";

/**
 * @template [T=any]
 * @typedef {import("./drive.js").Work<T>} Work
 */

/** The most that the host reads or writes in one call. */
export const CHUNK = 1 << 20;

/** @param {unknown} path @param {unknown} [flags] @param {unknown} [mode] @returns {Work<number>} */
export function* open(path, flags, mode) {
  return yield ["fs.open", toPath(path), toFlags(flags, "r"), toMode(mode, 0o666)];
}

/** @param {unknown} fd @returns {Work<void>} */
export function* close(fd) {
  yield ["fs.close", toFd(fd, "close")];
}

/**
 * Fills `bytes`, or as much as the file has left.
 * @param {number} fd @param {Uint8Array} bytes @param {number | null} position
 * @returns {Work<number>}
 */
export function* readInto(fd, bytes, position) {
  if (fd <= 2) {
    yield IS_ASYNC;
    if (fd === 0) return 0;
    throw badDescriptor("read");
  }
  let count = 0;
  while (count < bytes.length) {
    const wanted = Math.min(bytes.length - count, CHUNK);
    const piece = yield ["fs.read", fd, wanted, position === null ? null : position + count];
    bytes.set(piece, count);
    count += piece.length;
    if (piece.length < wanted) break;
  }
  return count;
}

/**
 * Writes all of `bytes`.
 * @param {number} fd @param {Uint8Array} bytes @param {unknown} [position]
 * @returns {Work<number>}
 */
export function* writeFrom(fd, bytes, position) {
  if (fd === 1 || fd === 2) {
    native.write(fd, bytes);
    return bytes.length;
  }
  const start =
    typeof position === "number" && Number.isSafeInteger(position) && position >= 0
      ? position
      : null;
  let count = 0;
  do
    count += yield [
      "fs.write",
      fd,
      bytes.subarray(count, count + CHUNK),
      start === null ? null : start + count,
    ];
  while (count < bytes.length);
  return count;
}

/** @param {any} position @param {number} length @returns {number | null} */
function toReadPosition(position, length) {
  if (position === null || position === undefined) return null;
  if (typeof position === "number") validateInteger(position, "position", -1);
  else if (typeof position !== "bigint")
    throw invalidArgType("position", ["integer", "bigint"], position);
  const last = 2n ** 63n - 1n - BigInt(length);
  if (position < -1 || position > last)
    throw outOfRange("position", `>= -1 && <= ${last}`, position);
  // No file is that long.
  return position < 0 ? null : Math.min(Number(position), Number.MAX_SAFE_INTEGER - length);
}

/**
 * Takes a buffer with its offset, length and position, a buffer with those as options, or options
 * alone.
 * @param {unknown} fd @param {any[]} args
 * @returns {Work<{ bytesRead: number, buffer: ArrayBufferView }>}
 */
export function* read(fd, ...args) {
  const descriptor = toFd(fd);
  let [buffer, offset, length, position] = args;
  if (args.length <= 1 && !ArrayBuffer.isView(buffer) && typeof (buffer ?? {}) === "object") {
    ({ buffer = Buffer.alloc(16384), offset, length, position } = buffer ?? {});
  } else if (args.length === 2 && offset !== undefined && offset !== null) {
    validateObject(offset, "options");
    ({ offset, length, position } = offset);
  } else if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
  validateBuffer(buffer);
  offset ??= 0;
  validateInteger(offset, "offset", 0);
  length = (length ?? buffer.byteLength - offset) | 0;
  const start = toReadPosition(position, length);
  if (length === 0) return { bytesRead: 0, buffer };
  if (buffer.byteLength === 0)
    throw invalidArgValue("buffer", buffer, "is empty and cannot be written");
  if (length < 0) throw outOfRange("length", ">= 0", length);
  if (offset + length > buffer.byteLength)
    throw outOfRange("length", `<= ${buffer.byteLength - offset}`, length);
  const bytes = bytesOf(buffer).subarray(offset, offset + length);
  return { bytesRead: yield* readInto(descriptor, bytes, start), buffer };
}

/**
 * Takes text with its position and encoding, or a buffer with its offset, length and position,
 * listed or as options.
 * @param {unknown} fd @param {any} buffer @param {any[]} args
 * @returns {Work<{ bytesWritten: number, buffer: unknown }>}
 */
export function* write(fd, buffer, ...args) {
  const descriptor = toFd(fd);
  if (!ArrayBuffer.isView(buffer)) {
    return {
      bytesWritten: yield* writeFrom(descriptor, toBytes(buffer, args[1], "buffer"), args[0]),
      buffer,
    };
  }
  let [offset, length, position] = args;
  if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
  offset ??= 0;
  validateInteger(offset, "offset", 0);
  const room = buffer.byteLength - offset;
  if (typeof length !== "number") length = room;
  if (room < 0) throw outOfRange("offset", `<= ${buffer.byteLength}`, offset);
  if (length > room) throw outOfRange("length", `<= ${room}`, length);
  if (length < 0) throw outOfRange("length", ">= 0", length);
  const bytes = bytesOf(buffer).subarray(offset, offset + length);
  return { bytesWritten: yield* writeFrom(descriptor, bytes, position), buffer };
}

/** @param {unknown} buffers @returns {Uint8Array[]} */
function toViews(buffers) {
  if (Array.isArray(buffers) && buffers.every((each) => ArrayBuffer.isView(each)))
    return buffers.map(bytesOf);
  throw invalidArgType("buffers", "ArrayBufferView[]", buffers);
}

/**
 * @param {unknown} fd @param {unknown} buffers @param {unknown} [position]
 * @returns {Work<{ bytesRead: number, buffers: unknown }>}
 */
export function* readv(fd, buffers, position) {
  const descriptor = toFd(fd);
  const start = typeof position === "number" && position >= 0 ? position : null;
  let bytesRead = 0;
  for (const view of toViews(buffers)) {
    bytesRead += yield* readInto(descriptor, view, start === null ? null : start + bytesRead);
  }
  return { bytesRead, buffers };
}

/**
 * @param {unknown} fd @param {unknown} buffers @param {unknown} [position]
 * @returns {Work<{ bytesWritten: number, buffers: unknown }>}
 */
export function* writev(fd, buffers, position) {
  return {
    bytesWritten: yield* writeFrom(toFd(fd), Buffer.concat(toViews(buffers)), position),
    buffers,
  };
}

/** @param {unknown} fd @param {unknown} [options] @returns {Work<import("node:fs").Stats>} */
export function* fstat(fd, options) {
  return toStats(yield ["fs.fstat", toFd(fd, "fstat")], options);
}

/** @param {unknown} fd @param {unknown} [length] @returns {Work<void>} */
export function* ftruncate(fd, length = 0) {
  validateInteger(length, "len");
  yield ["fs.ftruncate", toFd(fd, "ftruncate"), Math.max(0, length)];
}

/** @param {unknown} fd @returns {Work<void>} */
export function* fsync(fd) {
  yield ["fs.fsync", toFd(fd, "fsync"), false];
}

/** @param {unknown} fd @returns {Work<void>} */
export function* fdatasync(fd) {
  yield ["fs.fsync", toFd(fd, "fdatasync"), true];
}

/** @param {unknown} fd @param {unknown} mode @returns {Work<void>} */
export function* fchmod(fd, mode) {
  const bits = toMode(mode);
  yield ["fs.fchmod", toFd(fd, "fchmod"), bits];
}

/** @param {unknown} fd @param {unknown} atime @param {unknown} mtime @returns {Work<void>} */
export function* futimes(fd, atime, mtime) {
  yield [
    "fs.futimes",
    toFd(fd, "futimes"),
    toUnixTimestamp(atime, "atime"),
    toUnixTimestamp(mtime, "mtime"),
  ];
}
