// A fresh WebAssembly instance for each run, of a module that is compiled once, as Stepwell's is.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { newQuickJSWASMModule, newVariant, RELEASE_SYNC } from "quickjs-emscripten";

/** @typedef {import("quickjs-emscripten").QuickJSHandle} Handle */

const wasm = createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm");
const variant = newVariant(RELEASE_SYNC, {
  wasmModule: await WebAssembly.compile(readFileSync(wasm)),
});

/**
 * Nothing is disposed of: the whole instance becomes garbage.
 * @param {string} program
 * @param {string} inputJson
 * @param {Bridge} bridge
 */
export async function runFresh(program, inputJson, bridge) {
  const vm = (await newQuickJSWASMModule(variant)).newContext();
  vm.runtime.setMemoryLimit(512 << 20);
  /** @type {(name: string, work: (value: Handle) => Handle | void) => void} */
  const define = (name, work) => vm.setProp(vm.global, name, vm.newFunction(name, work));
  vm.setProp(vm.global, "inputJson", vm.newString(inputJson));
  define("hostLog", (line) => bridge.log(vm.getString(line)));
  define("hostFetch", (url) => {
    const reply = vm.newPromise();
    bridge.fetch(vm.getString(url)).then((text) => {
      reply.resolve(vm.newString(text));
      vm.runtime.executePendingJobs();
    });
    return reply.handle;
  });
  const settled = vm.resolvePromise(vm.unwrapResult(vm.evalCode(program)));
  vm.runtime.executePendingJobs();
  return vm.getString(vm.unwrapResult(await settled));
}
