// What every web interface has in common: the shape of its prototype, its argument conversions and
// how it is shown.

import { invalidThis } from "../internal/errors.js";
import { isAnyArrayBuffer } from "../internal/types.js";

export const inspectCustom = Symbol.for("nodejs.util.inspect.custom");

/** Lets the shims construct what scripts may not. */
export const internal = Symbol("internal");

/**
 * Makes a class look like a web interface: tagged, with enumerable members.
 * @param {Function} Class
 * @param {string[]} [hidden] members that Node leaves not enumerable
 */
export function defineInterface(Class, hidden = []) {
  for (const name of Object.getOwnPropertyNames(Class.prototype)) {
    if (name !== "constructor" && !hidden.includes(name)) {
      Object.defineProperty(Class.prototype, name, { enumerable: true });
    }
  }
  Object.defineProperty(Class.prototype, Symbol.toStringTag, {
    value: Class.name,
    configurable: true,
  });
}

/**
 * Has each member of a prototype refuse a `this` of another kind, as Node's do.
 * @param {object} prototype
 * @param {string} type
 * @param {(value: object) => boolean} isInstance
 */
export function checkReceivers(prototype, type, isInstance) {
  for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    for (const role of /** @type {const} */ (["value", "get", "set"])) {
      const member = property[role];
      if (typeof member !== "function" || name === "constructor") continue;
      property[role] = {
        /** @param {unknown[]} args */
        [member.name](...args) {
          if (Object(this) !== this || !isInstance(this)) throw invalidThis(type);
          return Reflect.apply(member, this, args);
        },
      }[member.name];
    }
    Object.defineProperty(prototype, name, property);
  }
}

/**
 * Has `util.inspect` show an instance as its class's name and some of its fields.
 * @param {Function} Class
 * @param {(self: any) => object} fields
 */
export function showAs(Class, fields) {
  /** @this {object} @param {number} depth @param {any} options @param {Function} inspect */
  function value(depth, options, inspect) {
    if (!(this instanceof Class)) throw invalidThis(Class.name);
    if (depth < 0) return `[${this.constructor.name}]`;
    const inner = { ...options, depth: options.depth === null ? null : options.depth - 1 };
    return `${this.constructor.name} ${inspect(fields(this), inner)}`;
  }
  Object.defineProperty(Class.prototype, inspectCustom, {
    value,
    writable: true,
    configurable: true,
  });
}

/**
 * @param {any} source
 * @param {string[]} names
 */
export const pick = (source, names) =>
  Object.fromEntries(names.map((name) => [name, source[name]]));

/**
 * @param {number} given
 * @param {number} needed
 * @param {string} where such as "Headers.get"
 */
export function requireArguments(given, needed, where) {
  if (given >= needed) return;
  const count = `${needed} argument${needed === 1 ? "" : "s"}`;
  throw new TypeError(`${where}: ${count} required, but${given ? " only" : ""} ${given} found.`);
}

/** @param {unknown} value */
export const toUsvString = (value) => `${value}`.toWellFormed();

/** @param {unknown} value */
export function toByteString(value) {
  const text = `${value}`;
  const index = text.search(/[\u0100-\uffff]/);
  if (index < 0) return text;
  const found = `the character at index ${index} has a value of ${text.charCodeAt(index)}`;
  throw new TypeError(
    `Cannot convert argument to a ByteString because ${found} which is greater than 255.`,
  );
}

/**
 * The bytes of an `ArrayBuffer` or of a view on one, not copied; undefined for anything else.
 * @param {unknown} value
 * @returns {Uint8Array | undefined}
 */
export function viewOf(value) {
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isAnyArrayBuffer(value) ? new Uint8Array(/** @type {ArrayBuffer} */ (value)) : undefined;
}

/**
 * A fresh copy of the parts, end to end.
 * @param {Uint8Array[]} parts
 */
export function joinBytes(parts) {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/**
 * Adds `keys`, `values`, `entries`, `forEach` and iteration. The pairs are asked for again at each
 * turn, so that changes made on the way are seen.
 * @param {Function} Class
 * @param {(self: any) => [string, unknown][]} pairsOf
 */
export function definePairIteration(Class, pairsOf) {
  /** @typedef {(pair: [string, unknown]) => unknown} Select */
  class PairIterator {
    #index = 0;
    #target;
    #select;
    /** @param {object} target @param {Select} select */
    constructor(target, select) {
      this.#target = target;
      this.#select = select;
    }
    next() {
      const pair = pairsOf(this.#target)[this.#index];
      if (!pair) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#select(pair), done: false };
    }
    /** @param {number} depth @param {any} options @param {Function} inspect */
    [inspectCustom](depth, options, inspect) {
      // Node shows what is left of this one kind of iterator, and of no other.
      if (Class.name !== "URLSearchParams") return this;
      if (depth < 0) return options.stylize("[Object]", "special");
      const inner = { ...options, depth: options.depth === null ? null : options.depth - 1 };
      const left = pairsOf(this.#target).slice(this.#index).map(this.#select);
      const items = left.map((item) => inspect(item, inner));
      const listed = inspect(left, inner).includes("\n")
        ? `\n  ${items.join(",\n  ")}`
        : ` ${items.join(", ")}`;
      return `${Class.name} Iterator {${listed} }`;
    }
    static {
      checkReceivers(PairIterator.prototype, `${Class.name}Iterator`, (value) => #index in value);
    }
  }
  Object.setPrototypeOf(
    PairIterator.prototype,
    Object.getPrototypeOf(Object.getPrototypeOf([].values())),
  );
  Reflect.deleteProperty(PairIterator.prototype, "constructor");
  Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, {
    value: `${Class.name} Iterator`,
  });

  const members = {
    keys() {
      return new PairIterator(this, (pair) => pair[0]);
    },
    values() {
      return new PairIterator(this, (pair) => pair[1]);
    },
    entries() {
      return new PairIterator(this, (pair) => [pair[0], pair[1]]);
    },
    /** @param {Function} callback @param {unknown} [thisArg] */
    forEach(callback, thisArg = globalThis) {
      if (typeof callback !== "function") {
        throw new TypeError(
          `Failed to execute 'forEach' on '${Class.name}': parameter 1 is not of type 'Function'.`,
        );
      }
      for (let index = 0; index < pairsOf(this).length; index++) {
        const [name, value] = pairsOf(this)[index];
        callback.call(thisArg, value, name, this);
      }
    },
  };
  Object.assign(Class.prototype, members);
  const value = members.entries;
  Object.defineProperty(Class.prototype, Symbol.iterator, {
    value,
    writable: true,
    configurable: true,
  });
}
