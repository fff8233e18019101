// Bundles ported modules. A shim imports one as `port:PATH`, a path in the crate's polyfills/.

import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { EDITS } from "./edits.mjs";
import { locatePorts } from "./source.mjs";

/**
 * What the ports import from Deno, or from ports that we do not take, and the file in js/ that
 * stands in for it.
 */
const STAND_INS = {
  "ext:core/mod.js": "ports/core.js",
  "ext:deno_io/12_io.js": "ports/core.js",
  "ext:deno_web/03_abort_signal.js": "web/abort.js",
  "ext:deno_web/09_file.js": "web/blob.js",
  "_fs/_fs_lstat.ts": "ports/fs.js",
  "_fs/_fs_readdir.ts": "ports/fs.js",
  "_util/os.ts": "ports/core.js",
  "internal/buffer.mjs": "internal/buffer/buffer.js",
  "internal/crypto/constants.ts": "crypto/brands.js",
  "internal/errors.ts": "ports/errors.js",
  "internal/errors/error_source.ts": "internal/call-source.js",
  "internal/event_target.mjs": "web/events.js",
  "internal/events/abort_listener.mjs": "internal/events/waiting.js",
  "internal/fs/utils.mjs": "ports/fs.js",
  "internal/url.ts": "ports/url.js",
  "internal/util.mjs": "ports/util.js",
  "internal/util/debuglog.ts": "ports/util.js",
  "internal/util/inspect.mjs": "ports/util.js",
  "internal/util/types.ts": "ports/util.js",
  "internal/validators.mjs": "internal/errors.js",
  "internal/webstreams/adapters.js": "internal/stream/web.js",
  "internal_binding/_libuv_winerror.ts": "ports/core.js",
  "internal_binding/types.ts": "ports/util.js",
  "internal_binding/util.ts": "ports/util.js",
  "node:buffer": "internal/buffer/buffer.js",
  "node:util": "ports/util.js",
};

/** The names by which the ports import each other. */
const ALIASES = {
  "node:_stream_duplex": "internal/streams/duplex.js",
  "node:_stream_passthrough": "internal/streams/passthrough.js",
  "node:_stream_readable": "internal/streams/readable.js",
  "node:_stream_transform": "internal/streams/transform.js",
  "node:_stream_writable": "internal/streams/writable.js",
  "node:assert": "internal/assert.mjs",
  "node:stream": "stream.ts",
  "node:stream/promises": "stream/promises.js",
};

/** @param {string} file @param {string} source */
function edited(file, source) {
  let text = source;
  for (const { why, find, replace } of EDITS[file] ?? []) {
    if (text.split(find).length !== 2)
      throw new Error(`This edit of ${file} does not match exactly once: ${why}`);
    text = text.replace(find, () => replace);
  }
  return text;
}

/**
 * @param {string} js the folder of the shims
 * @returns {import("esbuild").Plugin}
 */
export function ports(js) {
  const root = join(locatePorts(), "polyfills");
  return {
    name: "ports",
    setup(bundler) {
      // A namespace keeps this machine's paths out of the bundle.
      bundler.onResolve({ filter: /^port:/ }, ({ path }) => ({
        path: path.slice("port:".length),
        namespace: "port",
      }));
      bundler.onResolve({ filter: /^/, namespace: "port" }, ({ path, importer }) => {
        const name = path.startsWith(".")
          ? relative(root, join(root, importer, "..", path))
          : path.replace("ext:deno_node/", "");
        if (name in STAND_INS) return { path: join(js, Reflect.get(STAND_INS, name)) };
        if (name in ALIASES) return { path: Reflect.get(ALIASES, name), namespace: "port" };
        return name.startsWith("node:") ? undefined : { path: name, namespace: "port" };
      });
      bundler.onLoad({ filter: /^/, namespace: "port" }, ({ path }) => ({
        contents: edited(path, readFileSync(join(root, path), "utf8")),
        loader: path.endsWith(".ts") ? "ts" : "js",
      }));
    },
  };
}
