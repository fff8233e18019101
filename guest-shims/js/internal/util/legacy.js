// What Node 20's `util` keeps only for old packages.

import { Buffer } from "../buffer/buffer.js";
import { isError } from "../inspect/error.js";
import { format } from "../inspect/format.js";
import { isDate, isRegExp } from "../types.js";

/** @type {Record<string, (value: any, ...rest: any[]) => unknown>} */
export const legacy = {
  _extend: (target, source) => (typeof source === "object" ? Object.assign(target, source) : target),
  isArray: Array.isArray,
  isBoolean: (value) => typeof value === "boolean",
  isBuffer: Buffer.isBuffer,
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isNumber: (value) => typeof value === "number",
  isString: (value) => typeof value === "string",
  isSymbol: (value) => typeof value === "symbol",
  isUndefined: (value) => value === undefined,
  isRegExp,
  isObject: (value) => typeof value === "object" && value !== null,
  isDate,
  isError,
  isFunction: (value) => typeof value === "function",
  isPrimitive: (value) => Object(value) !== value,
  log(...args) {
    const [, month, day, , time] = new Date().toString().split(" ");
    console.log("%s - %s", `${Number(day)} ${month} ${time}`, format(...args));
  },
};
