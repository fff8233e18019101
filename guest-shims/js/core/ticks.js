// What runs between two callbacks of the event loop: ticks, then microtasks, then reports of
// unhandled rejections.

import { validateFunction } from "../internal/errors.js";
import { native } from "./native.js";

const { getContext, setContext, runJobs } = native;
const { apply } = Reflect;

/** @typedef {{ callback: Function, args: unknown[], context: unknown, next: Tick | null }} Tick */

/** @type {Tick | null} */
let first = null;
/** @type {Tick | null} */
let last = null;

/** @type {Map<Promise<unknown>, unknown>} */
const unhandled = new Map();
/** @type {WeakSet<Promise<unknown>>} */
const reported = new WeakSet();

/**
 * The targets of weak references, which stay alive until the next callback of the event loop.
 * @type {Set<unknown>}
 */
export const keptAlive = new Set();

/**
 * Where errors go that no script code is left to catch. The step sets these.
 * @type {{ uncaught(error: unknown): void, unhandled(reason: unknown, promise: Promise<unknown>): void,
 *   handledLate(promise: Promise<unknown>): void }}
 */
export const escapes = { uncaught() {}, unhandled() {}, handledLate() {} };

native.onRejection((promise, reason, handled) => {
  if (!handled) unhandled.set(promise, reason);
  else if (!unhandled.delete(promise) && reported.delete(promise))
    nextTick(escapes.handledLate, promise);
});

/**
 * @param {Function} callback
 * @param {unknown[]} args
 */
export function nextTick(callback, ...args) {
  validateFunction(callback, "callback");
  const tick = { callback, args, context: getContext(), next: null };
  if (last) last.next = tick;
  else first = tick;
  last = tick;
}

/** @param {() => void} callback */
export function queueMicrotask(callback) {
  validateFunction(callback, "callback");
  native.queueJob(callback);
}

/**
 * Calls a script's callback from the event loop.
 * @param {Function} callback
 * @param {unknown} self
 * @param {unknown[]} args
 * @param {unknown} context
 */
export function invoke(callback, self, args, context) {
  setContext(context);
  try {
    apply(callback, self, args);
  } catch (error) {
    escapes.uncaught(error);
  }
}

/** Runs microtasks until none is left. */
export function runMicrotasks() {
  for (;;) {
    try {
      runJobs();
      return;
    } catch (error) {
      escapes.uncaught(error);
    }
  }
}

/** Runs everything that is due before the event loop's next callback. */
export function drain() {
  for (;;) {
    while (first) {
      const { callback, args, context, next } = first;
      first = next;
      if (!first) last = null;
      invoke(callback, undefined, args, context);
    }
    runMicrotasks();
    if (first) continue;
    if (keptAlive.size > 0) keptAlive.clear();
    if (!unhandled.size) return;
    for (const [promise, reason] of [...unhandled]) {
      if (!unhandled.delete(promise)) continue;
      reported.add(promise);
      invoke(escapes.unhandled, undefined, [reason, promise], undefined);
    }
  }
}
