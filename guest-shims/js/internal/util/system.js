// The parts of `node:util` that describe errors, signals and the stack.

import { errorMap } from "port:internal_binding/uv.ts";
import { constants } from "../../node/os.js";
import {
  outOfRange,
  validateInteger,
  validateNumber,
  validateObject,
  validateOneOf,
} from "../errors.js";

/** @param {number} errno @returns {[name: string, message: string]} */
function describe(errno) {
  validateNumber(errno, "err");
  if (errno >= 0 || !Number.isSafeInteger(errno))
    throw outOfRange("err", "a negative integer", errno);
  return errorMap.get(errno) ?? [`Unknown system error ${errno}`, `Unknown system error ${errno}`];
}

/** @param {number} errno */
export const getSystemErrorName = (errno) => describe(errno)[0];

/** @param {number} errno */
export const getSystemErrorMessage = (errno) => describe(errno)[1];

export const getSystemErrorMap = () => new Map(errorMap);

/** @param {string} signal */
export function convertProcessSignalToExitCode(signal) {
  validateOneOf(signal, "signalCode", Object.keys(constants.signals));
  return 128 + constants.signals[signal];
}

/** @param {any} [frameCount] or options @param {object} [options] */
export function getCallSites(frameCount = 10, options = undefined) {
  const [count, given] =
    typeof frameCount === "object" && !options ? [10, frameCount] : [frameCount, options];
  if (given !== undefined) validateObject(given, "options");
  validateInteger(count, "frameCount", 1, 200);
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {{ stack?: NodeJS.CallSite[] }} */
  const holder = {};
  Object.assign(Error, {
    prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites,
  });
  Error.stackTraceLimit = count;
  try {
    Error.captureStackTrace(holder, getCallSites);
    return (holder.stack ?? []).map((site) => ({
      __proto__: null,
      functionName: site.getFunctionName() ?? "",
      scriptId: site.getFileName() ?? "",
      scriptName: site.getFileName() ?? "",
      lineNumber: site.getLineNumber(),
      columnNumber: site.getColumnNumber(),
      column: site.getColumnNumber(),
    }));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
