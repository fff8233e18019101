// MessageChannel and BroadcastChannel. There is one thread, so both ends are always in this step.

import { coded, missingArgs } from "../internal/errors.js";
import { cloneWithTransfer, structuredClone, transferSelf } from "./clone.js";
import { DOMException } from "./dom-exception.js";
import { defineHandler, Event, EventTarget, listenersChanged, listenersOf } from "./events.js";
import { defineInterface, internal } from "./idl.js";

const { clearInterval, setImmediate, setInterval } = globalThis;

export class MessageEvent extends Event {
  #init;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = {}) {
    super(type, init);
    const { data = null, origin = "", lastEventId = "", source = null, ports = [] } = init;
    this.#init = {
      data,
      origin: `${origin}`,
      lastEventId: `${lastEventId}`,
      source,
      ports: [...ports],
    };
  }

  get data() {
    return this.#init.data;
  }
  get origin() {
    return this.#init.origin;
  }
  get lastEventId() {
    return this.#init.lastEventId;
  }
  get source() {
    return this.#init.source;
  }
  get ports() {
    return this.#init.ports;
  }
}

/** Keeps the event loop alive, as an open port that is listened to does on Node. */
class Anchor {
  /** @type {NodeJS.Timeout | undefined} */
  timer;

  /** @param {boolean} held */
  hold(held) {
    clearInterval(this.timer);
    this.timer = held ? setInterval(() => {}, 2 ** 31 - 1) : undefined;
  }
}

/**
 * One end of a channel. It outlives a port that is transferred.
 * @typedef {{ port: MessagePort, inbox: MessageEvent[], peer?: End }} End
 */

/** @type {(a: MessagePort, b: MessagePort) => void} */
let entangle;

export class MessagePort extends EventTarget {
  /** @type {End} */
  #end = { port: this, inbox: [] };
  #anchor = new Anchor();
  #started = false;
  /** @type {WeakMap<Function, Function>} */
  #wrappers = new WeakMap();

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    if (key !== internal)
      throw coded(TypeError, "ERR_CONSTRUCT_CALL_INVALID", "Illegal constructor");
    super();
  }

  /** @param {[value: unknown, transfer?: any]} args */
  postMessage(...args) {
    if (args.length < 1) throw missingArgs("value");
    const [value, list] = args;
    const [data, ports] = cloneWithTransfer(value, [
      ...(list?.[Symbol.iterator] ? list : (list?.transfer ?? [])),
    ]);
    const { peer } = this.#end;
    if (!peer) return;
    peer.inbox.push(new MessageEvent("message", { data, ports }));
    setImmediate(() => peer.port.#drain());
  }

  start() {
    this.#started = true;
    setImmediate(() => this.#drain());
  }

  ref() {
    this.#anchor.hold(this.#end.peer !== undefined);
  }

  unref() {
    this.#anchor.hold(false);
  }

  hasRef() {
    return this.#anchor.timer !== undefined;
  }

  /** @param {Function} [listener] */
  close(listener) {
    if (typeof listener === "function") this.once("close", listener);
    const { peer } = this.#end;
    if (!peer) return;
    for (const end of [this.#end, peer]) {
      end.peer = undefined;
      setImmediate(() => {
        end.port.unref();
        end.port.dispatchEvent(new Event("close"));
      });
    }
  }

  /** @param {string} type @param {Function} listener */
  on(type, listener) {
    this.addEventListener(type, this.#wrap(listener));
    return this;
  }

  /** @param {string} type @param {Function} listener */
  once(type, listener) {
    this.addEventListener(type, this.#wrap(listener), { once: true });
    return this;
  }

  /** @param {string} type @param {Function} listener */
  off(type, listener) {
    this.removeEventListener(type, this.#wrap(listener));
    return this;
  }

  /**
   * A listener added in Node's style gets the message, not the event.
   * @param {Function} listener
   */
  #wrap(listener) {
    const wrapper =
      this.#wrappers.get(listener) ??
      ((/** @type {MessageEvent} */ event) => listener.call(this, event.data));
    this.#wrappers.set(listener, wrapper);
    return wrapper;
  }

  #drain() {
    // Messages posted by a listener wait for a later turn.
    for (let left = this.#end.inbox.length; left > 0 && this.#started; left--) {
      const event = this.#end.inbox.shift();
      if (event) this.dispatchEvent(event);
    }
  }

  /** @param {string} type */
  [listenersChanged](type) {
    if (type !== "message") return;
    this.#started = listenersOf(this, type).length > 0;
    this.#anchor.hold(this.#started && this.#end.peer !== undefined);
    if (this.#started) this.start();
  }

  [transferSelf]() {
    const heir = new MessagePort(internal);
    [heir.#end, this.#end] = [this.#end, heir.#end];
    heir.#end.port = heir;
    this.#end.port = this;
    this.unref();
    return heir;
  }

  static {
    entangle = (a, b) => {
      a.#end.peer = b.#end;
      b.#end.peer = a.#end;
    };
  }
}

export class MessageChannel {
  constructor() {
    this.port1 = new MessagePort(internal);
    this.port2 = new MessagePort(internal);
    entangle(this.port1, this.port2);
  }
}

/** @type {Set<BroadcastChannel>} */
const openChannels = new Set();

export class BroadcastChannel extends EventTarget {
  #name;
  #anchor = new Anchor();

  /** @param {[name: string]} args */
  constructor(...args) {
    if (args.length < 1) throw missingArgs("name");
    super();
    this.#name = `${args[0]}`;
    openChannels.add(this);
    this.ref();
  }

  get name() {
    return this.#name;
  }

  close() {
    openChannels.delete(this);
    this.unref();
  }

  /** @param {unknown} message */
  postMessage(message) {
    if (!openChannels.has(this)) throw new DOMException("BroadcastChannel is closed.");
    const sent = structuredClone(message);
    for (const channel of openChannels) {
      if (channel === this || channel.#name !== this.#name) continue;
      const event = new MessageEvent("message", { data: structuredClone(sent) });
      setImmediate(() => openChannels.has(channel) && channel.dispatchEvent(event));
    }
  }

  ref() {
    this.#anchor.hold(openChannels.has(this));
    return this;
  }

  unref() {
    this.#anchor.hold(false);
    return this;
  }
}

defineInterface(MessageEvent);
defineInterface(MessagePort, ["on", "once", "off"]);
defineInterface(BroadcastChannel, ["ref", "unref"]);
for (const [alias, name] of [
  ["addListener", "on"],
  ["removeListener", "off"],
]) {
  const value = Reflect.get(MessagePort.prototype, name);
  Object.defineProperty(MessagePort.prototype, alias, {
    value,
    writable: true,
    configurable: true,
  });
}
for (const Class of [MessagePort, BroadcastChannel]) {
  defineHandler(Class, "message");
  defineHandler(Class, "messageerror");
}
