// Runs test262 on a backend, and compares what fails with known-failures.txt.
//
// Usage: TEST262=CHECKOUT node guest-shims/test262/run.mjs STEPWELL [--backend node] [--bless] [PREFIX...]
// It exits with 1 if a test fails that is not listed, or passes and is. `--bless` rewrites the list
// instead.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";

/**
 * @typedef {object} Test
 * @property {string} file Where a module, or a script that imports one, lies in the project.
 * @property {string} source
 * @property {string} harness
 * @property {("sloppy" | "strict" | "module")[]} modes
 * @property {boolean} isAsync
 * @property {{ phase: string, type: string } | undefined} negative
 */

const LIST = new URL("known-failures.txt", import.meta.url);
/**
 * Proposals that the engine lacks, and what only a browser or a test shell has. Their tests are counted, and not
 * run.
 */
const ABSENT_FEATURES = [
  "Atomics.waitAsync",
  "await-dictionary",
  "decorators",
  "host-gc-required",
  "import-defer",
  "IsHTMLDDA",
  "ShadowRealm",
  "source-phase-imports",
  "tail-call-optimization",
  "Temporal",
];
/** A second realm shares these with the first, so a test of them takes a step for each mode. */
const SHARED_BY_REALMS = /Intl|toLocale|localeCompare|Date|import\(/;
const AT_ONCE = 2;
const TIMEOUT_MS = 240_000;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { backend: { type: "string", default: "sandbox" }, bless: { type: "boolean" } },
});
const [binary, ...prefixes] = positionals;
const checkout = process.env.TEST262 ?? "";
if (!binary || !fs.existsSync(join(checkout, "harness/assert.js"))) {
  console.error(
    "Name the stepwell binary, and set TEST262 to a checkout of https://github.com/tc39/test262.",
  );
  process.exit(2);
}

const project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "test262-")));
process.on("exit", () => fs.rmSync(project, { recursive: true }));

/** @type {(name: string, text: string | Buffer) => void} */
function write(name, text) {
  fs.mkdirSync(dirname(join(project, name)), { recursive: true });
  fs.writeFileSync(join(project, name), text);
}

/** @type {Map<string, string>} */
const harness = new Map();
for (const name of fs.readdirSync(join(checkout, "harness"), {
  recursive: true,
  encoding: "utf8",
})) {
  if (name.endsWith(".js"))
    harness.set(name, fs.readFileSync(join(checkout, "harness", name), "utf8"));
}

/**
 * @param {string} name
 * @returns {Test | undefined} nothing if it needs an absent feature
 */
function readTest(name) {
  const source = fs.readFileSync(join(checkout, "test", name), "utf8");
  const header = /\/\*---(.*?)---\*\//s.exec(source)?.[1] ?? "";
  /** @type {(key: string) => string[]} */
  const list = (key) =>
    new RegExp(`^ ?${key}:\\s*(\\[[^\\]]*|(?:\\s*- .*)+)`, "m")
      .exec(header)?.[1]
      .match(/\w[\w./-]*/g) ?? [];
  if (list("features").some((feature) => ABSENT_FEATURES.includes(feature))) return undefined;

  const has = (/** @type {string} */ flag) => list("flags").includes(flag);
  const includes = [
    "assert.js",
    "sta.js",
    ...(has("async") ? ["doneprintHandle.js"] : []),
    ...list("includes"),
  ];
  const [phase, type] = ["phase", "type"].map(
    (key) => new RegExp(`^negative:[^]*?${key}: *(\\w+)`, "m").exec(header)?.[1],
  );
  /** @type {Test["modes"]} */
  let modes = ["sloppy", "strict"];
  if (has("module")) modes = ["module"];
  else if (has("onlyStrict")) modes = ["strict"];
  else if (has("noStrict") || has("raw")) modes = ["sloppy"];
  if (has("module") || source.includes("import(")) write(name, source);
  return {
    file: join(project, name),
    source,
    harness: has("raw") ? "" : includes.map((include) => harness.get(include)).join("\n"),
    modes,
    isAsync: has("async"),
    negative: phase && type ? { phase, type } : undefined,
  };
}

const isChosen = (/** @type {string} */ name) =>
  prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix));
const files = fs.readdirSync(join(checkout, "test"), { recursive: true, encoding: "utf8" }).sort();
// Tests of modules import one another.
for (const name of files) {
  const isImported =
    name.includes("_FIXTURE") || (name.startsWith("language/module-code/") && name.endsWith(".js"));
  if (isImported) write(name, fs.readFileSync(join(checkout, "test", name)));
}
const names = files.filter(
  (name) => name.endsWith(".js") && !name.includes("_FIXTURE") && isChosen(name),
);
write("package.json", '{"type": "module"}');
write("step.mjs", fs.readFileSync(new URL("step.mjs", import.meta.url)));
const policy = {
  backends: [flags.backend],
  allow: { read: ["."] },
  scripts: { heapLimitMb: 2048 },
};
write("policy.yaml", JSON.stringify(policy));

const serve = "serve --listen 127.0.0.1:0 --policy policy.yaml --max-body 16777216".split(" ");
const server = spawn(resolve(binary), serve, { cwd: project, stdio: ["ignore", "pipe", "ignore"] });
process.on("exit", () => server.kill());
const [url] = await Promise.race([
  once(createInterface(server.stdout), "line"),
  once(server, "exit"),
]);
if (typeof url !== "string") throw new Error(`\`stepwell ${serve.join(" ")}\` exited with ${url}`);

/**
 * @param {Test} input
 * @returns {Promise<string | undefined>} why it failed
 */
async function faultOf(input) {
  if (input.modes.length > 1 && SHARED_BY_REALMS.test(input.source)) {
    return (
      (await faultOf({ ...input, modes: ["sloppy"] })) ?? faultOf({ ...input, modes: ["strict"] })
    );
  }
  const step = {
    path: "step.mjs",
    backend: flags.backend,
    input,
    timeout: TIMEOUT_MS,
    allow: { read: ["."] },
  };
  const request = http.request(new URL("/v1/execute", url), {
    method: "POST",
    headers: { "content-type": "application/json" },
  });
  const [reply] = await once(request.end(JSON.stringify(step)), "response");
  const report = /** @type {any} */ (await json(reply));
  if (reply.statusCode !== 200)
    throw new Error(`${input.file} was rejected: ${JSON.stringify(report)}`);
  return report.output?.passed
    ? undefined
    : (report.steps[0].reason ?? (report.output?.fault || "it never finished"));
}

const listed = fs.readFileSync(LIST, "utf8").split("\n");
const known = new Set(listed.filter((line) => line && !line.startsWith("#")));
const counts = { passed: 0, failed: 0, absent: 0, surprises: 0 };
const waiting = names.values();
const work = async () => {
  for (const name of waiting) {
    const test = readTest(name);
    const fault = test && (await faultOf(test));
    counts[test ? (fault ? "failed" : "passed") : "absent"]++;
    if (Boolean(fault) === known.has(name)) continue;
    counts.surprises++;
    console.log(
      fault ? `FAIL ${name}: ${fault.split("\n")[0].slice(0, 200)}` : `NOW PASSES ${name}`,
    );
    if (fault) known.add(name);
    else known.delete(name);
  }
};
await Promise.all(Array.from({ length: AT_ONCE }, work));

console.log(
  `${counts.passed} passed, ${counts.failed} failed, and ${counts.absent} need a feature that is absent`,
);
if (flags.bless)
  fs.writeFileSync(
    LIST,
    `${[...listed.filter((line) => line.startsWith("#")), ...[...known].sort()].join("\n")}\n`,
  );
process.exit(names.length === 0 || (counts.surprises > 0 && !flags.bless) ? 1 : 0);
