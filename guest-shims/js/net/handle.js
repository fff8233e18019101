// A connection or a request that lives on the host, and the calls that are pending on it.

import { setRef, start } from "../core/host.js";

/** The host's bound on how many bytes one call carries. */
export const MAX_PIECE = 256 << 10;

/** Once its `id` is cleared, what was pending on it never settles. */
export class Handle {
  /** @type {number | undefined} */
  id;
  #refed = true;
  /** @type {Set<Promise<unknown>>} */
  #pending = new Set();

  /** @param {boolean} refed whether waiting on it keeps the event loop alive */
  setRef(refed) {
    this.#refed = refed;
    for (const promise of this.#pending) setRef(promise, refed);
  }

  /**
   * Starts a host call whose first argument is the handle.
   * @param {string} name
   * @param {unknown[]} args
   * @returns {Promise<any>}
   */
  start(name, ...args) {
    return new Promise((resolve, reject) => {
      const { id } = this;
      if (id === undefined) return;
      const promise = /** @type {Function} */ (start)(name, id, ...args);
      if (!this.#refed) setRef(promise, false);
      this.#pending.add(promise);
      const settle =
        (/** @type {(value: unknown) => void} */ finish) => (/** @type {unknown} */ value) => {
          this.#pending.delete(promise);
          if (this.id === id) finish(value);
        };
      promise.then(settle(resolve), settle(reject));
    });
  }
}
