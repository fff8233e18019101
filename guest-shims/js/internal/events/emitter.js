// `EventEmitter`. It is a plain function with Node's fields, since packages call it on their own
// objects and read them.

import { coded, validateBoolean, validateFunction, validateNumber } from "../errors.js";
import { inspect } from "../inspect/inspect.js";

/** @typedef {((...args: any[]) => any) & { listener?: Function }} Listener */
/** @typedef {string | symbol} Name */

export const captureRejectionSymbol = Symbol.for("nodejs.rejection");
export const errorMonitor = Symbol("events.errorMonitor");
const kCapture = Symbol("kCapture");
const kShapeMode = Symbol("shapeMode");
let defaultMaxListeners = 10;

/** @this {any} @param {{ captureRejections?: boolean }} [options] */
function construct(options) {
  const inherited =
    this._events === undefined || this._events === Object.getPrototypeOf(this)._events;
  if (inherited) {
    this._events = Object.create(null);
    this._eventsCount = 0;
  }
  this[kShapeMode] = !inherited;
  this._maxListeners ||= undefined;
  if (options?.captureRejections)
    validateBoolean(options.captureRejections, "options.captureRejections");
  this[kCapture] = options?.captureRejections || EventEmitter.prototype[kCapture];
}

/** @type {typeof import("node:events") & Record<string, any> & { prototype: any }} */
export const EventEmitter = /** @type {any} */ (
  /** @this {any} @param {object} [options] */
  function EventEmitter(options) {
    Reflect.get(EventEmitter, "init").call(this, options);
  }
);
EventEmitter.init = construct;

/** @param {any} emitter @param {Name} name @returns {Listener[]} not a copy */
function listenersOf(emitter, name) {
  const entry = emitter._events?.[name];
  return typeof entry === "function" ? [entry] : (entry ?? []);
}

/** @param {any} emitter @param {Name} name @param {Listener[] & { warned?: boolean }} listeners */
function warnOfLeak(emitter, name, listeners) {
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit === 0 || listeners.length <= limit || listeners.warned) return;
  listeners.warned = true;
  const warning = new Error(
    `Possible EventEmitter memory leak detected. ${listeners.length} ${String(name)} listeners added to ` +
      `${inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
  );
  const details = {
    name: "MaxListenersExceededWarning",
    emitter,
    type: name,
    count: listeners.length,
  };
  process.emitWarning(Object.assign(warning, details));
}

/** @param {any} emitter @param {Name} name @param {Listener} listener @param {boolean} first */
function add(emitter, name, listener, first) {
  validateFunction(listener, "listener");
  if (emitter._events === undefined) {
    emitter._events = Object.create(null);
    emitter._eventsCount = 0;
  }
  if (emitter._events.newListener !== undefined)
    emitter.emit("newListener", name, listener.listener ?? listener);
  const events = emitter._events;
  if (events[name] === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  events[name] = listenersOf(emitter, name);
  if (first) events[name].unshift(listener);
  else events[name].push(listener);
  warnOfLeak(emitter, name, events[name]);
  return emitter;
}

/** @this {{ emitter: any, name: Name, listener: Listener, wrapper?: Listener, fired: boolean }} @param {unknown[]} args */
function onceWrapper(...args) {
  if (this.fired) return undefined;
  this.emitter.removeListener(this.name, this.wrapper);
  this.fired = true;
  return this.listener.apply(this.emitter, args);
}

/** @param {any} emitter @param {Name} name @param {Listener} listener */
function onlyOnce(emitter, name, listener) {
  validateFunction(listener, "listener");
  /** @type {ThisParameterType<typeof onceWrapper>} */
  const state = { emitter, name, listener, wrapper: undefined, fired: false };
  state.wrapper = onceWrapper.bind(state);
  state.wrapper.listener = listener;
  return state.wrapper;
}

/** @param {any} emitter @param {any} result @param {Name} name @param {unknown[]} args */
function captureRejection(emitter, result, name, args) {
  /** @param {unknown} error */
  const report = (error) => {
    if (typeof emitter[captureRejectionSymbol] === "function")
      return emitter[captureRejectionSymbol](error, name, ...args);
    // A rejection in the error listener itself must not come back here.
    emitter[kCapture] = false;
    try {
      emitter.emit("error", error);
    } finally {
      emitter[kCapture] = true;
    }
  };
  try {
    const then = result?.then;
    if (typeof then === "function")
      then.call(result, undefined, (/** @type {unknown} */ error) =>
        process.nextTick(report, error),
      );
  } catch (error) {
    emitter.emit("error", error);
  }
}

/** @param {unknown} value */
function describe(value) {
  try {
    return inspect(value);
  } catch {
    return String(value);
  }
}

/** @param {any} emitter @param {Name} name */
function forget(emitter, name) {
  emitter._eventsCount--;
  if (emitter[kShapeMode]) emitter._events[name] = undefined;
  else delete emitter._events[name];
}

/** @type {Record<string, any> & ThisType<any>} */
const methods = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,

  /** @param {number} limit */
  setMaxListeners(limit) {
    validateNumber(limit, "setMaxListeners", 0);
    this._maxListeners = limit;
    return this;
  },

  getMaxListeners() {
    return this._maxListeners ?? defaultMaxListeners;
  },

  /** @param {Name} name @param {unknown[]} args */
  emit(name, ...args) {
    if (name === "error" && this._events?.[errorMonitor] !== undefined)
      this.emit(errorMonitor, ...args);
    const entry = this._events?.[name];
    if (entry === undefined) {
      if (name !== "error") return false;
      const [context] = args;
      if (context instanceof Error) throw context;
      throw coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${describe(context)})`, {
        context,
      });
    }
    if (typeof entry === "function") {
      const result = entry.apply(this, args);
      if (result !== undefined && this[kCapture]) captureRejection(this, result, name, args);
      return true;
    }
    const listeners = entry.slice();
    for (let i = 0; i < listeners.length; i++) {
      const result = listeners[i].apply(this, args);
      if (result !== undefined && this[kCapture]) captureRejection(this, result, name, args);
    }
    return true;
  },

  /** @param {Name} name @param {Listener} listener */
  addListener(name, listener) {
    return add(this, name, listener, false);
  },

  /** @param {Name} name @param {Listener} listener */
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },

  /** @param {Name} name @param {Listener} listener */
  once(name, listener) {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  prependOnceListener(name, listener) {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  removeListener(name, listener) {
    validateFunction(listener, "listener");
    const listeners = listenersOf(this, name);
    const at = listeners.findLastIndex((each) => each === listener || each.listener === listener);
    if (at < 0) return this;
    const removed = listeners.length === 1 ? (listeners[0].listener ?? listener) : listener;
    listeners.splice(at, 1);
    if (listeners.length === 0) forget(this, name);
    else if (listeners.length === 1) this._events[name] = listeners[0];
    if (this._events.removeListener !== undefined) this.emit("removeListener", name, removed);
    return this;
  },

  /** @param {Name[]} only */
  removeAllListeners(...only) {
    if (this._events === undefined) return this;
    const others = Reflect.ownKeys(this._events).filter((name) => name !== "removeListener");
    for (const name of only.length > 0 ? [only[0]] : [...others, "removeListener"]) {
      if (this._events.removeListener !== undefined) {
        for (const listener of listenersOf(this, name).toReversed())
          this.removeListener(name, listener);
      } else if (this._events[name] !== undefined) forget(this, name);
    }
    if (only.length === 0)
      Object.assign(this, { _events: Object.create(null), _eventsCount: 0, [kShapeMode]: false });
    return this;
  },

  /** @param {Name} name */
  listeners(name) {
    return listenersOf(this, name).map((each) => each.listener ?? each);
  },

  /** @param {Name} name */
  rawListeners(name) {
    return listenersOf(this, name).slice();
  },

  /** @param {Name} name @param {Listener} [listener] */
  listenerCount(name, listener) {
    const listeners = listenersOf(this, name);
    if (listener === undefined || listener === null) return listeners.length;
    return listeners.filter((each) => each === listener || each.listener === listener).length;
  },

  eventNames() {
    return this._eventsCount > 0 ? Reflect.ownKeys(this._events) : [];
  },
};

Object.assign(EventEmitter.prototype, methods, {
  on: methods.addListener,
  off: methods.removeListener,
});
Object.defineProperty(EventEmitter.prototype, kCapture, { value: false, writable: true });

Object.defineProperties(EventEmitter, {
  captureRejections: {
    enumerable: true,
    get: () => EventEmitter.prototype[kCapture],
    set(value) {
      validateBoolean(value, "EventEmitter.captureRejections");
      EventEmitter.prototype[kCapture] = value;
    },
  },
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(limit) {
      validateNumber(limit, "defaultMaxListeners", 0);
      defaultMaxListeners = limit;
    },
  },
});
