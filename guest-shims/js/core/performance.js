// The `performance` object: the clock, marks and measures.

import { invalidArgType, missingArgs } from "../internal/errors.js";
import { native } from "./native.js";

const { now } = native;

export class PerformanceEntry {
  #fields;

  /** @param {{ name: string, entryType: string, startTime: number, duration: number, detail?: unknown }} fields */
  constructor(fields) {
    this.#fields = fields;
  }

  get name() {
    return this.#fields.name;
  }

  get entryType() {
    return this.#fields.entryType;
  }

  get startTime() {
    return this.#fields.startTime;
  }

  get duration() {
    return this.#fields.duration;
  }

  get detail() {
    return this.#fields.detail;
  }

  toJSON() {
    return { ...this.#fields };
  }

  /** @type {(depth: number, options: object, inspect: Function) => string} */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    return `${this.constructor.name} ${inspect(this.toJSON(), options)}`;
  }
}

/** @type {(detail: unknown) => unknown} */
const copyDetail = (detail) => (detail === undefined ? null : structuredClone(detail));

export class PerformanceMark extends PerformanceEntry {
  /**
   * @param {string} name
   * @param {{ startTime?: number, detail?: unknown }} [options]
   */
  constructor(name, { startTime = now(), detail } = {}) {
    if (typeof startTime !== "number") throw invalidArgType("startTime", "number", startTime);
    super({
      name: `${name}`,
      entryType: "mark",
      startTime,
      duration: 0,
      detail: copyDetail(detail),
    });
  }
}

export class PerformanceMeasure extends PerformanceEntry {}

/** @type {PerformanceEntry[]} */
let entries = [];
/** @type {number | undefined} */
let timeOrigin;

/**
 * @param {string | number | undefined} mark
 * @returns {number | undefined}
 */
function timeOf(mark) {
  if (mark === undefined || typeof mark === "number") return mark;
  const found = entries.findLast((entry) => entry.entryType === "mark" && entry.name === mark);
  if (!found)
    throw new DOMException(`The "${mark}" performance mark has not been set`, "SyntaxError");
  return found.startTime;
}

/** @type {(entryType: string, name?: string) => void} */
export function clear(entryType, name) {
  entries = entries.filter(
    (entry) => entry.entryType !== entryType || (name !== undefined && entry.name !== name),
  );
}

/** @type {Set<(entry: PerformanceEntry) => void>} Each is given every new entry. */
export const entryListeners = new Set();

/** @param {PerformanceEntry} entry */
export function record(entry) {
  entries.push(entry);
  for (const listener of entryListeners) listener(entry);
  return entry;
}

/** Those that have the name and the type, earliest first. @param {PerformanceEntry[]} all @param {string} [name] @param {string} [type] */
export function selectEntries(all, name, type) {
  const chosen = all.filter(
    (entry) => entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType),
  );
  return chosen.sort((a, b) => a.startTime - b.startTime);
}

export class Performance {
  now() {
    return now();
  }

  get timeOrigin() {
    timeOrigin ??= Date.now() - now();
    return timeOrigin;
  }

  /**
   * @param {string} name
   * @param {{ startTime?: number, detail?: unknown }} [options]
   */
  mark(name, options) {
    if (name === undefined) throw missingArgs("name");
    const mark = new PerformanceMark(name, options);
    return record(mark);
  }

  /**
   * @param {string} name
   * @param {any} [from] a mark, or options
   * @param {string} [to]
   */
  measure(name, from, to) {
    if (typeof name !== "string") throw invalidArgType("name", "string", name);
    const options = typeof from === "object" && from !== null ? from : { start: from, end: to };
    const start = timeOf(options.start);
    const hasSpan = options.duration !== undefined;
    const end =
      timeOf(options.end ?? to) ??
      (hasSpan && start !== undefined ? start + options.duration : now());
    const startTime = start ?? (hasSpan ? end - options.duration : 0);
    const detail = copyDetail(options.detail);
    const measure = new PerformanceMeasure({
      name,
      entryType: "measure",
      startTime,
      duration: end - startTime,
      detail,
    });
    return record(measure);
  }

  getEntries() {
    return selectEntries(entries);
  }

  /**
   * @param {string} name
   * @param {string} [type]
   */
  getEntriesByName(name, type) {
    return selectEntries(entries, name, type);
  }

  /** @param {string} type */
  getEntriesByType(type) {
    return selectEntries(entries, undefined, type);
  }

  /** @param {string} [name] */
  clearMarks(name) {
    clear("mark", name);
  }

  /** @param {string} [name] */
  clearMeasures(name) {
    clear("measure", name);
  }

  toJSON() {
    return { timeOrigin: this.timeOrigin };
  }
}

for (const Class of [Performance, PerformanceMark, PerformanceMeasure]) {
  Object.defineProperty(Class.prototype, Symbol.toStringTag, {
    value: Class.name,
    configurable: true,
  });
}

export const performance = new Performance();
