// `node:diagnostics_channel`, for the channels that scripts and packages make. Node's own channels
// are not fed.

import { unsupported } from "../core/unsupported.js";
import { invalidArgType, validateFunction } from "../internal/errors.js";

const NODES_OWN =
  /^(?:(?:undici|tracing:module|tracing:net):|(?:http|http2|net|udp|console)\.|(?:child_process|worker_threads)$)/;
const PHASES = /** @type {const} */ (["start", "end", "asyncStart", "asyncEnd", "error"]);

/** @typedef {(message: any, name: string | symbol) => void} Subscriber */
/** @typedef {import("node:async_hooks").AsyncLocalStorage<unknown>} Store */

/** @type {Map<string | symbol, Channel>} */
const channels = new Map();

/** @param {unknown} error */
function throwLater(error) {
  process.nextTick(() => {
    throw error;
  });
}

class Channel {
  /** @type {Subscriber[]} */
  #subscribers = [];
  /** @type {Map<Store, ((message: any) => unknown) | undefined>} */
  #stores = new Map();

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  /** @param {Subscriber} subscriber */
  subscribe(subscriber) {
    validateFunction(subscriber, "subscription");
    if (NODES_OWN.test(String(this.name)))
      throw unsupported(`the diagnostics channel ${String(this.name)}`);
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Subscriber} subscriber */
  unsubscribe(subscriber) {
    const at = this.#subscribers.indexOf(subscriber);
    if (at >= 0) this.#subscribers = this.#subscribers.toSpliced(at, 1);
    return at >= 0;
  }

  /** @param {Store} store @param {(message: any) => unknown} [transform] */
  bindStore(store, transform) {
    this.#stores.set(store, transform);
  }

  /** @param {Store} store */
  unbindStore(store) {
    return this.#stores.delete(store);
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  /** @param {unknown} message @param {Function} work @param {unknown} [thisArg] @param {unknown[]} args */
  runStores(message, work, thisArg, ...args) {
    let run = () => {
      this.publish(message);
      return work.apply(thisArg, args);
    };
    for (const [store, transform] of this.#stores) {
      const inner = run;
      try {
        const context = transform ? transform(message) : message;
        run = () => store.run(context, inner);
      } catch (error) {
        throwLater(error);
      }
    }
    return run();
  }
}

/** @param {string | symbol} name */
function channel(name) {
  if (typeof name !== "string" && typeof name !== "symbol")
    throw invalidArgType("channel", ["string", "symbol"], name);
  return channels.get(name) ?? new Channel(name);
}

/** @typedef {Record<string, unknown>} Trace */

class TracingChannel {
  /** @type {Record<string, Channel>} */
  #on = {};

  /** @param {any} source a name, or a channel for each phase */
  constructor(source) {
    if (typeof source !== "string" && typeof source !== "object") {
      throw invalidArgType("nameOrChannels", ["string", "object", "TracingChannel"], source);
    }
    for (const phase of PHASES) {
      const value =
        typeof source === "string" ? channel(`tracing:${source}:${phase}`) : source[phase];
      if (!(value instanceof Channel))
        throw invalidArgType(`nameOrChannels.${phase}`, "Channel", value);
      this.#on[phase] = value;
      Object.defineProperty(this, phase, { value });
    }
  }

  get hasSubscribers() {
    return PHASES.some((phase) => this.#on[phase].hasSubscribers);
  }

  /** @param {Record<string, Subscriber>} subscribers */
  subscribe(subscribers) {
    for (const phase of PHASES)
      if (subscribers[phase]) this.#on[phase].subscribe(subscribers[phase]);
  }

  /** @param {Record<string, Subscriber>} subscribers */
  unsubscribe(subscribers) {
    return (
      PHASES.filter(
        (phase) => subscribers[phase] && !this.#on[phase].unsubscribe(subscribers[phase]),
      ).length === 0
    );
  }

  /** @param {Trace} trace @param {unknown} error */
  #fail(trace, error) {
    trace.error = error;
    this.#on.error.publish(trace);
  }

  /** @param {Trace} trace @param {() => unknown} work */
  #around(trace, work) {
    return this.#on.start.runStores(trace, () => {
      try {
        return work();
      } catch (error) {
        this.#fail(trace, error);
        throw error;
      } finally {
        this.#on.end.publish(trace);
      }
    });
  }

  /** @param {Function} work @param {Trace} [trace] @param {unknown} [thisArg] @param {unknown[]} args */
  traceSync(work, trace = {}, thisArg = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(thisArg, args);
    return this.#around(trace, () => {
      trace.result = work.apply(thisArg, args);
      return trace.result;
    });
  }

  /** @param {Function} work @param {Trace} [trace] @param {unknown} [thisArg] @param {unknown[]} args */
  tracePromise(work, trace = {}, thisArg = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(thisArg, args);
    const settled = () => {
      this.#on.asyncStart.publish(trace);
      this.#on.asyncEnd.publish(trace);
    };
    return this.#around(trace, () =>
      Promise.resolve(work.apply(thisArg, args)).then(
        (result) => {
          trace.result = result;
          settled();
          return result;
        },
        (error) => {
          this.#fail(trace, error);
          settled();
          throw error;
        },
      ),
    );
  }

  /** @param {Function} work @param {number} [position] @param {Trace} [trace] @param {unknown} [thisArg] @param {any[]} args */
  traceCallback(work, position = -1, trace = {}, thisArg = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(thisArg, args);
    const callback = args.at(position);
    validateFunction(callback, "callback");
    const tracing = this;
    /** @this {unknown} @param {unknown[]} results */
    function traced(...results) {
      if (results[0]) tracing.#fail(trace, results[0]);
      else trace.result = results[1];
      return tracing.#on.asyncStart.runStores(trace, () => {
        try {
          return callback.apply(this, results);
        } finally {
          tracing.#on.asyncEnd.publish(trace);
        }
      });
    }
    return this.#around(trace, () => work.apply(thisArg, args.with(position, traced)));
  }
}

export default {
  channel,
  hasSubscribers: (/** @type {string | symbol} */ name) =>
    channels.get(name)?.hasSubscribers ?? false,
  subscribe: (/** @type {string | symbol} */ name, /** @type {Subscriber} */ subscriber) =>
    channel(name).subscribe(subscriber),
  tracingChannel: (/** @type {unknown} */ source) => new TracingChannel(source),
  unsubscribe: (/** @type {string | symbol} */ name, /** @type {Subscriber} */ subscriber) =>
    channel(name).unsubscribe(subscriber),
  Channel,
};
