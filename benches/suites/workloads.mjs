// Workloads on every contender, each run in a fresh instance.

import { deepStrictEqual } from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import { ratio } from "../harness/report.mjs";
import { medians, timeProcess } from "../harness/timing.mjs";

/** Just under 1 MiB as JSON, which is the most that a step may give out. */
const rows = Array.from({ length: 11_000 }, (_, id) => ({
  id,
  name: `item number ${id}`,
  price: (id % 400) + 0.25,
  tags: ["new", "sale"],
  inStock: id % 3 > 0,
}));

/** @param {Bench} bench @param {string} title @param {Workload} workload @returns {Promise<Timings[]>} */
async function compare({ contenders, quick }, title, workload) {
  const present = Object.values(contenders).filter(Boolean);
  const expected = await contenders.node.output(workload);
  const measures = [];
  for (const contender of present) {
    deepStrictEqual(
      await contender.output(workload),
      expected,
      `${contender.name} gave another answer`,
    );
    const estimate = await contender.time(workload, quick ? 1 : 5);
    const runs = Math.min(
      2000,
      Math.max(quick ? 2 : 5, Math.round((quick ? 100 : 1000) / estimate)),
    );
    measures.push(() => contender.time(workload, runs));
  }
  const times = await medians(quick ? 1 : 3, measures);
  return [
    {
      workload: title,
      times: present.map(({ name, ours }, index) => ({ name, ours, ms: times[index] })),
    },
  ];
}

/** @param {Bench} bench */
async function loopbackFetch(bench) {
  const server = createServer((_, response) => response.end('{"id":"o1"}')).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const host = `127.0.0.1:${port}`;
  const workload = { file: "fetch.mjs", input: { url: `http://${host}/` }, allow: { net: [host] } };
  return compare(bench, "Loopback fetch", workload).finally(() =>
    server.close().closeAllConnections(),
  );
}

/** @param {Bench} bench */
async function json(bench) {
  const { project, contenders, quick, rounds } = bench;
  const workload = { file: "json.mjs", input: { rows } };
  const [timings] = await compare(bench, "1 MiB JSON transform", workload);
  /** @param {Contender} contender */
  const ms = (contender) =>
    timings.times.find(({ name }) => name === contender.name)?.ms ?? Number.NaN;
  const input = `@${project.write("rows.json", JSON.stringify(workload.input))}`;
  const runs = quick ? 2 : 10;
  const [exec, node] = await medians(rounds, [
    () =>
      timeProcess(
        project,
        [project.binary, "exec", workload.file, "--input", input, "--json"],
        runs,
      ),
    () => contenders.node.time(workload, runs),
  ]);
  const { sandbox, child, quickjs } = contenders;
  return [
    timings,
    ratio("`exec --json` of the JSON transform, against `node`", exec, node, { atMost: 1.5 }),
    ratio(
      "JSON transform on the Node backend, against a Node process",
      ms(child),
      ms(contenders.node),
      {
        atMost: 1.3,
      },
    ),
    ...(quickjs
      ? [
          ratio(
            "JSON transform in the sandbox, against quickjs-emscripten",
            ms(sandbox),
            ms(quickjs),
            { atMost: 1 },
          ),
        ]
      : []),
  ];
}

/** @type {Record<string, (bench: Bench) => Promise<(Timings | Figure)[]>>} */
export default {
  "workload/trivial": (bench) => compare(bench, "Trivial step", { file: "trivial.mjs" }),
  "workload/fetch": loopbackFetch,
  "workload/json": json,
  "workload/zod": (bench) => compare(bench, "Importing zod", { file: "zod.mjs" }),
  "workload/cpu": (bench) => compare(bench, "Calls and arithmetic", { file: "cpu.mjs" }),
  "workload/acorn": (bench) => compare(bench, "Parsing with acorn", { file: "acorn.mjs" }),
  "workload/yaml": (bench) => compare(bench, "YAML with js-yaml", { file: "yaml.mjs" }),
  "workload/flood": (bench) => compare(bench, "Log flood", { file: "flood.mjs" }),
};
