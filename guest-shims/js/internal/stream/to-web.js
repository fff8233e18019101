// Web streams over Node streams: `Readable.toWeb` and its kin.

import { ReadableStream, WritableStream } from "../../web/streams.js";
import { AbortError, invalidArgType, validateObject, validateOneOf } from "../errors.js";

/** @typedef {typeof import("node:stream").finished} Finished */

/** @param {any} error */
const asAbort = (error) =>
  error.code === "ERR_STREAM_PREMATURE_CLOSE" ? new AbortError(undefined, { cause: error }) : error;

/** @param {any} source @param {Finished} finished @param {{ strategy?: object, type?: "bytes" }} options */
export function readableToWeb(source, finished, options) {
  if (typeof source?._readableState !== "object")
    throw invalidArgType("streamReadable", "stream.Readable", source);
  validateObject(options, "options");
  const { type, strategy } = options;
  validateOneOf(type, "options.type", ["bytes", undefined]);
  const inBytes = !source.readableObjectMode;
  let open = true;
  return new ReadableStream(
    {
      type: /** @type {undefined} */ (type),
      start(controller) {
        source.pause();
        finished(source, { writable: false }, (error) => {
          if (open && error) controller.error(asAbort(error));
          else if (open) {
            controller.close();
            Reflect.get(controller, "byobRequest")?.respond(0);
          }
          open = false;
        });
        source.on("data", (/** @type {unknown} */ chunk) => {
          if (!open) return;
          controller.enqueue(
            inBytes && chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk,
          );
          if (Number(controller.desiredSize) <= 0) source.pause();
        });
      },
      pull: () => void source.resume(),
      cancel(reason) {
        open = false;
        source.destroy(reason ?? new AbortError());
      },
    },
    strategy ?? { highWaterMark: source.readableHighWaterMark },
  );
}

/** @param {any} target @param {Finished} finished */
export function writableToWeb(target, finished) {
  if (typeof target?.write !== "function" || typeof target.on !== "function") {
    throw invalidArgType("streamWritable", "stream.Writable", target);
  }
  /** @type {PromiseWithResolvers<void> | undefined} The drain or the end that the web side is waiting for. */
  let waiting;
  let closing = false;
  const wait = () => {
    waiting = Promise.withResolvers();
    return waiting.promise;
  };
  return new WritableStream(
    {
      start(controller) {
        target.on("drain", () => waiting?.resolve());
        finished(target, { readable: false }, (error) => {
          if (!error && closing) return waiting?.resolve();
          const reason = error ? asAbort(error) : new AbortError();
          waiting?.reject(reason);
          controller.error(reason);
        });
      },
      write: (chunk) => (target.write(chunk) ? undefined : wait()),
      close() {
        if (target.writableEnded) return undefined;
        closing = true;
        target.end();
        return wait();
      },
      abort: (reason) => void target.destroy(reason ?? new AbortError()),
    },
    { highWaterMark: target.writableHighWaterMark },
  );
}
