// Web streams. This is the one file that knows the polyfill's private fields.

// The polyfill looks for these globals as it loads.
import "../globals/event-target.js";
import * as polyfill from "web-streams-polyfill";
import { coded } from "../internal/errors.js";
import { pick, showAs } from "./idl.js";

export * from "web-streams-polyfill";

/**
 * Whether a stream has been read from or cancelled.
 * @param {any} stream
 * @returns {boolean}
 */
export const isDisturbed = (stream) => stream._disturbed;

/**
 * @param {any} stream a readable or a writable one
 * @returns {"readable" | "writable" | "erroring" | "errored" | "closed"}
 */
export const stateOf = (stream) => stream._state;

/**
 * Gives a common misuse the error that Node gives it, since scripts look at its code and text.
 * @param {{ prototype: any }} Class
 * @param {string[]} methods
 * @param {string} problem
 * @param {(self: any) => boolean} applies
 */
function refuse({ prototype }, methods, problem, applies) {
  for (const name of methods) {
    const method = prototype[name];
    prototype[name] = {
      /** @param {unknown[]} args */
      [name](...args) {
        if (applies(this)) throw coded(TypeError, "ERR_INVALID_STATE", `Invalid state: ${problem}`);
        return method.apply(this, args);
      },
    }[name];
  }
}

const { ReadableStream, ReadableStreamDefaultController, TransformStream, WritableStream } =
  polyfill;
const isLocked = (/** @type {{ locked: boolean }} */ stream) => stream.locked;

refuse(ReadableStream, ["getReader", "tee", "values"], "ReadableStream is locked", isLocked);
refuse(ReadableStream, ["pipeThrough"], "The ReadableStream is locked", isLocked);
refuse(WritableStream, ["getWriter"], "WritableStream is locked", isLocked);
refuse(
  ReadableStreamDefaultController,
  ["enqueue", "close"],
  "Controller is already closed",
  (controller) =>
    controller._closeRequested || stateOf(controller._controlledReadableStream) !== "readable",
);

const { from } = ReadableStream;
ReadableStream.from = (/** @type {any} */ source) => {
  if (source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator]) return from(source);
  throw coded(TypeError, "ERR_ARG_NOT_ITERABLE", `${source} must be iterable`);
};
Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, {
  value: ReadableStream.prototype.values,
});

/**
 * What `node:stream` looks for on a web stream.
 * @param {{ prototype: object }} Class
 * @param {string} open the state of a stream that is in working order
 * @param {(stream: any) => { error(reason: unknown): void }} controllerOf
 */
function defineNodeHooks({ prototype }, open, controllerOf) {
  /** @type {Record<string, (stream: any) => unknown>} */
  const hooks = {
    "nodejs.stream.disturbed": isDisturbed,
    "nodejs.stream.errored": (stream) => stateOf(stream) === "errored",
    [`nodejs.stream.${open}`]: (stream) => stateOf(stream) === open,
    "nodejs.webstream.isClosedPromise": (stream) => ({ promise: closingOf(stream) }),
    "nodejs.webstream.controllerErrorFunction": (stream) => (/** @type {unknown} */ reason) =>
      controllerOf(stream).error(reason),
  };
  for (const [name, hook] of Object.entries(hooks)) {
    Object.defineProperty(prototype, Symbol.for(name), {
      get() {
        return "_state" in this ? hook(this) : undefined;
      },
    });
  }
}

/** @type {WeakMap<object, Promise<void>>} */
const closings = new WeakMap();

/**
 * Settles when a stream closes or fails. The polyfill tells only the holder of its lock, so this
 * watches its state.
 * @param {any} stream
 */
function closingOf(stream) {
  const known = closings.get(stream);
  if (known) return known;
  /** @type {Promise<void>} */
  const closing = new Promise((resolve, reject) => {
    let state = "";
    const set = (/** @type {string} */ next) => {
      state = next;
      if (state === "closed") resolve();
      // The error is stored just after the state.
      else if (state === "errored") queueMicrotask(() => reject(stream._storedError));
    };
    set(stateOf(stream));
    Object.defineProperty(stream, "_state", { get: () => state, set });
  });
  closing.catch(() => {});
  closings.set(stream, closing);
  return closing;
}

defineNodeHooks(ReadableStream, "readable", (stream) => stream._readableStreamController);
defineNodeHooks(WritableStream, "writable", (stream) => stream._writableStreamController);

showAs(ReadableStream, (stream) => ({
  locked: stream.locked,
  state: stateOf(stream),
  supportsBYOB: stream._readableStreamController instanceof polyfill.ReadableByteStreamController,
}));
showAs(WritableStream, (stream) => ({ locked: stream.locked, state: stateOf(stream) }));
showAs(TransformStream, (stream) => ({
  ...pick(stream, ["readable", "writable"]),
  backpressure: stream._backpressure,
}));

/**
 * A byte stream that yields a copy of these bytes.
 * @param {Uint8Array} bytes
 */
export function streamOf(bytes) {
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      if (bytes.length > 0) controller.enqueue(bytes.slice());
      controller.close();
      controller.byobRequest?.respond(0);
    },
  });
}
