// Runs the benchmarks against a built binary, on Linux. `--help` says how.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, release } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chart } from "./harness/chart.mjs";
import { beside, Project } from "./harness/project.mjs";
import { isMet, markdown } from "./harness/report.mjs";
import { execute } from "./harness/timing.mjs";
import cold from "./suites/cold.mjs";
import hostCalls from "./suites/host-calls.mjs";
import load from "./suites/load.mjs";
import packages from "./suites/packages.mjs";
import scale from "./suites/scale.mjs";
import soak from "./suites/soak.mjs";
import targets from "./suites/targets.mjs";
import temporal from "./suites/temporal.mjs";
import tenants from "./suites/tenants.mjs";
import workloads from "./suites/workloads.mjs";

const BENCHMARKS = {
  ...workloads,
  ...targets,
  ...packages,
  ...hostCalls,
  ...cold,
  ...scale,
  ...soak,
  ...load,
  ...tenants,
  ...temporal,
};
const USAGE = `Usage: node benches/run.mjs [--only REGEX] [--quick] [--binary FILE] [--out FOLDER]

Needs \`cargo build --release\` and \`npm ci --prefix benches\`. Deno and Temporal are measured if they are on PATH.
Prints Markdown, and writes results.json, results.md and workloads.svg to the folder (default: target/bench).
Exits 1 if a benchmark fails or, without --quick, a target is missed.

${Object.keys(BENCHMARKS).join("\n")}`;

/** @param {string} why @returns {never} */
function refuse(why) {
  console.error(`${why}\n\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  /** @type {(fallback: string) => { type: "string", default: string }} */
  const text = (fallback) => ({ type: "string", default: fallback });
  const options = /** @type {const} */ ({
    only: text(""),
    binary: text(beside("../target/release/stepwell")),
    out: text(beside("../target/bench")),
    quick: { type: "boolean", default: false },
    help: { type: "boolean" },
  });
  try {
    const { values } = parseArgs({ options });
    return { ...values, only: new RegExp(values.only), binary: resolve(values.binary) };
  } catch (error) {
    return refuse(error.message);
  }
}

const { only, binary, out, quick, help } = readOptions();
if (help) {
  console.log(USAGE);
  process.exit(0);
}
const chosen = Object.entries(BENCHMARKS).filter(([name]) => only.test(name));
if (chosen.length === 0) refuse(`No benchmark matches ${only}.`);
if (!existsSync(binary)) refuse(`There is no ${binary}.`);
if (!existsSync(beside("node_modules"))) refuse("The benchmarks' packages are not installed.");

const project = new Project(binary);
const rows = [];
const failures = [];
/** @type {Record<string, string>} */
const machine = {
  cpu: `${availableParallelism()} cores of ${cpus()[0].model}`,
  kernel: `Linux ${release()}`,
};
try {
  const { findContenders } = await import("./harness/contenders.mjs");
  const contenders = await findContenders(project);
  machine.node = `Node ${process.version}`;
  if (contenders.deno) machine.deno = (await execute("deno", ["-v"])).stdout.trim();
  // The first step compiles the guest into the cache.
  await contenders.sandbox.output({ file: "trivial.mjs" });
  for (const [name, measure] of chosen) {
    console.error(name);
    try {
      rows.push(...(await measure({ project, contenders, quick, rounds: quick ? 1 : 5 })));
    } catch (error) {
      console.error(error.message);
      failures.push({ name, error: error.message });
    }
  }
} finally {
  project.remove();
}

const results = {
  machine,
  quick,
  workloads: rows.filter((row) => row.workload),
  targets: rows.filter((row) => row.measure).map((row) => ({ ...row, met: isMet(row) })),
  failures,
};
mkdirSync(out, { recursive: true });
writeFileSync(join(out, "results.json"), `${JSON.stringify(results, null, 2)}\n`);
writeFileSync(join(out, "results.md"), markdown(results));
if (results.workloads.length > 0)
  writeFileSync(join(out, "workloads.svg"), chart(results.workloads));
console.log(markdown(results));
process.exitCode =
  failures.length > 0 || (!quick && results.targets.some((row) => !row.met)) ? 1 : 0;
