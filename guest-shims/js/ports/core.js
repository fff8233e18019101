// What the ports ask of Deno's core.

import { native } from "../core/native.js";
import { process } from "../core/process.js";

const { call } = Function.prototype;
const TypedArray = Object.getPrototypeOf(Uint8Array);

/** @type {(name: string) => any} */
const classNamed = (name) => (name === "TypedArray" ? TypedArray : Reflect.get(globalThis, name));

/** @type {(word: string) => string} */
const uncapitalized = (word) => word[0].toLowerCase() + word.slice(1);

/** @type {(word: string) => string | symbol} "Push" is `push`, and "SymbolIterator" is `Symbol.iterator` */
const keyOf = (word) =>
  word.startsWith("Symbol")
    ? Reflect.get(Symbol, uncapitalized(word.slice("Symbol".length)))
    : uncapitalized(word);

/**
 * A built-in by Node's name for it: `ObjectKeys`, or `ArrayPrototypePush` as a function of the
 * array. The ports take theirs as they load, so a script that replaces a built-in does not change
 * them.
 * @param {string} name
 * @returns {unknown}
 */
function primordial(name) {
  if (/^Safe\w+Iterator$/.test(name)) return SafeIterator;
  const whole = classNamed(name.replace(/^Safe/, ""));
  if (whole) return whole;

  const [className, member] = name.split(/Prototype(?!Of)/, 2);
  if (member !== undefined && classNamed(className)) {
    const { prototype } = classNamed(className);
    const key = name.slice(`${className}Prototype`.length);
    if (key === "") return prototype;
    if (keyOf(key) in prototype) return call.bind(prototype[keyOf(key)]);
    if (key.endsWith("Apply"))
      return Function.prototype.apply.bind(prototype[keyOf(key.slice(0, -"Apply".length))]);
    const getter = Object.getOwnPropertyDescriptor(prototype, keyOf(key.slice("Get".length)))?.get;
    if (getter) return call.bind(getter);
  }

  const [, owner, key] = /^([A-Z][a-z]+)(.+)$/.exec(name) ?? [];
  const value = classNamed(owner)?.[uncapitalized(key)];
  if (value === undefined) throw new Error(`A port needs the built-in ${name}`);
  return owner === "Promise" ? value.bind(Promise) : value;
}

/** Called with `new`. @param {Iterable<unknown>} collection */
function SafeIterator(collection) {
  return collection[Symbol.iterator]();
}

export const primordials = new Proxy({}, { get: (_, name) => primordial(String(name)) });

/**
 * The modules that the ports load on first use, by the end of their names. Whoever bundles one puts
 * it here.
 * @type {Record<string, object>}
 */
export const lateModules = {};

export const core = {
  getAsyncContext: native.getContext,
  setAsyncContext: native.setContext,
  /** @param {string} name */
  createLazyLoader: (name) => () => lateModules[name.slice(name.lastIndexOf("/") + 1)],
};

export const stderr = { isTerminal: () => false };

export const osType = process.platform;
export const isMacOS = osType === "darwin";
export const isWindows = false;
export const uvTranslateSysError = undefined;
