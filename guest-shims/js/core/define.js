// Adding to the global object.

/**
 * Defines globals as Node defines its own: writable, configurable and, unless asked, not
 * enumerable.
 * @param {Record<string, unknown>} values
 * @param {{ enumerable?: boolean }} [options]
 */
export function defineGlobals(values, { enumerable = false } = {}) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, {
      value,
      enumerable,
      writable: true,
      configurable: true,
    });
  }
}
