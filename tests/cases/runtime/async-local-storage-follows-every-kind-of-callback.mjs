import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { readFile } from "node:fs";
const storage = new AsyncLocalStorage(),
  store = () => storage.getStore() ?? null;
const via = (schedule) => new Promise((done) => schedule(() => done(store())));
const work = async () => {
  await null;
  return [
    store(),
    await via(setTimeout),
    await via(setImmediate),
    await via(process.nextTick),
    await via(queueMicrotask),
    await via((f) => readFile("s.mjs", f)),
    await { then: (done) => done(store()) },
    storage.exit(store),
  ].join();
};
const bound = storage.run("c", () => AsyncResource.bind(store));
output.r = [...(await Promise.all([storage.run("a", work), storage.run("b", work)])), store(), bound()];
