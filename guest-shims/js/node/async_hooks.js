// The engine carries one value across promise reactions, ticks and timers: here, a map from storage
// to store that is replaced, and changed only by `disable`.

import { native } from "../core/native.js";
import { unsupported } from "../core/unsupported.js";
import { validateFunction, validateObject, validateString } from "../internal/errors.js";

const stores = () =>
  /** @type {Map<AsyncLocalStorage, unknown> | undefined} */ (native.getContext());

/**
 * @param {unknown} context
 * @param {Function} callback
 * @param {unknown} self
 * @param {unknown[]} args
 */
function runIn(context, callback, self, args) {
  const before = native.getContext();
  native.setContext(context);
  try {
    return Reflect.apply(callback, self, args);
  } finally {
    native.setContext(before);
  }
}

let lastAsyncId = 1;

class AsyncResource {
  #context = native.getContext();
  #id = ++lastAsyncId;

  /** @param {string} type */
  constructor(type) {
    validateString(type, "type");
  }

  /**
   * @param {Function} callback
   * @param {unknown} [self]
   * @param {unknown[]} args
   */
  runInAsyncScope(callback, self, ...args) {
    return runIn(this.#context, callback, self, args);
  }

  /**
   * @param {Function} callback
   * @param {unknown} [self]
   */
  bind(callback, self) {
    validateFunction(callback, "fn");
    const resource = this;
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    const bound = function (...args) {
      return resource.runInAsyncScope(callback, self === undefined ? this : self, ...args);
    };
    return Object.defineProperty(bound, "length", { value: callback.length });
  }

  /**
   * @param {Function} callback
   * @param {string} [type]
   * @param {unknown} [self]
   */
  static bind(callback, type, self) {
    return new AsyncResource(type ?? "bound-anonymous-fn").bind(callback, self);
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    throw unsupported("AsyncResource.triggerAsyncId");
  }

  /** There is nobody to tell: `createHook` is not supported. */
  emitDestroy() {
    return this;
  }
}

class AsyncLocalStorage {
  #defaultValue;
  #name;

  /** @param {{ defaultValue?: unknown, name?: string }} [options] */
  constructor(options = {}) {
    validateObject(options, "options");
    this.#defaultValue = options.defaultValue;
    this.#name = options.name === undefined ? "" : `${options.name}`;
  }

  get name() {
    return this.#name;
  }

  /** @param {Function} callback */
  static bind(callback) {
    return AsyncResource.bind(callback);
  }

  static snapshot() {
    const context = native.getContext();
    /** @type {(callback: Function, ...args: unknown[]) => unknown} */
    const run = (callback, ...args) => runIn(context, callback, undefined, args);
    return run;
  }

  getStore() {
    const current = stores();
    return current?.has(this) ? current.get(this) : this.#defaultValue;
  }

  /** @param {unknown} store */
  enterWith(store) {
    native.setContext(new Map(stores()).set(this, store));
  }

  /**
   * @param {unknown} store
   * @param {Function} callback
   * @param {unknown[]} args
   */
  run(store, callback, ...args) {
    const before = this.getStore();
    if (Object.is(before, store)) return Reflect.apply(callback, null, args);
    this.enterWith(store);
    try {
      return Reflect.apply(callback, null, args);
    } finally {
      native.setContext(new Map(stores()).set(this, before));
    }
  }

  /**
   * @param {Function} callback
   * @param {unknown[]} args
   */
  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  disable() {
    stores()?.delete(this);
  }
}

export default { AsyncLocalStorage, AsyncResource };
