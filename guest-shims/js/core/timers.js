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
 * @property {object} owner
 * @property {Function} callback
 * @property {unknown[]} args
 * @property {unknown} context
 * @property {boolean} refed
 * @property {boolean} cleared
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

/** @type {(owner: object, callback: Function, args: unknown[]) => Entry} */
function newEntry(owner, callback, args) {
  validateFunction(callback, "callback");
  return { owner, callback, args, context: getContext(), refed: true, cleared: false, due: 0, order: 0, index: -1 };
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
    this.#entry = newEntry(this, callback, args);
    let after = delay * 1;
    if (after > LONGEST_DELAY) {
      const message = `${after} does not fit into a 32-bit signed integer.\nTimeout duration was set to 1.`;
      process.emitWarning(message, "TimeoutOverflowWarning");
    }
    if (!(after >= 1 && after <= LONGEST_DELAY)) after = 1;
    this._idleTimeout = after;
    this._repeat = repeats ? after : null;
    this._destroyed = false;
    this.refresh();
  }

  refresh() {
    if (this.#entry.cleared) return this;
    this._destroyed = false;
    schedule(this.#entry, now() + Math.trunc(this._idleTimeout));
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
    this.#entry.cleared = this._destroyed = true;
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
    this.#entry = newEntry(this, callback, args);
    this.#entry.index = immediates.length;
    immediates[immediates.length] = this.#entry;
    refedImmediates++;
  }

  ref() {
    refedImmediates += setRefed(this.#entry, true);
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
  else if (typeof timer === "number" || typeof timer === "string") numbered.get(`${timer}`)?.close();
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
    invoke(entry.callback, timer, entry.args, entry.context);
    if (timer._repeat && !entry.cleared) schedule(entry, began + Math.trunc(timer._repeat));
    else if (entry.index < 0) timer._destroyed = true;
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
    invoke(entry.callback, entry.owner, entry.args, entry.context);
    drain();
  }
}
