// The global `crypto`.

import { bytesOf } from "../../internal/encodings.js";
import { illegalConstructor, invalidThis } from "../../internal/errors.js";
import { isTypedArray } from "../../internal/types.js";
import { DOMException } from "../../web/dom-exception.js";
import { defineInterface, internal } from "../../web/idl.js";
import { fillRandom, randomUUID } from "../random.js";
import { CryptoKey } from "./key.js";
import { subtle } from "./subtle.js";

const MAX_RANDOM_BYTES = 65536;

export { subtle };

/** @param {any} array */
export function getRandomValues(array) {
  if (!isTypedArray(array) || /** @type {any} */ (array)[Symbol.toStringTag].startsWith("Float")) {
    throw new DOMException(
      "The data argument must be an integer-type TypedArray",
      "TypeMismatchError",
    );
  }
  if (array.byteLength > MAX_RANDOM_BYTES) {
    throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  }
  fillRandom(bytesOf(array));
  return array;
}

export class Crypto {
  /** @param {unknown} token */
  constructor(token) {
    if (token !== internal) throw illegalConstructor();
  }

  get subtle() {
    if (this !== webcrypto) throw invalidThis("Crypto");
    return subtle;
  }

  get CryptoKey() {
    return CryptoKey;
  }

  /** @param {unknown} array */
  getRandomValues(array) {
    if (this !== webcrypto) throw invalidThis("Crypto");
    return getRandomValues(array);
  }

  randomUUID() {
    if (this !== webcrypto) throw invalidThis("Crypto");
    return randomUUID();
  }
}
defineInterface(Crypto);

/** @type {Crypto} */
export const webcrypto = new Crypto(internal);
