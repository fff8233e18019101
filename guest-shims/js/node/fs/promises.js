// node:fs/promises

import { toPath } from "../../fs/arguments.js";
import { constants } from "../../fs/constants.js";
import { readFile, writer } from "../../fs/contents.js";
import { open } from "../../fs/descriptors.js";
import { named, promiseForm, runAsync } from "../../fs/drive.js";
import { globIterator } from "../../fs/glob.js";
import { FileHandle } from "../../fs/handle.js";
import { lister } from "../../fs/listing.js";
import { onPaths } from "../../fs/operations.js";
import { mkdtempDisposable, realpathNative } from "../../fs/paths.js";
import { watchIterator } from "../../fs/watch.js";

/** @type {Record<string, any>} */
const promises = {
  constants,
  glob: globIterator,
  watch: watchIterator,

  /** @param {unknown} path @param {unknown} [flags] @param {unknown} [mode] */
  open: async (path, flags, mode) => new FileHandle(await runAsync(open(path, flags, mode))),

  /** @param {unknown} prefix @param {unknown} [options] */
  async mkdtempDisposable(prefix, options) {
    const { path, removal } = await runAsync(mkdtempDisposable(prefix, options));
    const remove = () => runAsync(removal());
    return { __proto__: null, path, remove, [Symbol.asyncDispose]: remove };
  },
};

for (const [name, operation] of Object.entries({
  ...onPaths,
  readdir: lister(true),
  realpath: realpathNative,
})) {
  promises[name] = promiseForm(name, operation);
}

/** These take a FileHandle where `node:fs` takes a descriptor. @type {Record<string, import("../../fs/drive.js").Operation>} */
const onFiles = { appendFile: writer("a", true), readFile, writeFile: writer("w", true) };
for (const [name, operation] of Object.entries(onFiles)) {
  promises[name] = named(name, async (/** @type {any} */ file, /** @type {unknown[]} */ ...args) =>
    file instanceof FileHandle
      ? Reflect.get(file, name).call(file, ...args)
      : runAsync(operation(toPath(file), ...args)),
  );
}

export default promises;
