// Deep equality, strict and loose, as `node:assert` defines them.

import { native } from "../core/native.js";
import { bytesOf } from "./encodings.js";
import { isError } from "./inspect/error.js";
import { isEnumerable, namedKeys, ownKeys } from "./own-keys.js";
import { isAnyArrayBuffer, isBoxedPrimitive } from "./types.js";
import { URL } from "./url/url.js";

const { toString: tagOf } = Object.prototype;

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {any} value */
const isDense = (value) => native.classOf(value) === "Array" && !Array.prototype.includes.call(value, undefined);

/** @param {any} value */
const unbox = (value) => Reflect.get(globalThis, native.classOf(value)).prototype.valueOf.call(value);

class Comparison {
  /** @type {Map<object, object[]>} The pairs being compared. One that is met again is a cycle, and counts as equal. */
  #open = new Map();
  #strict;

  /** @param {boolean} strict */
  constructor(strict) {
    this.#strict = strict;
  }

  /** @param {any} a @param {any} b @returns {boolean} */
  equal(a, b) {
    if (Object.is(a, b)) return true;
    // biome-ignore lint/suspicious/noDoubleEquals: that is what loose means
    if (!isObject(a) || !isObject(b)) return !this.#strict && !isObject(a) && !isObject(b) && a == b;
    if (this.#strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    if (tagOf.call(a) !== tagOf.call(b)) return false;
    const partners = this.#open.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.#open.set(a, partners);
    partners.push(b);
    const equal = this.#sameContents(a, b) && this.#sameProperties(a, b);
    partners.pop();
    if (partners.length === 0) this.#open.delete(a);
    return equal;
  }

  /**
   * Compares what an object holds apart from its enumerable properties.
   * @param {any} a @param {any} b
   */
  #sameContents(a, b) {
    if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length;
    if (isError(a)) return isError(b) && a.name === b.name && a.message === b.message && this.#sameCauses(a, b);
    if (a instanceof URL) return a.href === b.href;
    const kind = native.classOf(a);
    if (kind === "Object" || kind === "Proxy") return true;
    if (kind !== native.classOf(b)) return native.classOf(b) === "Proxy";
    if (kind === "Date") return a.getTime() === b.getTime();
    if (kind === "RegExp") return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
    if (kind === "Map" || kind === "Set") return a.size === b.size && this.#sameMembers(a, b, kind === "Map");
    if (isBoxedPrimitive(a)) return Object.is(unbox(a), unbox(b));
    if (!this.#strict && kind.startsWith("Float")) {
      return a.length === b.length && a.every((/** @type {number} */ x, /** @type {number} */ i) => x === b[i]);
    }
    return !(ArrayBuffer.isView(a) || isAnyArrayBuffer(a)) || native.compareBytes(bytesOf(a), bytesOf(b)) === 0;
  }

  /** @param {any} a @param {any} b */
  #sameCauses(a, b) {
    return this.equal(a.cause, b.cause) && this.equal(a.errors, b.errors);
  }

  /** @param {any} a @param {any} b @param {boolean} isMap */
  #sameMembers(a, b, isMap) {
    /** @param {any} key */
    const settled = (key) =>
      (!isMap || !isObject(key)) && a.has(key) && b.has(key) && (!isMap || this.equal(a.get(key), b.get(key)));
    const wanted = [...a.entries()].filter(([key]) => !settled(key));
    if (wanted.length === 0) return true;
    if (this.#strict && wanted.some(([key]) => !isObject(key) && !b.has(key))) return false;
    const keys = new Set(wanted.map(([key]) => key));
    const spare = [...b.entries()].filter(([key]) => keys.has(key) || !a.has(key));
    return wanted.every(([key, value]) => {
      const at = spare.findIndex((other) => this.equal(key, other[0]) && (!isMap || this.equal(value, other[1])));
      return at >= 0 && spare.splice(at, 1);
    });
  }

  /** @param {any} a @param {any} b */
  #sameProperties(a, b) {
    // Elements are compared in place, which spares a long list a string for each index.
    const dense = isDense(a) && isDense(b);
    for (let i = 0; dense && i < a.length; i++) if (!this.equal(a[i], b[i])) return false;
    const keysOf = dense || ArrayBuffer.isView(a) ? namedKeys : ownKeys;
    const keys = this.#compared(keysOf(a));
    if (keys.length !== this.#compared(keysOf(b)).length) return false;
    for (const key of keys) if (!isEnumerable(b, key) || !this.equal(a[key], b[key])) return false;
    return true;
  }

  /** @param {(string | symbol)[]} keys */
  #compared(keys) {
    return this.#strict ? keys : keys.filter((key) => typeof key === "string");
  }
}

/** @param {unknown} a @param {unknown} b */
export const isDeepStrictEqual = (a, b) => new Comparison(true).equal(a, b);

/** @param {unknown} a @param {unknown} b */
export const isDeepEqual = (a, b) => new Comparison(false).equal(a, b);
