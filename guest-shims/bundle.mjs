// Bundles the shims. Usage: node bundle.mjs OUT_FOLDER [FOLDER_WITH_NODE_MODULES]
//
// shims.js is what the sandbox evaluates once, before its snapshot. The default export of
// js/node/NAME.js is the built-in `node:NAME`, and each file in js/globals/ is run for the globals
// that it defines. child.cjs is what a Node child runs before its script, and interceptor.cjs what
// it loads for a tape. absent.txt lists the built-ins that have no shim.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { interceptorOptions } from "./js/child/tape/bundling.mjs";
import { ports } from "./ports/plugin.mjs";

const js = fileURLToPath(new URL("js", import.meta.url));
const [out, packages = join(js, "..")] = process.argv.slice(2).map((path) => resolve(path));
/** @type {typeof import("esbuild")} */
const { build } = createRequire(join(packages, "package.json"))("esbuild");

/** @param {string} folder */
const namesIn = (folder) =>
  readdirSync(join(js, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".js"))
    .map((file) => file.slice(0, -".js".length))
    .sort();

const builtins = namesIn("node");
const registry = [
  ...namesIn("globals").map((name) => `import "./globals/${name}.js";`),
  ...builtins.map((name, index) => `import m${index} from "./node/${name}.js";`),
  `export default { ${builtins.map((name, index) => `"${name}": m${index}`).join(", ")} };`,
].join("\n");

/**
 * Gives npm packages our shims when they ask for Node's built-ins, and supplies the registry.
 * @type {import("esbuild").Plugin}
 */
const shims = {
  name: "shims",
  setup(bundler) {
    bundler.onResolve({ filter: /^stepwell:registry$/ }, () => ({
      path: "registry",
      namespace: "registry",
    }));
    bundler.onLoad({ filter: /^/, namespace: "registry" }, () => ({
      contents: registry,
      resolveDir: js,
    }));
    bundler.onResolve({ filter: /^[a-z@]/ }, ({ path, kind, resolveDir }) => {
      if (resolveDir === packages) return undefined;
      const isOurs = resolveDir.startsWith(js);
      // Our own files reach a package that has a built-in's name by ending it with a slash.
      const name = (isOurs ? path : path.replace(/\/$/, "")).replace(/^node:/, "");
      if (!builtins.includes(name))
        return isOurs ? bundler.resolve(path, { kind, resolveDir: packages }) : undefined;
      return kind === "require-call"
        ? { path: name, namespace: "required" }
        : { path: join(js, "node", `${name}.js`) };
    });
    bundler.onLoad({ filter: /^/, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("./node/${path}.js").default;`,
      resolveDir: js,
    }));
  },
};

/** @type {import("esbuild").BuildOptions} */
const common = {
  absWorkingDir: packages,
  bundle: true,
  target: "es2022",
  logLevel: "warning",
  legalComments: "none",
};

await Promise.all([
  build({
    ...common,
    entryPoints: [join(js, "core/main.js")],
    outfile: join(out, "shims.js"),
    format: "iife",
    platform: "neutral",
    mainFields: ["module", "main"],
    banner: { js: '"use strict"; { let loading = true; const untapedNow = Date.now;' },
    // A tape holds the script's readings of the clock, and Node's own are not among them.
    define: { "Date.now": "untapedNow" },
    footer: { js: "loading = false; }" },
    keepNames: true,
    plugins: [ports(js), shims],
  }),
  build({
    ...common,
    entryPoints: [join(js, "child/main.js")],
    outfile: join(out, "child.cjs"),
    format: "cjs",
    platform: "node",
    minifyWhitespace: true,
  }),
  build({ ...common, ...interceptorOptions(packages), outfile: join(out, "interceptor.cjs") }),
]);

// To keep names, esbuild renames a closure each time that it is made. After loading, only
// constructors need that.
const NAMER = '__defProp(target, "name", { value, configurable: true });';
const CHEAP_NAMER =
  'loading || "prototype" in target ? __defProp(target, "name", { __proto__: null, value, configurable: true }) : target;';
const bundled = readFileSync(join(out, "shims.js"), "utf8");
if (!bundled.includes(NAMER))
  throw new Error("esbuild no longer keeps names as bundle.mjs expects");
writeFileSync(join(out, "shims.js"), bundled.replace(NAMER, CHEAP_NAMER));

/** @type {(name: string) => boolean} */
const isAbsent = (name) => !builtins.includes(name);
const { globalThis: _, ...modules } = JSON.parse(
  readFileSync(join(js, "core/node-exports.json"), "utf8"),
).modules;
const known = Object.keys(modules).map((name) => name.replace("node:", ""));
writeFileSync(join(out, "absent.txt"), known.filter(isAbsent).join("\n"));
