// A fresh WebAssembly instance for each run, restored from a snapshot, as Stepwell's is.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { QuickJS } from "quickjs-wasi";

const wasm = await WebAssembly.compile(
  readFileSync(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")),
);
const snapshot = (await QuickJS.create(wasm)).snapshot();

/**
 * Nothing is disposed of: the whole instance becomes garbage.
 * @param {string} program
 * @param {string} inputJson
 * @param {Bridge} bridge
 */
export async function runFresh(program, inputJson, bridge) {
  const vm = await QuickJS.restore(snapshot, wasm);
  /** @type {(name: string, work: import("quickjs-wasi").HostFunction) => void} */
  const define = (name, work) => vm.global.setProp(name, vm.newFunction(name, work));
  vm.global.setProp("inputJson", vm.newString(inputJson));
  define("hostLog", (line) => {
    bridge.log(line.toString());
    return vm.undefined;
  });
  define("hostFetch", (url) => {
    const reply = vm.newPromise();
    bridge.fetch(url.toString()).then((text) => {
      reply.resolve(vm.newString(text));
      vm.executePendingJobs();
    });
    return reply.handle;
  });
  const settling = vm.resolvePromise(vm.evalCode(program));
  vm.executePendingJobs();
  const settled = await settling;
  if ("error" in settled) throw new Error(settled.error.toString());
  return settled.value.toString();
}
