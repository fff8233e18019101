// Every host call, with awkward input of one size and of ten times it. A test fails if a call has
// no case here.

import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { peakMib, residentMib } from "../harness/processes.mjs";
import { beside } from "../harness/project.mjs";
import { short } from "../harness/report.mjs";
import { withService } from "../harness/service.mjs";
import { execute } from "../harness/timing.mjs";

const SIZE = 100_000;
/** Smaller figures are mostly noise, and count as these. */
const [LEAST_MS, LEAST_MIB] = [0.5, 4];

/** @typedef {{ ms: number, mib: number, refusal?: string }} Cost */

/** @param {Project} project @returns {Promise<string>} the path of shims that let a script make any host call */
async function openShims(project) {
  await execute(process.execPath, [beside("../guest-shims/bundle.mjs"), project.root]);
  const file = join(project.root, "shims.js");
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace('Reflect.deleteProperty(globalThis, "native");', ""),
  );
  return file;
}

/** @param {Service} service @param {number} port @param {object} allow */
async function measureAll(service, port, allow) {
  const client = service.connect();
  /** @param {number} size @param {string[]} [only] */
  const run = async (size, only) => {
    const { step } = await client.execute({
      path: "host-calls/main.mjs",
      input: { size, only, port },
      allow,
      timeout: 300_000,
    });
    if (step.status !== "pass")
      throw new Error(`${only} at ${size}: ${JSON.stringify(step).slice(0, 500)}`);
    return JSON.parse(step.scriptLog ?? "");
  };
  /** @param {number} size @param {string} name @param {string} title @returns {Promise<Cost>} */
  const cost = async (size, name, title) => {
    // This sets the kernel's high-water mark back to what is resident now.
    writeFileSync(`/proc/${service.pid}/clear_refs`, "5");
    const before = residentMib(service.pid);
    const result = (await run(size, [name, title]))[name][title];
    return { ...result, mib: peakMib(service.pid) - before };
  };
  const rows = [];
  for (const [name, cases] of Object.entries(await run(100))) {
    for (const title of Object.keys(cases)) {
      const [small, large] = [await cost(SIZE, name, title), await cost(10 * SIZE, name, title)];
      rows.push({ name: `${name}, ${title}`, small, large });
    }
  }
  client.close();
  return rows;
}

/** @param {Bench} bench @returns {Promise<Figure[]>} */
async function hostCalls({ project }) {
  const server = createServer((request, response) =>
    request.resume().on("end", () => response.end("{}")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const allow = { write: ["scratch"], net: [`127.0.0.1:${port}`], connect: [`127.0.0.1:${port}`] };
  project.write("scratch/keep", "");
  const extra = { allow, env: { STEPWELL_SHIMS: await openShims(project) } };
  const rows = await withService(
    project,
    {},
    (service) => measureAll(service, port, allow),
    extra,
  ).finally(() => server.close().closeAllConnections());
  /** @typedef {{ name: string, small: Cost, large: Cost }} Row */
  for (const { name, small, large } of /** @type {Row[]} */ (rows)) {
    const both = [small, large]
      .map((cost) => `${short(cost.ms)} ms, ${short(cost.mib)} MiB`)
      .join("; ");
    console.error(`  ${name}: ${both}${large.refusal ? ` (${large.refusal.slice(0, 40)})` : ""}`);
  }
  /** @param {string} measure @param {number} atMost @param {(row: Row) => number} score @returns {Figure} */
  const worst = (measure, atMost, score) => {
    const [row] = /** @type {Row[]} */ (rows).toSorted((a, b) => score(b) - score(a));
    return {
      measure: `Host calls: ${measure}`,
      value: score(row),
      atMost,
      basis: `${row.name}, of ${rows.length} cases`,
    };
  };
  return [
    worst("most time for ten times the input", 12, ({ small, large }) =>
      large.refusal ? 0 : large.ms / Math.max(small.ms, LEAST_MS),
    ),
    worst(
      "most memory for ten times the input",
      12,
      (row) => row.large.mib / Math.max(row.small.mib, LEAST_MIB),
    ),
    worst("milliseconds of the slowest refusal", 100, (row) =>
      row.large.refusal ? row.large.ms : 0,
    ),
  ];
}

export default { "host-calls": hostCalls };
