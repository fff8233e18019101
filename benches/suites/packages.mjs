// Real steps: each imports one package and uses it once.

import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { beside } from "../harness/project.mjs";
import { ratio, short } from "../harness/report.mjs";
import { withService } from "../harness/service.mjs";
import { medians, timeProcess } from "../harness/timing.mjs";

const FILES = readdirSync(beside("workloads/packages")).map((name) => `packages/${name}`);
/** A set of imports is compiled on its first use, and recorded on its second. */
const FIRST_USES = 3;

/** @param {number[]} values */
const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/**
 * A row for each package against a Node process, and one for their geometric mean.
 * @param {Bench} bench
 * @param {string} measure
 * @param {number} atMost
 * @param {(file: string, runs: number) => Promise<number>} time the mean milliseconds of that many runs
 */
async function againstNode({ contenders, rounds, quick }, measure, atMost, time) {
  const rows = [];
  for (const file of FILES) {
    await time(file, FIRST_USES);
    const [ours, node] = await medians(rounds, [
      () => time(file, quick ? 5 : 20),
      () => contenders.node.time({ file }, quick ? 2 : 3),
    ]);
    rows.push(
      ratio(`${measure}: ${file.slice("packages/".length, -".mjs".length)}`, ours, node, {}),
    );
  }
  const value = geometricMean(rows.map((row) => row.value));
  return [
    {
      measure,
      value,
      atMost,
      basis: `1/${short(1 / value)}, the geometric mean of ${rows.length}`,
    },
    ...rows,
  ];
}

/** @param {Bench} bench */
function served(bench) {
  return withService(bench.project, {}, async (service) => {
    let serial = 0;
    /** @type {Map<string, unknown>} */
    const expected = new Map();
    /** @param {string} file @param {number} runs */
    const time = async (file, runs) => {
      if (!expected.has(file)) expected.set(file, await bench.contenders.node.output({ file }));
      const source = readFileSync(beside(`workloads/${file}`), "utf8");
      const client = service.connect();
      const start = performance.now();
      for (let run = 0; run < runs; run++) {
        const { step } = await client.execute({ code: `${source}\nconst request = ${serial++};` });
        deepStrictEqual(step.output, expected.get(file), JSON.stringify(step));
      }
      client.close();
      return (performance.now() - start) / runs;
    };
    return againstNode(
      bench,
      "New code that imports a package, through `serve`, against a Node process",
      1 / 30,
      time,
    );
  });
}

/** @param {Bench} bench */
function executed(bench) {
  const { project } = bench;
  return againstNode(
    bench,
    "`exec` of a script that imports a package, against `node`",
    0.15,
    (file, runs) => timeProcess(project, [project.binary, "exec", file], runs),
  );
}

export default { "packages/serve": served, "packages/exec": executed };
