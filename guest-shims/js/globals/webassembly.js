// The global `WebAssembly`. An interpreter inside the guest runs its modules, so they are held to
// the step's limits.

import { defineGlobals } from "../core/define.js";
import { Immediate } from "../core/timers.js";
import { unsupportedFunction } from "../core/unsupported.js";
import { CompileError, LinkError, RuntimeError } from "../wasm/interpreter.js";
import { bytesOf, Instance, Module, modules } from "../wasm/module.js";
import { Global, Memory, Table } from "../wasm/objects.js";

/** @param {unknown} source */
async function compile(source) {
  const bytes = bytesOf(source);
  // Node compiles in the background.
  await new Promise((done) => new Immediate(done, []));
  return new Module(bytes);
}

/**
 * @param {any} source a module, or its bytes
 * @param {unknown} [imports]
 */
async function instantiate(source, imports = undefined) {
  if (modules.has(source)) return new Instance(await source, imports);
  const module = await compile(source);
  return { module, instance: new Instance(module, imports) };
}

/** @param {unknown} source */
function validate(source) {
  try {
    return Boolean(new Module(source));
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
}

/** @param {Response | Promise<Response>} source */
async function bytesOfReply(source) {
  const reply = await source;
  if (!(reply instanceof Response))
    throw new TypeError('The "source" argument must be an instance of Response');
  const type = reply.headers.get("content-type");
  if (type !== "application/wasm")
    throw new TypeError(`WebAssembly response has unsupported MIME type '${type}'`);
  if (!reply.ok) throw new TypeError(`WebAssembly response has status code ${reply.status}`);
  return reply.arrayBuffer();
}

const namespace = {
  compile,
  validate,
  instantiate,
  /** @param {Response} source */
  compileStreaming: async (source) => compile(await bytesOfReply(source)),
  /** @type {(source: Response, imports?: unknown) => Promise<unknown>} */
  instantiateStreaming: async (source, imports) => instantiate(await bytesOfReply(source), imports),
};

const lacking = {
  Tag: unsupportedFunction("WebAssembly.Tag"),
  Exception: unsupportedFunction("WebAssembly.Exception"),
};
const classes = { Module, Instance, Table, Memory, Global };
for (const [name, value] of Object.entries({
  ...classes,
  ...lacking,
  CompileError,
  LinkError,
  RuntimeError,
})) {
  Object.defineProperty(namespace, name, { value, writable: true, configurable: true });
}
for (const [name, value] of Object.entries(classes)) {
  Object.defineProperty(value, "name", { value: name });
  Object.defineProperty(value.prototype, Symbol.toStringTag, {
    value: `WebAssembly.${name}`,
    configurable: true,
  });
}
Object.defineProperty(namespace, Symbol.toStringTag, { value: "WebAssembly", configurable: true });

defineGlobals({ WebAssembly: namespace });
