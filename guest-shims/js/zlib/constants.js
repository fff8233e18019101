// The numbers that zlib, Brotli and zstd define, under the names that Node gives them.

import { modules } from "../core/node-exports.json";

/** @type {Readonly<Record<string, number>>} JSON has no infinity. */
export const constants = Object.freeze(
  Object.assign(Object.create(null), modules.zlib.values.constants, { Z_MAX_CHUNK: Infinity }),
);

const STATUSES = [
  "Z_OK",
  "Z_STREAM_END",
  "Z_NEED_DICT",
  "Z_ERRNO",
  "Z_STREAM_ERROR",
  "Z_DATA_ERROR",
  "Z_MEM_ERROR",
  "Z_BUF_ERROR",
  "Z_VERSION_ERROR",
];

/** Each status by its name, and each name by its status. */
export const codes = Object.freeze(
  Object.fromEntries(
    STATUSES.flatMap((name) => [
      [name, constants[name]],
      [constants[name], name],
    ]),
  ),
);
