// Event, CustomEvent and EventTarget. As on Node, there is no tree for an event to travel through.

import {
  coded,
  invalidArgType,
  missingArgs,
  validateAbortSignal,
  validateObject,
} from "../internal/errors.js";
import { EventEmitter } from "../internal/events/emitter.js";
import { inspect } from "../internal/inspect/inspect.js";
import { checkReceivers, defineInterface, pick, showAs } from "./idl.js";

/** @typedef {{ bubbles?: boolean, cancelable?: boolean, composed?: boolean }} EventInit */
/** @typedef {{ callback: any, capture: boolean, once: boolean, passive: boolean, resists: boolean, removed: boolean }} Listener */

/** A method that a target may have, to be told when its listeners of a type change. */
export const listenersChanged = Symbol("listenersChanged");

/**
 * Options of `addEventListener`. A listener with the first is called even after
 * `stopImmediatePropagation`.
 */
export const kResistStopPropagation = Symbol("kResistStopPropagation");
export const kWeakHandler = Symbol("kWeak");
export const ONCE_WITHOUT_FAIL = { once: true, [kResistStopPropagation]: true };

/** @type {(event: Event, target: EventTarget, listeners: Listener[], spend: (listener: Listener) => void) => void} */
let deliver;

/**
 * Marks an event as made by the runtime.
 * @type {(event: Event) => Event}
 */
export let trusted;

export class Event {
  #type;
  #bubbles;
  #cancelable;
  #composed;
  #timeStamp = performance.now();
  /** @type {EventTarget | null} */
  #target = null;
  #dispatching = false;
  #prevented = false;
  #passive = false;
  #stopped = false;
  #propagationStopped = false;
  #trusted = false;

  /** @param {[type: string, options?: EventInit | null]} args */
  constructor(...args) {
    if (args.length < 1) throw missingArgs("type");
    const [type, options] = args;
    if (options != null && typeof options !== "function") validateObject(options, "options");
    this.#type = `${type}`;
    this.#bubbles = Boolean(options?.bubbles);
    this.#cancelable = Boolean(options?.cancelable);
    this.#composed = Boolean(options?.composed);
  }

  /** @param {string} type */
  initEvent(type, bubbles = false, cancelable = false) {
    if (this.#dispatching) return;
    this.#type = `${type}`;
    this.#bubbles = Boolean(bubbles);
    this.#cancelable = Boolean(cancelable);
  }
  stopImmediatePropagation() {
    this.#stopped = true;
    this.#propagationStopped = true;
  }
  preventDefault() {
    if (!this.#passive) this.#prevented = true;
  }
  get target() {
    return this.#target;
  }
  get currentTarget() {
    return this.#dispatching ? this.#target : null;
  }
  get srcElement() {
    return this.#target;
  }
  get type() {
    return this.#type;
  }
  get cancelable() {
    return this.#cancelable;
  }
  get defaultPrevented() {
    return this.#cancelable && this.#prevented;
  }
  get timeStamp() {
    return this.#timeStamp;
  }
  composedPath() {
    return this.#dispatching ? [this.#target] : [];
  }
  get returnValue() {
    return !this.defaultPrevented;
  }
  set returnValue(value) {
    if (!value) this.preventDefault();
  }
  get bubbles() {
    return this.#bubbles;
  }
  get composed() {
    return this.#composed;
  }
  get eventPhase() {
    return this.#dispatching ? 2 : 0;
  }
  get cancelBubble() {
    return this.#propagationStopped;
  }
  set cancelBubble(value) {
    if (value) this.#propagationStopped = true;
  }
  stopPropagation() {
    this.#propagationStopped = true;
  }
  get isTrusted() {
    return this.#trusted;
  }

  static {
    checkReceivers(Event.prototype, "Event", (value) => #type in value);
    trusted = (event) => {
      event.#trusted = true;
      return event;
    };
    deliver = (event, target, listeners, spend) => {
      if (event.#dispatching) {
        throw coded(
          Error,
          "ERR_EVENT_RECURSION",
          `The event "${event.#type}" is already being dispatched`,
        );
      }
      event.#target = target;
      event.#dispatching = true;
      for (const listener of listeners) {
        if (listener.removed || (event.#stopped && !listener.resists)) continue;
        if (listener.once) spend(listener);
        event.#passive = listener.passive;
        invoke(listener.callback, target, event);
      }
      event.#passive = false;
      event.#dispatching = false;
    };
  }
}

/**
 * A listener that throws does not stop the others: its error becomes an uncaught one.
 * @param {any} callback
 * @param {EventTarget} target
 * @param {Event} event
 */
function invoke(callback, target, event) {
  try {
    if (typeof callback === "function") callback.call(target, event);
    else if (typeof callback.handleEvent === "function") callback.handleEvent(event);
  } catch (error) {
    process.nextTick(() => {
      throw error;
    });
  }
}

export class CustomEvent extends Event {
  #detail;

  /** @param {[type: string, options?: EventInit & { detail?: unknown }]} args */
  constructor(...args) {
    super(...args);
    this.#detail = args[1]?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

/** @type {(value: unknown) => value is EventTarget} */
export let isEventTarget;

/** @type {(target: EventTarget, type: string) => Function[]} */
export let listenersOf;

/** @type {(target: EventTarget) => number} */
export let listenerLimitOf;

/** @type {(target: EventTarget, limit: number) => void} */
export let setListenerLimit;

/**
 * @param {unknown} callback
 * @returns {boolean} whether there is one
 */
function checkListener(callback) {
  if (callback == null) return false;
  if (typeof callback === "function" || typeof callback === "object") return true;
  throw invalidArgType("listener", "EventListener", callback);
}

export class EventTarget {
  /**
   * A list is replaced, never changed, so that a dispatch in progress is not disturbed.
   * @type {Map<string, Listener[]>}
   */
  #listeners = new Map();
  #limit = EventEmitter.defaultMaxListeners;
  #hasWarned = false;

  /** @param {[type: string, callback: any, options?: any]} args */
  addEventListener(...args) {
    if (args.length < 2) throw missingArgs("type", "listener");
    const [name, callback, given] = args;
    const options = typeof given === "boolean" ? { capture: given } : (given ?? {});
    if (typeof options !== "function") validateObject(options, "options");
    const { signal } = options;
    const [once, passive] = [Boolean(options.once), Boolean(options.passive)];
    validateAbortSignal(signal, "options.signal");
    if (!checkListener(callback) || signal?.aborted) return;

    const type = `${name}`;
    const capture = Boolean(options.capture);
    if (this.#find(type, callback, capture)) return;
    const resists = Boolean(options[kResistStopPropagation]);
    const listener = { callback, capture, once, passive, resists, removed: false };
    const listeners = [...(this.#listeners.get(type) ?? []), listener];
    this.#replace(type, listeners);
    this.#warnOfLeak(type, listeners.length);
    signal?.addEventListener("abort", () => this.#remove(type, listener), ONCE_WITHOUT_FAIL);
  }

  /** @param {[type: string, callback: any, options?: any]} args */
  removeEventListener(...args) {
    if (args.length < 2) throw missingArgs("type", "listener");
    const [type, callback, options] = args;
    const listener =
      checkListener(callback) && this.#find(`${type}`, callback, options?.capture === true);
    if (listener) this.#remove(`${type}`, listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    if (!(event instanceof Event)) throw invalidArgType("event", "Event", event);
    const { type } = event;
    deliver(event, this, this.#listeners.get(type) ?? [], (listener) =>
      this.#remove(type, listener),
    );
    return !event.defaultPrevented;
  }

  /** @param {string} type @param {number} count */
  #warnOfLeak(type, count) {
    if (this.#limit === 0 || count <= this.#limit || this.#hasWarned) return;
    this.#hasWarned = true;
    const warning = new Error(
      `Possible EventTarget memory leak detected. ${count} ${type} listeners added to ${inspect(this, { depth: -1 })}. ` +
        `MaxListeners is ${this.#limit}. Use events.setMaxListeners() to increase limit`,
    );
    process.emitWarning(
      Object.assign(warning, { name: "MaxListenersExceededWarning", target: this, type, count }),
    );
  }

  /** @param {string} type @param {unknown} callback @param {boolean} capture */
  #find(type, callback, capture) {
    return this.#listeners
      .get(type)
      ?.find((each) => each.callback === callback && each.capture === capture);
  }

  /** @param {string} type @param {Listener} listener */
  #remove(type, listener) {
    listener.removed = true;
    this.#replace(type, this.#listeners.get(type)?.filter((each) => each !== listener) ?? []);
  }

  /** @param {string} type @param {Listener[]} listeners */
  #replace(type, listeners) {
    if (listeners.length > 0) this.#listeners.set(type, listeners);
    else this.#listeners.delete(type);
    /** @type {any} */ (this)[listenersChanged]?.(type, listeners.length);
  }

  static {
    checkReceivers(EventTarget.prototype, "EventTarget", (value) => #listeners in value);
    isEventTarget = (value) => typeof value === "object" && value !== null && #listeners in value;
    listenerLimitOf = (target) => target.#limit;
    setListenerLimit = (target, limit) => {
      target.#limit = limit;
      target.#hasWarned = false;
    };
    listenersOf = (target, type) =>
      target.#listeners.get(type)?.map((listener) => listener.callback) ?? [];
  }
}

/**
 * Adds the property `onTYPE`. A handler keeps its place among the listeners when it is replaced.
 * @param {Function} Class
 * @param {string} type
 */
export function defineHandler(Class, type) {
  /** @type {WeakMap<EventTarget, { handler: Function, listener: Function }>} */
  const slots = new WeakMap();
  Object.defineProperty(Class.prototype, `on${type}`, {
    enumerable: true,
    configurable: true,
    get() {
      return slots.get(this)?.handler ?? null;
    },
    set(handler) {
      const slot = slots.get(this);
      if (typeof handler !== "function") {
        slots.delete(this);
        this.removeEventListener(type, slot?.listener);
      } else if (slot) {
        slot.handler = handler;
      } else {
        const listener = (/** @type {Event} */ event) => slots.get(this)?.handler.call(this, event);
        slots.set(this, { handler, listener });
        this.addEventListener(type, listener);
      }
    },
  });
}

for (const Class of [Event, CustomEvent, EventTarget]) defineInterface(Class);
for (const [value, name] of ["NONE", "CAPTURING_PHASE", "AT_TARGET", "BUBBLING_PHASE"].entries()) {
  Object.defineProperty(Event, name, { value, enumerable: true });
}
showAs(Event, (event) => pick(event, ["type", "defaultPrevented", "cancelable", "timeStamp"]));
showAs(EventTarget, () => ({}));
