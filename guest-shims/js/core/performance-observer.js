// `PerformanceObserver`, for the entries that a script makes itself.

import {
  illegalConstructor,
  invalidArgType,
  invalidArgValue,
  missingArgs,
  validateFunction,
  validateObject,
} from "../internal/errors.js";
import { entryListeners, performance, selectEntries } from "./performance.js";
import { setImmediate } from "./timers.js";
import { unsupported } from "./unsupported.js";

/** @import { PerformanceEntry } from "./performance.js" */

const OBSERVABLE = Object.freeze(["mark", "measure"]);
const ONLY_IN_NODE = ["dns", "function", "gc", "http", "http2", "net", "resource"];
const INTERNAL = Symbol("internal");

export class PerformanceObserverEntryList {
  #entries;

  /** @param {symbol} key @param {PerformanceEntry[]} entries */
  constructor(key, entries) {
    if (key !== INTERNAL) throw illegalConstructor();
    this.#entries = entries;
  }

  getEntries() {
    return selectEntries(this.#entries);
  }

  /** @param {string} type */
  getEntriesByType(type) {
    return selectEntries(this.#entries, undefined, type);
  }

  /** @param {string} name @param {string} [type] */
  getEntriesByName(name, type) {
    return selectEntries(this.#entries, name, type);
  }
}

export class PerformanceObserver {
  #callback;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {PerformanceEntry[]} */
  #waiting = [];

  /** @param {(list: PerformanceObserverEntryList, observer: PerformanceObserver) => void} callback */
  constructor(callback) {
    validateFunction(callback, "callback");
    this.#callback = callback;
  }

  static get supportedEntryTypes() {
    return OBSERVABLE;
  }

  /** @param {PerformanceEntry} entry */
  #take = (entry) => {
    if (!this.#types.has(entry.entryType) || this.#waiting.push(entry) > 1) return;
    setImmediate(() => {
      const entries = this.takeRecords();
      if (entries.length > 0)
        this.#callback(new PerformanceObserverEntryList(INTERNAL, entries), this);
    });
  };

  /** @param {{ entryTypes?: string[], type?: string, buffered?: boolean }} [options] */
  observe(options = {}) {
    validateObject(options, "options");
    const { entryTypes, type, buffered } = options;
    if (entryTypes === undefined && type === undefined)
      throw missingArgs("options.entryTypes", "options.type");
    if (entryTypes && type) {
      throw invalidArgValue(
        "options.entryTypes",
        entryTypes,
        "options.entryTypes can not set with options.type together",
      );
    }
    const wanted = entryTypes ?? [`${type}`];
    if (!Array.isArray(wanted)) throw invalidArgType("options.entryTypes", "string[]", wanted);
    const lacking = wanted.find((each) => ONLY_IN_NODE.includes(each));
    if (lacking) throw unsupported(`Observing performance entries of type ${lacking}`);
    this.#types = new Set(entryTypes ?? [...this.#types, ...wanted]);
    entryListeners.add(this.#take);
    if (type && buffered) for (const entry of performance.getEntriesByType(type)) this.#take(entry);
  }

  disconnect() {
    entryListeners.delete(this.#take);
    this.#types.clear();
    this.#waiting = [];
  }

  takeRecords() {
    return this.#waiting.splice(0);
  }
}
