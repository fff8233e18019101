// The figures that Stepwell is held to. Each is a ratio of two things measured in turn, or a size.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { cores, peakMib, proportionalMib } from "../harness/processes.mjs";
import { repeated } from "../harness/project.mjs";
import { ratio, short } from "../harness/report.mjs";
import { onConnections, withService } from "../harness/service.mjs";
import { median, medians, timeProcess } from "../harness/timing.mjs";

const TRIVIAL = { file: "trivial.mjs" };
const TRIVIAL_STEP = { script: { path: TRIVIAL.file } };

/** @param {Bench} bench */
const bareNode =
  ({ contenders, quick }, workload = TRIVIAL) =>
  () =>
    contenders.node.time(workload, quick ? 3 : 30);

/** @param {Bench} bench */
async function sandboxStep(bench) {
  const { sandbox, isolate } = bench.contenders;
  const [ours, node, fresh] = await medians(bench.rounds, [
    () => sandbox.time(TRIVIAL, 2000),
    bareNode(bench),
    () => isolate?.time(TRIVIAL, bench.quick ? 10 : 200),
  ]);
  const measure = "Trivial sandbox step in a flow of 2,000";
  return [
    ratio(`${measure}, against a Node process`, ours, node, { atMost: 1 / 400 }),
    ...(isolate
      ? [ratio(`${measure}, against a fresh isolated-vm isolate`, ours, fresh, { atMost: 1 / 10 })]
      : []),
  ];
}

/** @param {Bench} bench */
async function twoCores({ project, quick, rounds }) {
  const usable = cores();
  if (usable.length < 2) return [];
  const [flows, steps] = [8, quick ? 200 : 5000];
  const step = { script: { path: `../${TRIVIAL.file}` } };
  for (let flow = 0; flow < flows; flow++)
    project.writeFlow(`many/${flow}.yaml`, repeated(steps, step));
  /** @param {number} count */
  const stepsASecond = (count) => async () => {
    const command = [project.binary, "run", "many", "--json", "--jobs", `${count}`];
    const ms = await timeProcess(
      project,
      ["taskset", "-c", usable.slice(0, count).join(), ...command],
      1,
    );
    return (flows * steps * 1000) / ms;
  };
  // A virtual machine's neighbours disturb this figure most, so it gets more rounds.
  const [two, one] = await medians(3 * rounds, [stepsASecond(2), stepsASecond(1)]);
  return [
    ratio("Sandbox steps a second, two cores against one", two, one, {
      atLeast: 1.7,
      unit: "a second",
    }),
  ];
}

/** @param {Bench} bench */
async function wholeProcess(bench) {
  const exec = () => timeProcess(bench.project, [bench.project.binary, "exec", TRIVIAL.file], 10);
  // Short turns, so that both sides meet the machine at the same speed.
  const [ours, node] = await medians(10 * bench.rounds, [
    exec,
    () => bench.contenders.node.time(TRIVIAL, 3),
  ]);
  return [
    ratio("`stepwell exec trivial.mjs`, against `node trivial.mjs`", ours, node, { atMost: 0.2 }),
  ];
}

/** @param {Bench} bench */
async function nodeInAFlow(bench) {
  // The 2,000 steps are spread over the rounds.
  const steps = () => bench.contenders.child.time(TRIVIAL, bench.quick ? 10 : 2000 / bench.rounds);
  const [ours, node] = await medians(bench.rounds, [steps, bareNode(bench)]);
  return [
    ratio("Node step, back to back in a flow, against a Node process", ours, node, {
      atMost: 1.25,
    }),
  ];
}

/** @param {Bench} bench */
async function nodeAlone(bench) {
  const step = async () =>
    (await bench.project.report(["exec", TRIVIAL.file, "--backend", "node"])).steps[0].durationMs;
  const [ours, node] = await medians(bench.quick ? 3 : 60, [
    step,
    () => bench.contenders.node.time(TRIVIAL, 1),
  ]);
  return [
    ratio("Node step with no child started ahead, against a Node process", ours, node, {
      atMost: 1.25,
    }),
  ];
}

/** @param {Bench} bench */
async function nodeAhead(bench) {
  const steps = async () => {
    const report = await bench.project.replay(
      "node",
      repeated(bench.quick ? 5 : 20, TRIVIAL_STEP, { wait: 150 }),
    );
    /** @type {Step[]} */
    const all = report.steps;
    const scripts = all.filter((step) => step.kind === "script");
    return median(scripts.slice(1).map((step) => step.durationMs));
  };
  const [ours, node] = await medians(bench.rounds, [steps, bareNode(bench)]);
  return [
    ratio("Node step with a child started ahead, against a Node process", ours, node, {
      atMost: 0.25,
    }),
  ];
}

/** @param {Bench} bench */
function parked({ project, quick }) {
  const count = quick ? 200 : 1000;
  const code =
    "output.from = Date.now(); await new Promise((wake) => setTimeout(wake, input.ms)); output.to = Date.now();";
  // The service sets each step's whole limit aside, and would queue most of them at the default.
  return withService(
    project,
    { concurrency: count, heapLimitMb: 16, totalMemoryMb: 16 * count },
    async (service) => {
      /** @param {number} connections @param {number} ms */
      const park = (connections, ms) =>
        onConnections(service, connections, (to) => to.execute({ code, input: { ms } }));
      await park(1, 0);
      const idle = proportionalMib(service.pid);
      const ms = quick ? 3000 : 6000;
      const parking = park(count, ms);
      await sleep(ms * 0.75);
      const [when, full] = [Date.now(), proportionalMib(service.pid)];
      const waiting = (await parking).filter(
        ({ step }) => step.output?.from <= when && when <= step.output.to,
      ).length;
      if (waiting < count)
        throw new Error(`only ${waiting} of ${count} steps were waiting at once`);
      const each = ((full - idle) * 2 ** 20) / 1e6 / count;
      const basis = `${short(idle)} MiB idle, ${short(full)} MiB with ${count}`;
      return [
        {
          measure: "MB (PSS) for each sandbox step waiting on a timer",
          value: each,
          atMost: 1,
          basis,
        },
      ];
    },
  );
}

/** @param {Bench} bench */
async function secrets({ project, quick }) {
  const names = Array.from({ length: 20 }, (_, index) => `TOKEN_${index}`);
  /** @param {string} name */
  const valueFor = (name) => createHash("sha256").update(name).digest("base64url");
  const known = Object.fromEntries(
    names.map((name) => [`STEPWELL_SECRET_${name}`, valueFor(name)]),
  );
  const env = Object.fromEntries(names.map((name) => [name, `{{secret:${name}}}`]));
  const rows = [];
  for (const backend of ["sandbox", "node"]) {
    /** @param {object} [step] @param {Variables} [variables] */
    const flood = (step, variables) => async () =>
      (await project.replay(backend, [{ script: { path: "flood.mjs", ...step } }], variables))
        .durationMs;
    const [twenty, none] = await medians(quick ? 1 : 9, [flood({ env }, known), flood()]);
    rows.push(
      ratio(`Log flood with 20 secrets against none, \`${backend}\` backend`, twenty, none, {
        atMost: 2,
      }),
    );
  }
  return rows;
}

/** @param {Bench} bench */
async function longFlow({ project, quick, rounds }) {
  const sizes = quick ? [30_000, 3000] : [100_000, 10_000];
  const peaks = sizes.map(() => 0);
  /** @param {number} steps @param {number} index */
  const run = (steps, index) => {
    const flow = project.writeFlow(`long-${steps}.yaml`, repeated(steps, TRIVIAL_STEP));
    return async () => {
      const start = performance.now();
      const args = ["run", flow, "--json"];
      const child = spawn(project.binary, args, {
        ...project.options(),
        stdio: ["ignore", "pipe", "inherit"],
      });
      // The report is larger than the pipe, so the process is still there to be read while it is
      // written.
      child.stdout.on("data", () => {
        peaks[index] = Math.max(peaks[index], peakMib(Number(child.pid)) || 0);
      });
      const [code] = await once(child, "close");
      if (code !== 0) throw new Error(`the flow of ${steps} steps failed`);
      return performance.now() - start;
    };
  };
  const times = await medians(rounds, sizes.map(run));
  const measure = `A flow of ${sizes.map((size) => size.toLocaleString("en")).join(" steps against ")}`;
  return [
    ratio(`${measure}: time`, times[0], times[1], { atMost: 11 }),
    ratio(`${measure}: memory`, peaks[0], peaks[1], { atMost: 11, unit: "MiB" }),
  ];
}

export default {
  "target/sandbox-step": sandboxStep,
  "target/two-cores": twoCores,
  "target/exec": wholeProcess,
  "target/node-flow": nodeInAFlow,
  "target/node-alone": nodeAlone,
  "target/node-ahead": nodeAhead,
  "target/parked": parked,
  "target/secrets": secrets,
  "target/long-flow": longFlow,
};
