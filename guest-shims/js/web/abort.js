// AbortController and AbortSignal.

import { illegalConstructor, invalidArgType, validateUint32 } from "../internal/errors.js";
import { DOMException } from "./dom-exception.js";
import { defineHandler, Event, EventTarget, setListenerLimit, trusted } from "./events.js";
import { defineInterface, internal, pick, showAs } from "./idl.js";

// Taken now, so that a script's fake timers do not reach `AbortSignal.timeout`.
const { setTimeout } = globalThis;

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abortSignal;

const defaultReason = () => new DOMException("This operation was aborted", "AbortError");

export class AbortSignal extends EventTarget {
  #aborted = false;
  /** @type {unknown} */
  #reason;
  /**
   * The signals that `any` made from this one.
   * @type {Set<AbortSignal> | undefined}
   */
  #followers;
  /** @type {AbortSignal[] | undefined} Of a signal that `any` made, the first causes. */
  #leaders;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    if (key !== internal) throw illegalConstructor();
    super();
    setListenerLimit(this, 0);
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  /** @param {unknown} [reason] */
  static abort(reason = defaultReason()) {
    const signal = new AbortSignal(internal);
    abortSignal(signal, reason);
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    validateUint32(delay, "delay");
    const signal = new AbortSignal(internal);
    const expire = () =>
      abortSignal(
        signal,
        new DOMException("The operation was aborted due to timeout", "TimeoutError"),
      );
    setTimeout(expire, delay).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} given */
  static any(given) {
    if (Object(given) !== given || typeof given[Symbol.iterator] !== "function") {
      throw Object.assign(new TypeError("signals can not be converted to sequence."), {
        code: "ERR_INVALID_ARG_TYPE",
      });
    }
    const signals = [...given];
    for (const [index, signal] of signals.entries()) {
      if (!(signal instanceof AbortSignal))
        throw invalidArgType(`signals[${index}]`, "AbortSignal", signal);
    }
    const aborted = signals.find((signal) => signal.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const follower = new AbortSignal(internal);
    follower.#leaders = signals.flatMap((signal) => signal.#leaders ?? [signal]);
    for (const signal of follower.#leaders) {
      signal.#followers ??= new Set();
      signal.#followers.add(follower);
    }
    return follower;
  }

  static {
    abortSignal = (signal, reason) => {
      if (signal.#aborted) return;
      // All are aborted before any listener runs.
      const all = [signal, ...(signal.#followers ?? [])];
      for (const each of all) {
        each.#aborted = true;
        each.#reason = reason;
        for (const leader of each.#leaders?.splice(0) ?? []) leader.#followers?.delete(each);
      }
      for (const each of all) each.dispatchEvent(trusted(new Event("abort")));
    };
  }
}

export class AbortController {
  #signal = new AbortSignal(internal);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = defaultReason()) {
    abortSignal(this.#signal, reason);
  }
}

defineInterface(AbortSignal, ["reason", "throwIfAborted"]);
defineInterface(AbortController);
defineHandler(AbortSignal, "abort");
showAs(AbortSignal, (signal) => pick(signal, ["aborted"]));
showAs(AbortController, (controller) => pick(controller, ["signal"]));
