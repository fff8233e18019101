// A fresh isolate for each run. V8's code cache carries over, as Stepwell's compiled modules do.

import ivm from "isolated-vm";

/** @type {ivm.ExternalCopy<ArrayBuffer> | undefined} */
let cachedData;

/** @param {string} program @param {string} inputJson @param {Bridge} bridge */
export async function runFresh(program, inputJson, bridge) {
  const isolate = new ivm.Isolate({ memoryLimit: 512 });
  try {
    const context = isolate.createContextSync();
    context.evalClosureSync(
      `globalThis.inputJson = $0; globalThis.hostLog = $1;
       globalThis.hostFetch = (url) => $2.apply(undefined, [url], { result: { promise: true } });`,
      [inputJson, new ivm.Callback(bridge.log), new ivm.Reference(bridge.fetch)],
    );
    const script = isolate.compileScriptSync(
      program,
      cachedData ? { cachedData } : { produceCachedData: true },
    );
    cachedData ??= /** @type {ivm.Script & ivm.CachedDataOptions} */ (script).cachedData;
    return await script.runSync(context, { timeout: 30_000, promise: true });
  } finally {
    isolate.dispose();
  }
}
