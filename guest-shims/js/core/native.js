// What the C glue lends the shims. It is taken off the global object before any script runs.

/**
 * @typedef {object} Native
 * @property {(name: string, ...args: unknown[]) => any} call
 * @property {(id: number, name: string, args: unknown[]) => void} start
 * @property {(timeout: number) => [number, boolean, any] | null} wait
 * @property {(toError: (fault: any) => Error) => void} onFault
 * @property {(fd: 1 | 2, data: string | Uint8Array) => void} write Writes to the step's log.
 * @property {() => number} now Milliseconds since the step began, with a fraction.
 * @property {(text: string) => Uint8Array<ArrayBuffer>} encodeUtf8 Lone surrogates become U+FFFD.
 * @property {(bytes: Uint8Array) => string} decodeUtf8 Bad bytes become U+FFFD as in Node; a BOM is kept.
 * @property {(text: string) => number} utf8Length
 * @property {(text: string) => Uint8Array<ArrayBuffer>} encodeLatin1 The low byte of each code unit.
 * @property {(bytes: Uint8Array) => string} decodeLatin1
 * @property {(text: string) => Uint8Array<ArrayBuffer>} encodeUtf16 Little-endian; lone surrogates are kept.
 * @property {(bytes: Uint8Array) => string} decodeUtf16
 * @property {(a: Uint8Array, b: Uint8Array) => number} compareBytes -1, 0 or 1.
 * @property {(bytes: Uint8Array, needle: Uint8Array, from: number) => number} findBytes An index, or -1.
 * @property {(value: unknown) => string} classOf The engine's class, which cannot be forged: "Object", "Map", "Proxy",
 *   "Error", "Map Iterator", "AsyncFunction", "Module" and so on; "" for a primitive.
 * @property {(promise: Promise<unknown>) => [0 | 1 | 2, unknown]} promiseState Pending, fulfilled or rejected; result.
 * @property {(value: unknown) => [object, object] | undefined} proxyParts Target and handler.
 * @property {(iterator: object) => [unknown[], boolean]} previewEntries What a Map or Set iterator has left, flat, and
 *   whether that is pairs.
 * @property {() => unknown} getContext The value that promise reactions, ticks and timers carry along.
 * @property {(context: unknown) => void} setContext
 */

/** @type {Native} */
export const native = Reflect.get(globalThis, "native");
Reflect.deleteProperty(globalThis, "native");
