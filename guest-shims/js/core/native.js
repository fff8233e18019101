// What the C glue lends the shims. It is taken off the global object before any script runs.

/**
 * @typedef {object} Native
 * @property {(name: string, ...args: unknown[]) => any} call
 * @property {(id: number, name: string, ...args: unknown[]) => void} start
 * @property {(timeout: number) => [number, boolean, any] | null} wait
 * @property {(toError: (fault: any) => Error) => void} onFault
 * @property {(fd: 1 | 2, data: string | Uint8Array) => void} write Writes to the step's log.
 * @property {() => void} stopClock Until the next task, `Date.now` gives a stand-in (c/clock.c).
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
 * @property {(object: object) => (string | symbol)[]} namedKeys Own keys, without array indices.
 * @property {() => [string, ...number[]]} latestMatch The subject, then the bounds that c/match.c keeps.
 * @property {(value: unknown, maxLength: number) => string | undefined} plainJson The JSON of an object or array that
 *   holds only literal data, and nothing that JSON would drop or change. It runs none of the script's code.
 * @property {(json: string) => any} readJson As `readJson` in shared/json.js.
 * @property {() => unknown} getContext The value that promise reactions, ticks and timers carry along.
 * @property {(context: unknown) => void} setContext
 * @property {(job: () => void) => void} queueJob Queues a microtask.
 * @property {() => void} runJobs Runs microtasks until none is left or one throws.
 * @property {(listener: (promise: Promise<unknown>, reason: unknown, handled: boolean) => void) => void} onRejection
 * @property {(main: (task: number, argument: number) => number) => void} onRun
 * @property {() => boolean} usedClockOrRandom Whether this task has read the clock or `Math.random`.
 * @property {() => [number, number]} memoryUsage Bytes in use, and the size of the instance's memory.
 * @property {(source: string, name: string, isModule: boolean) => Uint8Array} compile Gives bytecode.
 * @property {(source: string, name: string, isModule: boolean) => any} fromSource A module's record, or a script's value.
 * @property {(bytecode: Uint8Array) => any} fromBytecode The same.
 * @property {(name: string, exports: string[], evaluate: () => unknown[]) => number} syntheticModule
 * @property {(record: number) => any[]} moduleRequests Each import's specifier and attributes, flat.
 * @property {(record: number, index: number, imported: number) => void} answerRequest
 * @property {(record: number) => void} linkModule Every request beneath it must have been answered.
 * @property {(record: number) => Promise<void> | null} evaluateModule Null while it is being evaluated.
 * @property {(record: number) => boolean} moduleAwaits Whether it has a top-level await.
 * @property {(record: number) => Record<string, unknown>} moduleNamespace
 * @property {(makeMeta: (url: string) => object) => void} onMeta
 * @property {(listener: ImportListener) => void} onImport
 * @property {RunScript} runScript
 * @property {() => [any, RunScript, (global: object) => void]} newRealm Its global object, and how to replace that.
 * @property {(work: () => unknown, milliseconds: number, late: symbol) => unknown} withinTime
 * @property {any} wasm See wasm/interpreter.js.
 */

/**
 * Runs a script in one realm, or only checks its syntax.
 * @typedef {(source: string, name: string, firstLine: number, runs: boolean) => any} RunScript
 */

/**
 * @callback ImportListener
 * @param {{ resolve(namespace: unknown): void, reject(error: unknown): void }} settlers
 * @param {string} referrer
 * @param {string} specifier
 * @param {Record<string, string> | undefined} attributes
 * @returns {void}
 */

/** @type {Native} */
export const native = Reflect.get(globalThis, "native");
Reflect.deleteProperty(globalThis, "native");
