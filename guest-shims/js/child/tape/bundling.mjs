// How bundle.mjs makes interceptor.cjs.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const READS_PARSER = 'fs.readFileSync(new URL("./llhttp/llhttp.wasm", wasmBaseUrl))';

/**
 * The package reads its HTTP parser from a file beside it, and the child has none.
 * @type {import("esbuild").Plugin}
 */
const inlineParser = {
  name: "inline-parser",
  setup(bundler) {
    bundler.onLoad({ filter: /interceptors\/lib\/node\/source-[^/]+\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes(READS_PARSER))
        throw new Error("the interceptor no longer loads its parser as expected");
      const parser = readFileSync(join(dirname(path), "llhttp/llhttp.wasm"), "base64");
      return { contents: source.replace(READS_PARSER, `Buffer.from("${parser}", "base64")`) };
    });
  },
};

/** Node 20 lacks it, and the script must not find that it has it. */
const WITH_RESOLVERS = `const withResolvers = () => {
  const made = {};
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
};`;

/**
 * @param {string} packages the folder that holds `node_modules`
 * @returns {import("esbuild").BuildOptions}
 */
export const interceptorOptions = (packages) => ({
  entryPoints: [fileURLToPath(new URL("interceptor.js", import.meta.url))],
  nodePaths: [join(packages, "node_modules")],
  format: "cjs",
  platform: "node",
  minifyWhitespace: true,
  plugins: [inlineParser],
  // The package's own logging would read the script's DEBUG, and write to the script's log.
  banner: { js: `"use strict"; const quiet = {}; ${WITH_RESOLVERS}` },
  define: {
    Date: "untaped.Date",
    "Date.now": "untaped.now",
    "Math.random": "untaped.random",
    "Promise.withResolvers": "withResolvers",
    "import.meta.url": '""',
    "process.env": "quiet",
  },
});
