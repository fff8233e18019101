// What Temporal adds to a run: its development server, one worker and the caller, all on this
// machine.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { short } from "../harness/report.mjs";
import { execute, medians, timeProcess } from "../harness/timing.mjs";

/** @type {(running: Promise<unknown>) => Promise<boolean>} */
const succeeds = (running) => running.then(Boolean, () => false);

/** @returns {Promise<number>} */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * Calls `use` while a command runs, and stops the command afterwards.
 * @template T
 * @param {Project} project
 * @param {string[]} command
 * @param {() => Promise<T>} use
 */
async function whileRunning(project, [program, ...args], use) {
  const child = spawn(program, args, { ...project.options(), stdio: "ignore" });
  const closed = once(child, "close");
  try {
    return await Promise.race([
      use(),
      closed.then(() => Promise.reject(new Error(`${program} ${args[0]} ended`))),
    ]);
  } finally {
    child.kill();
    await closed;
  }
}

/** By default the server hands on tasks 20 times a second, and a run has three in turn. */
const UNTHROTTLED = "--dynamic-config-value history.transferProcessorMaxPollRPS=1000";

/** @param {Bench} bench @param {string} label @param {string} settings flags for the server */
async function dispatch({ project, quick, rounds }, label, settings) {
  const ask = (/** @type {string} */ program, /** @type {string} */ args) =>
    succeeds(execute(program, args.split(" "), project.options()));
  if (!(await ask("temporal", "--version")) || !(await ask(project.binary, "worker --help"))) {
    console.error(
      "Temporal is left out: it needs `temporal` on PATH, and a binary with the feature",
    );
    return [];
  }
  const flows = quick ? 10 : 100;
  for (let n = 0; n < flows; n++)
    project.writeFlow(`sent/${n}.yaml`, [{ script: { path: "../trivial.mjs" } }]);
  const port = await freePort();
  const remote = ["--temporal", `127.0.0.1:${port}`];
  const eachFlow = (/** @type {string[]} */ flags) => async () =>
    (await timeProcess(project, [project.binary, "run", "sent", "--json", ...flags], 1)) / flows;

  const server = `temporal server start-dev --headless --ip 127.0.0.1 --port ${port} --log-level never ${settings}`;
  const [local, inTurn, atOnce] = await whileRunning(
    project,
    server.trim().split(" "),
    async () => {
      for (
        let tries = 0;
        !(await ask("temporal", `workflow count --address ${remote[1]}`));
        tries++
      ) {
        if (tries === 100) throw new Error("Temporal's server did not start");
        await sleep(200);
      }
      const measures = [["--jobs", "1"], ["--jobs", "1", ...remote], remote].map(eachFlow);
      return whileRunning(project, [project.binary, "worker", ...remote], () =>
        medians(rounds, measures),
      );
    },
  );
  return [
    {
      measure: `${label}: ms added to a flow, one at a time`,
      value: inTurn - local,
      basis: `${short(inTurn)} against ${short(local)} ms`,
    },
    {
      measure: `${label}: flows a second, ${flows} at once`,
      value: 1000 / atOnce,
      basis: `${short(atOnce)} ms each`,
    },
  ];
}

/** @type {Record<string, (bench: Bench) => Promise<Figure[]>>} */
export default {
  "temporal/dispatch": (bench) => dispatch(bench, "Temporal", ""),
  "temporal/unthrottled": (bench) => dispatch(bench, "Temporal, unthrottled", UNTHROTTLED),
};
