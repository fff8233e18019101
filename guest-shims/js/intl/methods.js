// The methods of the language's own types that take a locale. The engine's versions ignore it.

import { call } from "../core/host.js";
import { Collator } from "./collator.js";
import { boundedCache } from "./data.js";
import { DATE_METHODS, DateTimeFormat } from "./date-time-format.js";
import { NumberFormat } from "./number-format.js";
import { defineMembers, getCanonicalLocales, chooseLocale } from "./service.js";

/** Languages whose letters change case by rules of their own. */
const SPECIAL_CASING = ["az", "el", "lt", "tr"];

const cached = boundedCache();

/**
 * A sort makes the same collator from the same arguments many thousand times. Options are known by
 * their values, which is sound only for a plain object of primitives.
 * @template T
 * @param {string} kind @param {unknown} locales @param {any} options @param {() => T} make
 * @returns {T}
 */
function reused(kind, locales, options, make) {
  if (locales !== undefined && typeof locales !== "string") return make();
  let key = locales === undefined ? kind : `${kind}\0${locales}`;
  if (options !== undefined) {
    if (options === null || Object.getPrototypeOf(options) !== Object.prototype) return make();
    for (const name of Object.getOwnPropertyNames(options)) {
      const value = options[name];
      if (typeof value === "object" || typeof value === "function" || typeof value === "symbol")
        return make();
      key += `\0${name}\0${typeof value}${value}`;
    }
  }
  return /** @type {T} */ (cached(key, make));
}

/** @param {unknown} self @param {string} method */
function textFrom(self, method) {
  if (self === undefined || self === null)
    throw new TypeError(`String.prototype.${method} called on null or undefined`);
  return `${self}`;
}

/** @param {string} text @param {unknown} locales @param {boolean} upper @returns {string} */
function inCase(text, locales, upper) {
  const [language] = (getCanonicalLocales(locales)[0] ?? chooseLocale([]).base).split("-");
  if (!SPECIAL_CASING.includes(language)) return upper ? text.toUpperCase() : text.toLowerCase();
  // Lone surrogates would not survive the trip to the host.
  return text.replace(/\P{Cs}+/gu, (run) => call("intl.changeCase", language, upper, run));
}

/** Lists that are being formatted: one that holds itself shows nothing there. @type {Set<unknown>} */
const open = new Set();

/** @type {(list: ArrayLike<any>, length: number, locales: unknown, options: unknown) => string} */
function listed(list, length, locales, options) {
  if (open.has(list)) return "";
  open.add(list);
  try {
    return Array.from(
      { length },
      (_, index) => `${list[index]?.toLocaleString(locales, options) ?? ""}`,
    ).join(",");
  } finally {
    open.delete(list);
  }
}

export function installMethods() {
  for (const { prototype } of [Number, BigInt]) {
    const unwrap = /** @type {() => unknown} */ (prototype.valueOf);
    defineMembers(prototype, {
      toLocaleString(locales = undefined, options = undefined) {
        const value = unwrap.call(this);
        return reused("number", locales, options, () => new NumberFormat(locales, options)).format(
          value,
        );
      },
    });
  }

  const { getTime } = Date.prototype;
  for (const { method, kind, defaults } of DATE_METHODS) {
    defineMembers(Date.prototype, {
      [method](locales = undefined, /** @type {any} */ options = undefined) {
        const time = getTime.call(this);
        if (Number.isNaN(time)) return "Invalid Date";
        // A script may change its zone.
        const key = `${method}\0${process.env.TZ}`;
        return reused(
          key,
          locales,
          options,
          () => new DateTimeFormat(locales, options, kind, defaults),
        ).format(time);
      },
    });
  }

  defineMembers(String.prototype, {
    localeCompare(/** @type {unknown} */ other, locales = undefined, options = undefined) {
      const text = textFrom(this, "localeCompare");
      return reused("collator", locales, options, () => new Collator(locales, options)).compare(
        text,
        other,
      );
    },
    toLocaleLowerCase(locales = undefined) {
      return inCase(textFrom(this, "toLocaleLowerCase"), locales, false);
    },
    toLocaleUpperCase(locales = undefined) {
      return inCase(textFrom(this, "toLocaleUpperCase"), locales, true);
    },
  });

  defineMembers(Array.prototype, {
    /** @this {unknown[]} */
    toLocaleString(locales = undefined, options = undefined) {
      return listed(this, this.length, locales, options);
    },
  });

  const typedArray = Object.getPrototypeOf(Uint8Array.prototype);
  const { keys } = typedArray;
  const lengthOf = /** @type {() => number} */ (
    Object.getOwnPropertyDescriptor(typedArray, "length")?.get
  );
  defineMembers(typedArray, {
    toLocaleString(locales = undefined, options = undefined) {
      // It throws for anything but a typed array that is within its buffer.
      keys.call(this);
      return listed(/** @type {any} */ (this), lengthOf.call(this), locales, options);
    },
  });
}
