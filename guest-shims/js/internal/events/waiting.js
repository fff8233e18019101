// Waiting for events with promises and async iterators.

import {
  AbortError,
  invalidArgType,
  validateAbortSignal,
  validateFunction,
  validateInteger,
  validateObject,
} from "../errors.js";
import { kResistStopPropagation, ONCE_WITHOUT_FAIL } from "../../web/events.js";

const AsyncIteratorPrototype = Object.getPrototypeOf(
  Object.getPrototypeOf(async function* () {}).prototype,
);

/** Listeners on emitters and event targets, to be removed together. */
class Subscriptions {
  /** @type {(() => void)[]} */
  #removals = [];

  /** @param {any} source @param {string | symbol} name @param {(...args: any[]) => void} listener */
  add(source, name, listener) {
    if (typeof source.on === "function") {
      source.on(name, listener);
      this.#removals.push(() => source.removeListener(name, listener));
    } else if (typeof source.addEventListener === "function") {
      source.addEventListener(name, listener, { [kResistStopPropagation]: true });
      this.#removals.push(() => source.removeEventListener(name, listener));
    } else throw invalidArgType("emitter", "EventEmitter", source);
  }

  /** @param {any} source @param {string | symbol} name @param {AbortSignal | undefined} signal @param {(error: any) => void} fail */
  addFailures(source, name, signal, fail) {
    if (name !== "error" && typeof source.on === "function") this.add(source, "error", fail);
    if (signal)
      this.add(signal, "abort", () => fail(new AbortError(undefined, { cause: signal.reason })));
  }

  clear() {
    for (const remove of this.#removals.splice(0)) remove();
  }
}

/** @param {any} options @returns {AbortSignal | undefined} */
function liveSignalOf(options) {
  validateObject(options, "options");
  const { signal } = options;
  validateAbortSignal(signal, "options.signal");
  if (signal?.aborted) throw new AbortError(undefined, { cause: signal.reason });
  return signal;
}

/** @param {any} source @param {string | symbol} name @param {{ signal?: AbortSignal }} [options] @returns {Promise<any[]>} */
export async function once(source, name, options = {}) {
  const signal = liveSignalOf(options);
  return new Promise((resolve, reject) => {
    const subscriptions = new Subscriptions();
    subscriptions.add(source, name, (...args) => {
      subscriptions.clear();
      resolve(args);
    });
    subscriptions.addFailures(source, name, signal, (error) => {
      subscriptions.clear();
      reject(error);
    });
  });
}

/**
 * @param {any} source
 * @param {string | symbol} name
 * @param {any} options
 * @param {(args: any[]) => unknown} pick what to yield for an event
 * @returns {AsyncIterableIterator<any>}
 */
export function iterate(source, name, options, pick) {
  const signal = liveSignalOf(options);
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  validateInteger(high, "options.highWaterMark", 1);
  validateInteger(low, "options.lowWaterMark", 1);

  /** @type {unknown[]} */
  let events = [];
  let taken = 0;
  /** @type {PromiseWithResolvers<unknown>[]} */
  const readers = [];
  /** @type {unknown[]} */
  const failures = [];
  const subscriptions = new Subscriptions();
  let paused = false;
  let ended = false;

  function end() {
    subscriptions.clear();
    ended = true;
    for (const reader of readers.splice(0)) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  /** @param {unknown} error */
  function fail(error) {
    if (readers.length > 0) readers.shift()?.reject(error);
    else failures.push(error);
    end();
  }

  function take() {
    const value = events[taken++];
    if (taken * 2 >= events.length) {
      events = events.slice(taken);
      taken = 0;
    }
    if (paused && !ended && events.length - taken < low) {
      paused = false;
      source.resume();
    }
    return value;
  }

  subscriptions.add(source, name, (...args) => {
    if (readers.length > 0) readers.shift()?.resolve({ value: pick(args), done: false });
    else if (events.push(pick(args)) - taken > high && !paused) {
      paused = true;
      source.pause();
    }
  });
  subscriptions.addFailures(source, name, signal, fail);
  for (const closing of options.close ?? []) subscriptions.add(source, closing, end);

  const iterator = {
    next() {
      if (taken < events.length) return Promise.resolve({ value: take(), done: false });
      if (failures.length > 0) return Promise.reject(failures.pop());
      if (ended) return end();
      const reader = Promise.withResolvers();
      readers.push(reader);
      return reader.promise;
    },
    return: end,
    /** @param {unknown} error */
    throw(error) {
      if (!(error instanceof Error))
        throw invalidArgType("EventEmitter.AsyncIterator", "Error", error);
      fail(error);
    },
  };
  return Object.setPrototypeOf(iterator, AsyncIteratorPrototype);
}

/** @param {any} source @param {string | symbol} name @param {object} [options] */
export const on = (source, name, options = {}) => iterate(source, name, options, (args) => args);

/** @param {AbortSignal} signal @param {(event?: Event) => void} listener */
export function addAbortListener(signal, listener) {
  if (signal === undefined) throw invalidArgType("signal", "AbortSignal", signal);
  validateAbortSignal(signal, "signal");
  validateFunction(listener, "listener");
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, ONCE_WITHOUT_FAIL);
  return { __proto__: null, [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}
