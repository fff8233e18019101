// `atob` and `btoa`.

import { native } from "../../core/native.js";
import { DOMException } from "../../web/dom-exception.js";
import { missingArgs } from "../errors.js";

/** @param {string} [message] */
const invalid = (message = "Invalid character") =>
  new DOMException(message, "InvalidCharacterError");

/** @param {unknown[]} args */
export function btoa(...args) {
  if (args.length === 0) throw missingArgs("input");
  const text = `${args[0]}`;
  if (/[\u0100-\uffff]/.test(text)) throw invalid();
  return native.encodeLatin1(text).toBase64();
}

/** @param {unknown[]} args */
export function atob(...args) {
  if (args.length === 0) throw missingArgs("input");
  const text = `${args[0]}`;
  try {
    return native.decodeLatin1(Uint8Array.fromBase64(text));
  } catch {
    const onlyTooShort =
      /^[A-Za-z\d+/\t\n\f\r ]*={0,2}$/.test(text) && text.replace(/[\s=]/g, "").length % 4 === 1;
    throw invalid(onlyTooShort ? "The string to be decoded is not correctly encoded." : undefined);
  }
}
