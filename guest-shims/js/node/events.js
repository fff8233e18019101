// `node:events`. `process` extends it, so nothing here may need `process` while it loads.

import { invalidArgType, validateNumber, validateString } from "../internal/errors.js";
import { captureRejectionSymbol, EventEmitter, errorMonitor } from "../internal/events/emitter.js";
import { addAbortListener, on, once } from "../internal/events/waiting.js";
import { isEventTarget, listenerLimitOf, listenersOf, setListenerLimit } from "../web/events.js";

/** @param {string} name @param {unknown} value */
const notASource = (name, value) => invalidArgType(name, ["EventEmitter", "EventTarget"], value);

/** @param {any} source @param {string} name */
function getEventListeners(source, name) {
  if (typeof source.listeners === "function") return source.listeners(name);
  if (isEventTarget(source)) return listenersOf(source, name);
  throw notASource("emitter", source);
}

/** @param {any} source */
function getMaxListeners(source) {
  if (typeof source?.getMaxListeners === "function")
    return source._maxListeners ?? EventEmitter.defaultMaxListeners;
  if (isEventTarget(source)) return listenerLimitOf(source);
  throw notASource("emitter", source);
}

/** @param {number} [limit] @param {any[]} sources */
function setMaxListeners(limit = EventEmitter.defaultMaxListeners, ...sources) {
  validateNumber(limit, "setMaxListeners", 0);
  if (sources.length === 0) EventEmitter.defaultMaxListeners = limit;
  for (const source of sources) {
    if (isEventTarget(source)) setListenerLimit(source, limit);
    else if (typeof source.setMaxListeners === "function") source.setMaxListeners(limit);
    else throw notASource("eventTargets", source);
  }
}

/** @param {any} source @param {string} name */
function listenerCount(source, name) {
  if (typeof source.listenerCount === "function") return source.listenerCount(name);
  if (isEventTarget(source)) return listenersOf(source, name).length;
  throw notASource("emitter", source);
}

class EventEmitterAsyncResource extends EventEmitter {
  #resource;

  /** @param {any} [options] */
  constructor(options) {
    const settings = typeof options === "string" ? { name: options } : options;
    if (new.target === EventEmitterAsyncResource) validateString(settings?.name, "options.name");
    super(settings);
    const { AsyncResource } = process.getBuiltinModule("async_hooks");
    this.#resource = Object.assign(new AsyncResource(settings?.name || new.target.name, settings), {
      eventEmitter: this,
    });
  }

  /** @param {string | symbol} name @param {unknown[]} args */
  emit(name, ...args) {
    return this.#resource.runInAsyncScope(super.emit, this, name, ...args);
  }

  emitDestroy() {
    this.#resource.emitDestroy();
  }

  get asyncId() {
    return this.#resource.asyncId();
  }

  get triggerAsyncId() {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource() {
    return this.#resource;
  }
}

Object.assign(EventEmitter, {
  EventEmitter,
  EventEmitterAsyncResource,
  addAbortListener,
  captureRejectionSymbol,
  errorMonitor,
  getEventListeners,
  getMaxListeners,
  listenerCount,
  on,
  once,
  setMaxListeners,
  usingDomains: false,
});

export { EventEmitter, addAbortListener, on, once };
export default EventEmitter;
