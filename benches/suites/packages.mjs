// Real steps: each imports one package and uses it once.

import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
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
 * @param {{ atMost?: number }} target
 * @param {string[]} files
 * @param {(file: string, runs: number) => Promise<number>} time the mean milliseconds of that many runs
 */
async function againstNode({ contenders, rounds, quick }, measure, target, files, time) {
  const rows = [];
  for (const file of files) {
    await time(file, FIRST_USES);
    const [ours, node] = await medians(rounds, [
      () => time(file, quick ? 5 : 20),
      () => contenders.node.time({ file }, quick ? 2 : 3),
    ]);
    rows.push(ratio(`${measure}: ${parse(file).name}`, ours, node, {}));
  }
  const value = geometricMean(rows.map((row) => row.value));
  return [
    {
      measure,
      value,
      ...target,
      basis: `1/${short(1 / value)}, the geometric mean of ${rows.length}`,
    },
    ...rows,
  ];
}

/**
 * @param {Bench} bench
 * @param {string} verb how the files get their package
 * @param {{ atMost?: number }} target
 * @param {string[]} files
 */
function served(bench, verb, target, files) {
  return withService(bench.project, {}, async (service) => {
    let serial = 0;
    /** @type {Map<string, unknown>} */
    const expected = new Map();
    /** @param {string} file @param {number} runs */
    const time = async (file, runs) => {
      if (!expected.has(file)) expected.set(file, await bench.contenders.node.output({ file }));
      const source = readFileSync(join(bench.project.root, file), "utf8");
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
      `New code that ${verb} a package, through \`serve\`, against a Node process`,
      target,
      files,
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
    { atMost: 0.15 },
    FILES,
    (file, runs) => timeProcess(project, [project.binary, "exec", file], runs),
  );
}

/** @param {Bench} bench */
const imported = (bench) => served(bench, "imports", { atMost: 1 / 30 }, FILES);

/** @param {Bench} bench */
function required(bench) {
  const files = FILES.map((file) => {
    const source = readFileSync(beside(`workloads/${file}`), "utf8");
    const commonJs = source.replace(/^import (.+) from (.+);/, "const $1 = require($2);");
    return bench.project.write(file.replace(/mjs$/, "cjs"), commonJs);
  });
  return served(bench, "requires", {}, files);
}

export default {
  "packages/serve": imported,
  "packages/require": required,
  "packages/exec": executed,
};
