// Hashes and ciphers are streams, but few are used as such, so the stream is set up when it is
// first touched.

import stream from "../node/stream.js";

const { Transform } = /** @type {any} */ (stream);

/** @this {any} @param {object} [options] */
function Lazy(options) {
  this._options = options;
}
Object.setPrototypeOf(Lazy.prototype, Transform.prototype);
Object.setPrototypeOf(Lazy, Transform);

for (const name of ["_readableState", "_writableState"]) {
  Object.defineProperty(Lazy.prototype, name, {
    configurable: true,
    enumerable: true,
    get() {
      Transform.call(this, this._options);
      this._writableState.decodeStrings = false;
      return this[name];
    },
    set(value) {
      Object.defineProperty(this, name, {
        value,
        enumerable: true,
        configurable: true,
        writable: true,
      });
    },
  });
}

export const LazyTransform = /** @type {typeof import("node:stream").Transform} */ (
  /** @type {unknown} */ (Lazy)
);
