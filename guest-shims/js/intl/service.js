// What the constructors of Intl share: reading options, choosing a locale, and the shape of the
// class.

import { call } from "../core/host.js";
import { unsupported, unsupportedFunction } from "../core/unsupported.js";
import { boundedCache, factsOf, isSupported } from "./data.js";

/** The tags of `Intl.Locale` objects. @type {WeakMap<object, string>} */
export const localeTags = new WeakMap();

const canonical = boundedCache();
/** @type {string | undefined} */
let defaultLocale;

/** @param {string} tag @returns {string} */
export function canonicalTag(tag) {
  if (tag.includes("_")) throw new RangeError("Incorrect locale information provided");
  return canonical(tag, () => call("intl.transformLocale", tag, "canonicalize"));
}

/** @param {any} locales @returns {string[]} */
export function getCanonicalLocales(locales) {
  if (locales === undefined) return [];
  if (typeof locales === "string") return [canonicalTag(locales)];
  if (locales === null) throw new TypeError("Cannot convert undefined or null to object");
  const tags = new Set();
  Array.prototype.forEach.call(localeTags.has(locales) ? [locales] : locales, (locale) => {
    if (typeof locale !== "string" && Object(locale) !== locale)
      throw new TypeError("Language ID should be string or object.");
    tags.add(canonicalTag(localeTags.get(locale) ?? `${locale}`));
  });
  return [...tags];
}

/** @param {string} tag canonical */
export const baseNameOf = (tag) => tag.replace(/-[a-z\d]-.*/, "");

/** The keywords of the `-u-` extension. @param {string} tag canonical @returns {Record<string, string>} */
export function keywordsOf(tag) {
  const extension = /-u((?:-\w{2,})+)/.exec(tag.replace(/-x-.*/, ""))?.[1] ?? "";
  return Object.fromEntries(
    [...extension.matchAll(/-(\w\w)((?:-\w{3,})*)(?!\w)/g)].map(([, key, value]) => [
      key,
      value.slice(1),
    ]),
  );
}

/** @param {string} base @param {Record<string, string | undefined>} keywords */
export function withKeywords(base, keywords) {
  const given = Object.entries(keywords).filter(([, value]) => value !== undefined);
  const words = given
    .sort()
    .map(([key, value]) => (value && value !== "true" ? `${key}-${value}` : key));
  return words.length > 0 ? `${base}-u-${words.join("-")}` : base;
}

/** Says no only where Node surely does; of any other locale, Node may know what we cannot. @param {string} tag */
function isAvailable(tag) {
  const base = baseNameOf(tag);
  if (isSupported(base)) return true;
  const [language] = base.split("-");
  if (language === "und" || call("intl.transformLocale", language, "maximize") === language)
    return false;
  throw unsupported(`The locale ${base}`);
}

/** The first of the locales that can be served, else the default. @param {string[]} requested */
export function chooseLocale(requested) {
  let tag = requested.find(isAvailable);
  if (!tag) {
    defaultLocale ??= [canonicalTag(call("intl.defaultLocale"))].find(isAvailable) ?? "en-US";
    tag = defaultLocale;
  }
  const asked = baseNameOf(tag);
  return {
    asked,
    base: factsOf(asked, "resolved").locale ?? asked,
    keywords: tag.includes("-u-") ? keywordsOf(tag) : {},
  };
}

export class Options {
  /** @param {any} given @param {string} service such as "Intl.Collator" */
  constructor(given, service) {
    if (given === null) throw new TypeError(`${service} called on null or undefined`);
    this.given = given === undefined ? Object.create(null) : Object(given);
    this.service = service;
    this.oneOf("localeMatcher", ["lookup", "best fit"]);
  }

  /** @param {string} name @returns {string | undefined} */
  string(name) {
    const value = this.given[name];
    return value === undefined ? undefined : `${value}`;
  }

  /** @param {string} name @returns {boolean | undefined} */
  boolean(name) {
    const value = this.given[name];
    return value === undefined ? undefined : Boolean(value);
  }

  /** @param {string} name @param {string[]} admitted */
  oneOf(name, admitted) {
    const value = this.string(name);
    if (value === undefined || admitted.includes(value)) return value;
    throw new RangeError(
      `Value ${value} out of range for ${this.service} options property ${name}`,
    );
  }

  /** The first value is the default. @param {string} name @param {string[]} admitted */
  choice(name, admitted) {
    return this.oneOf(name, admitted) ?? admitted[0];
  }

  /** @param {string} name @param {number} min @param {number} max */
  integer(name, min, max) {
    const value = this.given[name];
    if (value === undefined) return undefined;
    const number = +value;
    if (!(number >= min && number <= max)) throw new RangeError(`${name} value is out of range.`);
    return Math.floor(number);
  }

  /** The value of a keyword, such as a calendar. @param {string} name */
  keyword(name) {
    const value = this.string(name);
    if (value === undefined || /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i.test(value))
      return value?.toLowerCase();
    throw new RangeError(`Invalid ${name} : ${value}`);
  }
}

/** @param {Record<string, unknown>} fields @returns {Record<string, any>} */
export const withoutUndefined = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Defines methods and accessors as built-ins have them: not enumerable. @param {object} target @param {object} members */
export function defineMembers(target, members) {
  for (const key of Reflect.ownKeys(members)) {
    Object.defineProperty(target, key, {
      ...Object.getOwnPropertyDescriptor(members, key),
      enumerable: false,
    });
  }
}

/**
 * Makes a constructor of Intl, whose instances hand each call to a hidden object.
 * @param {string} name
 * @param {new (locales: unknown, options: unknown) => any} Implementation
 * @param {{ methods: string[], bound?: string, lacking?: string[] }} members A class with a bound method may also be
 *   called without `new`.
 */
export function defineService(name, Implementation, { methods, bound, lacking = [] }) {
  /** @type {WeakMap<object, any>} */
  const hidden = new WeakMap();
  /** @param {object} self @param {string} method */
  function implementationOf(self, method) {
    const found = hidden.get(self);
    if (!found)
      throw new TypeError(
        `Method Intl.${name}.prototype.${method} called on incompatible receiver`,
      );
    return found;
  }

  /** @this {any} @param {unknown[]} args @returns {object} */
  function Service(...args) {
    if (!new.target && !bound) throw new TypeError(`Constructor Intl.${name} requires 'new'`);
    const self = new.target ? this : Object.create(Service.prototype);
    hidden.set(self, new Implementation(args[0], args[1]));
    return self;
  }
  Object.defineProperty(Service, "name", { value: name });
  Object.defineProperty(Service.prototype, Symbol.toStringTag, {
    value: `Intl.${name}`,
    configurable: true,
  });
  defineMembers(Service, {
    supportedLocalesOf(/** @type {unknown} */ locales, options = undefined) {
      const requested = getCanonicalLocales(locales);
      new Options(options, `Intl.${name}.supportedLocalesOf`);
      return requested.filter(isAvailable);
    },
  });

  for (const method of ["resolvedOptions", ...methods]) {
    defineMembers(Service.prototype, {
      [method](/** @type {unknown[]} */ ...args) {
        return implementationOf(this, method)[method](...args);
      },
    });
  }
  for (const method of lacking)
    defineMembers(Service.prototype, {
      [method]: unsupportedFunction(`Intl.${name}.prototype.${method}`),
    });
  if (bound) {
    defineMembers(Service.prototype, {
      get [bound]() {
        const implementation = implementationOf(this, bound);
        implementation.bound ??= implementation[bound].bind(implementation);
        return implementation.bound;
      },
    });
  }
  return Service;
}
