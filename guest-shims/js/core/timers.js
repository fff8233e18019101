// Timers and immediates.

import { validateFunction } from "../internal/errors.js";
import { native } from "./native.js";
import { process } from "./process.js";
import { drain, invoke } from "./ticks.js";

const { now, getContext } = native;
const LONGEST_DELAY = 2 ** 31 - 1;

/**
 * A timer or an immediate, apart from the object that the script holds.
 * @typedef {object} Entry
 * @property {any} owner
 * @property {unknown} context
 * @property {boolean} refed
 * @property {number} due
 * @property {number} order Breaks ties in `due`.
 * @property {number} index Its place in the heap or the queue, or -1 when it is not waiting.
 */

/**
 * A binary heap, earliest first.
 * @type {Entry[]}
 */
const heap = [];
/** @type {Entry[]} */
let immediates = [];
/**
 * Timers whose number a script has asked for.
 * @type {Map<string, Timeout>}
 */
const numbered = new Map();
let refedTimers = 0;
let refedImmediates = 0;
let lastOrder = 0;

/** @type {(a: Entry, b: Entry) => boolean} */
const precedes = (a, b) => a.due < b.due || (a.due === b.due && a.order < b.order);

/**
 * Puts an entry in the heap's vacant place `index`, and moves it to where it belongs.
 * @param {Entry} entry
 * @param {number} index
 */
function settle(entry, index) {
  for (;;) {
    let next = (index - 1) >> 1;
    if (index === 0 || !precedes(entry, heap[next])) {
      next = 2 * index + 1;
      if (next + 1 < heap.length && precedes(heap[next + 1], heap[next])) next++;
      if (next >= heap.length || !precedes(heap[next], entry)) break;
    }
    heap[index] = heap[next];
    heap[index].index = index;
    heap[next] = entry;
    index = next;
  }
  heap[index] = entry;
  entry.index = index;
}

/** @param {Entry} entry */
function unschedule(entry) {
  if (entry.index < 0) return;
  const moved = heap[heap.length - 1];
  heap.length--;
  if (moved !== entry) settle(moved, entry.index);
  entry.index = -1;
  if (entry.refed) refedTimers--;
}

/**
 * @param {Entry} entry
 * @param {number} due
 */
function schedule(entry, due) {
  unschedule(entry);
  entry.due = due;
  entry.order = ++lastOrder;
  settle(entry, heap.length);
  if (entry.refed) refedTimers++;
}

/** @type {(owner: object) => Entry} */
const newEntry = (owner) => ({
  owner,
  context: getContext(),
  refed: true,
  due: 0,
  order: 0,
  index: -1,
});

/** The warnings that are given only once. */
const warned = new Set();

/** @param {any} given @returns {number} milliseconds */
function toDelay(given) {
  const delay = given === undefined ? 1 : given * 1;
  if (delay >= 0 && delay <= LONGEST_DELAY) return Math.max(delay, 1);
  let [name, problem] = ["TimeoutNaNWarning", "is not a number"];
  if (delay < 0) [name, problem] = ["TimeoutNegativeWarning", "is a negative number"];
  else if (delay > 0)
    [name, problem] = ["TimeoutOverflowWarning", "does not fit into a 32-bit signed integer"];
  if (delay > 0 || !warned.has(name))
    process.emitWarning(`${delay} ${problem}.\nTimeout duration was set to 1.`, name);
  warned.add(name);
  return 1;
}

/**
 * @param {Entry} entry
 * @param {boolean} refed
 * @returns {number} by how much the count of entries that keep the loop alive changes
 */
function setRefed(entry, refed) {
  const change = entry.index < 0 ? 0 : +refed - +entry.refed;
  entry.refed = refed;
  return change;
}

export class Timeout {
  #entry;
  #number = 0;

  /**
   * @param {Function} callback
   * @param {any} delay
   * @param {unknown[]} args
   * @param {boolean} repeats
   */
  constructor(callback, delay, args, repeats) {
    validateFunction(callback, "callback");
    this.#entry = newEntry(this);
    const after = toDelay(delay);
    // Packages read and change Node's fields.
    this._idleTimeout = after;
    this._idleStart = 0;
    /** @type {Function | null} */
    this._onTimeout = callback;
    this._timerArgs = args.length > 0 ? args : undefined;
    this._repeat = repeats ? after : null;
    this._destroyed = false;
    this.refresh();
  }

  refresh() {
    if (this._idleTimeout < 0 || !this._onTimeout) return this;
    const start = now();
    this._destroyed = false;
    this._idleStart = Math.trunc(start);
    schedule(this.#entry, start + Math.trunc(this._idleTimeout));
    return this;
  }

  ref() {
    refedTimers += setRefed(this.#entry, true);
    return this;
  }

  unref() {
    refedTimers += setRefed(this.#entry, false);
    return this;
  }

  hasRef() {
    return this.#entry.refed;
  }

  close() {
    unschedule(this.#entry);
    if (!this._destroyed) this._idleTimeout = -1;
    this._onTimeout = null;
    this._destroyed = true;
    if (this.#number) numbered.delete(`${this.#number}`);
    return this;
  }

  [Symbol.toPrimitive]() {
    this.#number ||= ++lastOrder;
    numbered.set(`${this.#number}`, this);
    return this.#number;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

export class Immediate {
  #entry;

  /**
   * @param {Function} callback
   * @param {unknown[]} args
   */
  constructor(callback, args) {
    validateFunction(callback, "callback");
    /** @type {Function | null} */
    this._onImmediate = callback;
    this._argv = args.length > 0 ? args : undefined;
    this._destroyed = false;
    this.#entry = newEntry(this);
    this.#entry.index = immediates.length;
    immediates[immediates.length] = this.#entry;
    refedImmediates++;
  }

  ref() {
    if (!this._destroyed) refedImmediates += setRefed(this.#entry, true);
    return this;
  }

  unref() {
    refedImmediates += setRefed(this.#entry, false);
    return this;
  }

  hasRef() {
    return this.#entry.refed;
  }

  [Symbol.dispose]() {
    this.unref();
    this.#entry.index = -1;
    this._onImmediate = null;
    this._destroyed = true;
  }
}

/** @type {(callback: Function, delay?: number, ...args: unknown[]) => Timeout} */
export const setTimeout = (callback, delay, ...args) => new Timeout(callback, delay, args, false);
/** @type {(callback: Function, delay?: number, ...args: unknown[]) => Timeout} */
export const setInterval = (callback, delay, ...args) => new Timeout(callback, delay, args, true);
/** @type {(callback: Function, ...args: unknown[]) => Immediate} */
export const setImmediate = (callback, ...args) => new Immediate(callback, args);

/** @param {unknown} timer */
export function clearTimeout(timer) {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === "number" || typeof timer === "string")
    numbered.get(`${timer}`)?.close();
}

/** @param {unknown} timer */
export function clearInterval(timer) {
  clearTimeout(timer);
}

/** @param {unknown} immediate */
export function clearImmediate(immediate) {
  if (immediate instanceof Immediate) immediate[Symbol.dispose]();
}

/** @returns {boolean} whether a timer or an immediate keeps the event loop alive */
export const hasRefedTimers = () => refedTimers + refedImmediates > 0;

/** @returns {string[]} the kind of each one that keeps the event loop alive */
export const activeTimers = () => [
  ...Array(refedTimers).fill("Timeout"),
  ...Array(refedImmediates).fill("Immediate"),
];

/** @returns {number} how long the event loop may sleep, in milliseconds, or -1 for no limit */
export function idleTime() {
  if (refedImmediates > 0) return 0;
  return heap.length === 0 ? -1 : Math.max(0, heap[0].due - now());
}

/** Runs the timers that are due now. */
export function runTimers() {
  const start = heap.length > 0 ? now() : 0;
  while (heap.length > 0 && heap[0].due <= start) {
    const entry = heap[0];
    const timer = /** @type {Timeout} */ (entry.owner);
    unschedule(entry);
    const began = now();
    if (timer._onTimeout) invoke(timer._onTimeout, timer, timer._timerArgs ?? [], entry.context);
    if (timer._repeat && timer._onTimeout && timer._idleTimeout !== -1) {
      timer._idleTimeout = timer._repeat;
      schedule(entry, began + Math.trunc(timer._repeat));
    } else if (entry.index < 0) timer._destroyed = true;
    drain();
  }
}

/** Runs the immediates that are waiting now. */
export function runImmediates() {
  const batch = immediates;
  if (batch.length > 0) immediates = [];
  for (let i = 0; i < batch.length; i++) {
    const entry = batch[i];
    if (entry.index < 0) continue;
    refedImmediates += setRefed(entry, false);
    entry.index = -1;
    const { owner } = entry;
    owner._destroyed = true;
    if (owner._onImmediate) invoke(owner._onImmediate, owner, owner._argv ?? [], entry.context);
    owner._onImmediate = null;
    drain();
  }
}
