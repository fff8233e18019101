// `node:buffer`.

import { native } from "../core/native.js";
import { atob, btoa } from "../internal/buffer/base64.js";
import { Buffer } from "../internal/buffer/buffer.js";
import { MAX_LENGTH, settings, validateBytes } from "../internal/buffer/methods.js";
import { warnOfDeprecation } from "../internal/deprecation.js";
import { bytesOf, findCodec, isUtf8 } from "../internal/encodings.js";
import { coded, invalidArgType, validateNumber } from "../internal/errors.js";
import { isAnyArrayBuffer, isTypedArray } from "../internal/types.js";
import { Blob, File } from "../web/blob.js";

const MAX_STRING_LENGTH = 536870888;

/** @type {Record<string, RegExp | undefined>} What each encoding that `transcode` takes cannot hold. */
const UNENCODABLE = {
  ascii: /\P{ASCII}/gu,
  latin1: /[\u0100-\u{10ffff}]/gu,
  utf8: undefined,
  utf16le: undefined,
};

/** @param {any} input */
function inputBytes(input) {
  if (!isTypedArray(input) && !isAnyArrayBuffer(input)) {
    throw invalidArgType("input", ["ArrayBuffer", "Buffer", "TypedArray"], input);
  }
  if (input.detached)
    throw coded(Error, "ERR_INVALID_STATE", "Cannot validate on a detached buffer");
  return bytesOf(input);
}

/** @param {Uint8Array} source @param {string} fromEncoding @param {string} toEncoding */
function transcode(source, fromEncoding, toEncoding) {
  validateBytes(source, "source");
  const [from, to] = [findCodec(fromEncoding), findCodec(toEncoding)];
  if (!from || !to || !(from.name in UNENCODABLE && to.name in UNENCODABLE)) {
    const error = new Error("Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]");
    throw Object.assign(error, { code: "U_ILLEGAL_ARGUMENT_ERROR", errno: 1 });
  }
  const text = from.name === "ascii" ? native.decodeLatin1(source) : from.decode(source);
  const lost = UNENCODABLE[to.name];
  return Buffer.from(lost ? text.replace(lost, "?") : text, to.name);
}

/** @param {number} size */
function SlowBuffer(size) {
  warnOfDeprecation("DEP0030", "SlowBuffer() is deprecated. Please use Buffer.allocUnsafeSlow()");
  return Buffer.allocUnsafeSlow(size);
}
Object.setPrototypeOf(SlowBuffer.prototype, Uint8Array.prototype);

export { Buffer };
export default {
  Buffer,
  SlowBuffer,
  transcode,
  isUtf8: (/** @type {unknown} */ input) => isUtf8(inputBytes(input)),
  isAscii: (/** @type {unknown} */ input) =>
    !/[\x80-\xff]/.test(native.decodeLatin1(inputBytes(input))),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  btoa,
  atob,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH }),
  get INSPECT_MAX_BYTES() {
    return settings.inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(count) {
    validateNumber(count, "INSPECT_MAX_BYTES", 0);
    settings.inspectMaxBytes = count;
  },
  Blob,
  File,
};
