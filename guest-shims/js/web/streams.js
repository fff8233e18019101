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

const { ReadableStream, ReadableStreamDefaultController, TransformStream, WritableStream } = polyfill;
const isLocked = (/** @type {{ locked: boolean }} */ stream) => stream.locked;

refuse(ReadableStream, ["getReader", "tee", "values"], "ReadableStream is locked", isLocked);
refuse(ReadableStream, ["pipeThrough"], "The ReadableStream is locked", isLocked);
refuse(WritableStream, ["getWriter"], "WritableStream is locked", isLocked);
refuse(
  ReadableStreamDefaultController,
  ["enqueue", "close"],
  "Controller is already closed",
  (controller) => controller._closeRequested || stateOf(controller._controlledReadableStream) !== "readable",
);
Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, { value: ReadableStream.prototype.values });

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
