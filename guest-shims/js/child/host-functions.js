// The global `host`: the embedder's functions, as `await host.NAME(json)`.

import { callHost } from "./calls.js";

const { parse, stringify } = JSON;

/** @param {string[]} names */
export function defineHostFunctions(names) {
  if (names.length === 0) return;
  /** @type {(name: string) => (value: unknown) => Promise<unknown>} */
  const callTo = (name) => async (value) => parse(await callHost(name, stringify(value) ?? "null"));
  Reflect.set(globalThis, "host", Object.freeze(Object.fromEntries(names.map((name) => [name, callTo(name)]))));
}
