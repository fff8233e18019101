// Whether ten times the work costs no more than about ten times as much.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { peakMib } from "../harness/processes.mjs";
import { ratio } from "../harness/report.mjs";
import { median } from "../harness/timing.mjs";

/** @typedef {{ ms: number, mib: number }} Cost */

/**
 * The wall time and peak memory of one run.
 * @param {Project} project
 * @param {string} flow
 */
async function measure(project, flow) {
  const began = performance.now();
  const child = spawn(project.binary, ["run", flow, "--json"], {
    ...project.options(),
    stdio: "pipe",
  });
  // The report is larger than a pipe holds, so the process is still there, and past its peak, when
  // it begins to arrive.
  let mib = Number.NaN;
  child.stdout.once("data", () => {
    mib = peakMib(Number(child.pid));
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${flow} exited with ${code}`);
  return { ms: performance.now() - began, mib };
}

/** @param {Bench} bench */
async function each({ project, quick, rounds }) {
  const steps = [
    { script: { code: "output.twice = 2 * input.n;", input: { n: "{{item:n}}" } } },
    { name: "row {{item:n}}", assert: { value: "{{output:twice}}", equals: "{{item:twice}}" } },
  ];
  const counts = quick ? [1000, 2000] : [10_000, 100_000];
  const flows = counts.map((count) => {
    const rows = Array.from({ length: count }, (_, n) => `${n},${2 * n}\n`);
    const file = project.write(`rows-${count}.csv`, `n,twice\n${rows.join("")}`);
    return project.writeFlow(`each-${count}.yaml`, [{ each: { file }, as: "all", steps }]);
  });
  /** @type {Cost[][]} */
  const [few, many] = [[], []];
  for (let round = 0; round < Math.min(rounds, 3); round++) {
    few.push(await measure(project, flows[0]));
    many.push(await measure(project, flows[1]));
  }
  /** @type {(runs: Cost[], key: keyof Cost) => number} */
  const middle = (runs, key) => median(runs.map((run) => run[key]));
  const what = `\`each\` over ${counts[1].toLocaleString("en")} items against ${counts[0].toLocaleString("en")}`;
  return [
    ratio(`${what}: time`, middle(many, "ms"), middle(few, "ms"), { atMost: 11 }),
    ratio(`${what}: peak memory`, middle(many, "mib"), middle(few, "mib"), {
      unit: "MiB",
      atMost: 11,
    }),
  ];
}

export default { "scale/each": each };
