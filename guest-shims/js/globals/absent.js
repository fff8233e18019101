// The globals of Node that the engine has no counterpart for. They exist, so that using one gives a clear error.

import { defineGlobals } from "../core/define.js";
import { unsupportedFunction } from "../core/unsupported.js";

const NAMESPACES = {
  WebAssembly:
    "compile compileStreaming instantiate instantiateStreaming validate " +
    "CompileError Exception Global Instance LinkError Memory Module RuntimeError Table Tag",
  Atomics: "add and compareExchange exchange isLockFree load notify or store sub wait waitAsync xor",
};

for (const [name, members] of Object.entries(NAMESPACES)) {
  if (name in globalThis) continue;
  const stubs = members.split(" ").map((member) => [member, unsupportedFunction(`${name}.${member}`)]);
  defineGlobals({ [name]: Object.fromEntries(stubs) });
}
