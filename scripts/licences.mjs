// Prints the licences of all that the binary holds: crates, the engine and its C library, and the
// shims' npm packages.
// Usage: node scripts/licences.mjs TARGET_TRIPLE

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { locatePorts } from "../guest-shims/ports/source.mjs";

/** @typedef {{ name: string, licence: string, folder: string, header?: string }} Part */

/** @type {(args: string) => string} */
const cargo = (args) =>
  execFileSync("cargo", args.split(" "), { encoding: "utf8", maxBuffer: 1 << 28 });

/** @returns {Part[]} */
function crates() {
  const tree = cargo(
    `tree --locked --all-features --edges normal --prefix none --format {p} --target ${process.argv[2]}`,
  );
  const linked = new Set(tree.split("\n").map((line) => line.split(" ").slice(0, 2).join(" ")));
  /** @type {{ name: string, version: string, license: string | null, source: string | null, manifest_path: string }[]} */
  const packages = JSON.parse(
    cargo("metadata --locked --all-features --format-version 1"),
  ).packages;
  return packages.flatMap(({ name, version, license, source, manifest_path }) => {
    const folder = dirname(manifest_path);
    if (name === "rquickjs-sys")
      return [{ name: "QuickJS-NG", licence: "MIT", folder: join(folder, "quickjs") }];
    if (name === "wasm3x-sys")
      return [{ name: "Wasm3", licence: "MIT", folder: join(folder, "wasm3") }];
    // fdlibm's notice stands at the head of its sources.
    if (name === "fdlibm-rs")
      return [{ name: "fdlibm", licence: "SunPro", folder, header: "fdlibm/fdlibm.h" }];
    const isLinked = source !== null && linked.has(`${name} v${version}`);
    return isLinked
      ? [{ name: `${name} ${version}`, licence: license ?? "see its text", folder }]
      : [];
  });
}

/** @returns {Part[]} */
function npmPackages() {
  /** @type {Record<string, { version: string, license?: string, dev?: boolean }>} */
  const locked = JSON.parse(readFileSync("guest-shims/package-lock.json", "utf8")).packages;
  return Object.entries(locked)
    .filter(([path, { dev }]) => path !== "" && !dev && !/node_modules\/@?esbuild/.test(path))
    .map(([path, { version, license }]) => ({
      name: `${path.split("node_modules/").at(-1)} ${version}`,
      licence: license ?? "see its text",
      folder: join("guest-shims", path),
    }));
}

/** @returns {Part[]} the code of Node that the shims bundle, whose notice stands at the head of its sources */
const ports = () => [
  {
    name: "Node.js, as ported in deno_node",
    licence: "MIT",
    folder: locatePorts(),
    header: "polyfills/stream.ts",
  },
  {
    name: "minimatch, brace-expansion and balanced-match, in deno_node",
    licence: "ISC AND MIT",
    folder: locatePorts(),
  },
];

/** @returns {Part[]} the C library that zig linked into the engine */
function cLibrary() {
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "stepwell-build");
  const installed = () =>
    join(cache, readdirSync(cache).find((name) => /^zig-\d/.test(name)) ?? "zig", "ziglang");
  const libc = join(
    process.env.STEPWELL_ZIG ? dirname(process.env.STEPWELL_ZIG) : installed(),
    "lib/libc",
  );
  return [
    {
      name: "wasi-libc",
      licence: "Apache-2.0 WITH LLVM-exception OR Apache-2.0 OR MIT",
      folder: join(libc, "wasi"),
    },
    { name: "musl", licence: "MIT", folder: join(libc, "musl") },
  ];
}

/** @param {string} source @returns {string} its second block comment, or its first run of line comments */
const noticeIn = (source) =>
  (source.startsWith("//") ? source.split(/\n(?!\/\/|\n)/)[0] : source.split("*/")[1]).trim();

/**
 * Each text once, with the parts that ship it.
 * @type {Map<string, string[]>}
 */
const texts = new Map();
for (const { name, licence, folder, header } of [
  ...crates(),
  ...npmPackages(),
  ...ports(),
  ...cLibrary(),
]) {
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) =>
      entry.isFile() && /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name),
  );
  const found = files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
  if (header) found.push(noticeIn(readFileSync(join(folder, header), "utf8")));
  for (const text of found.length > 0
    ? found
    : ["These ship no licence text, and name their terms as above."]) {
    texts.set(text, [...(texts.get(text) ?? []), `${name} (${licence})`]);
  }
}

const rule = "=".repeat(80);
console.log(
  "Stepwell includes the following work of others, and GCC's libstdc++ under its Runtime Library Exception.",
);
for (const [text, parts] of texts)
  console.log(`\n${rule}\n${parts.join("\n")}\n${rule}\n\n${text}`);
