// One service runs steps that end in every way, and must be left as it was.

import { setTimeout as sleep } from "node:timers/promises";
import { descriptors, residentMib, workingIn, zombiesOf } from "../harness/processes.mjs";
import { ratio } from "../harness/report.mjs";
import { onConnections, withService } from "../harness/service.mjs";
import { median } from "../harness/timing.mjs";

const PHASES = 10;
const CONNECTIONS = 8;
const WAIT = "setInterval(() => {}, 1000);";
/** Every Node step leaves this for the reaper. */
const ORPHAN = `(await import("node:child_process")).spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).unref();`;

const ENDINGS = [
  { kind: undefined, code: "console.log(input.n); output.n = input.n;" },
  {
    kind: undefined,
    code: "await new Promise((wake) => setTimeout(wake, 1)); output.n = input.n;",
  },
  { kind: "runtime", code: "throw new Error('boom');" },
  { kind: "runtime", code: "Promise.reject(new Error('boom'));" },
  { kind: "timeout", code: WAIT, timeout: 5 },
  { kind: "timeout", code: "for (;;);", timeout: 2 },
  {
    kind: "heap",
    code: "const kept = []; for (;;) kept.push(new Uint8Array(1 << 20).fill(1));",
    memory: 8,
  },
  { kind: "cancelled", code: WAIT },
];

/**
 * Whether the step ended as it should. A cancelled one shows only in what is left behind.
 * @param {Service} service
 * @param {ServiceClient} connection
 * @param {string} backend
 * @param {number} n
 */
async function runStep(service, connection, backend, n) {
  const { kind, code, ...limits } = ENDINGS[n % ENDINGS.length];
  const request = {
    backend,
    code: backend === "node" ? ORPHAN + code : code,
    input: { n },
    ...limits,
  };
  if (kind === "cancelled") {
    const doomed = service.connect();
    const answered = await Promise.race([
      doomed.execute(request),
      sleep(backend === "node" ? 300 : 3),
    ]);
    doomed.close();
    return !answered;
  }
  const { step } = await connection.execute(request);
  return step.failure?.kind === kind && (kind !== undefined || step.output?.n === n);
}

/** @param {Bench} bench */
async function soak({ project, quick }) {
  const totals = quick ? { sandbox: 1000, node: 20 } : { sandbox: 50_000, node: 500 };
  const done = { sandbox: 0, node: 0 };
  /** @type {{ mib: number, open: number }[]} */
  const after = [];
  let wrong = 0;
  let strays = 0;

  await withService(project, {}, async (service) => {
    for (let phase = 1; phase <= PHASES; phase++) {
      for (const backend of /** @type {const} */ (["sandbox", "node"])) {
        await onConnections(service, CONNECTIONS, async (connection) => {
          while (done[backend] < (totals[backend] * phase) / PHASES) {
            if (!(await runStep(service, connection, backend, done[backend]++))) wrong++;
          }
        });
      }
      await sleep(quick ? 200 : 1000);
      // Each child started ahead of need is a reaper and a Node, and holds five of the service's
      // descriptors.
      const running = workingIn(project.root);
      const spares = running.filter((name) => name === "stepwell-reaper").length;
      after.push({ mib: residentMib(service.pid), open: descriptors(service.pid) - 5 * spares });
      strays += running.filter((name) => name === "sleep").length + zombiesOf(service.pid);
    }
  });
  await sleep(500);
  strays += workingIn(project.root).length;

  // The first phase fills pools and caches.
  const [early, late] = [after.slice(1, 4), after.slice(-3)];
  /** @param {typeof after} samples */
  const level = (samples) => median(samples.map(({ mib }) => mib));
  const basis = `${totals.sandbox.toLocaleString("en")} sandbox and ${totals.node} Node steps`;
  return [
    { measure: "Soak: steps with a wrong result", value: wrong, atMost: 0, basis },
    ratio("Soak: memory at the end against early on", level(late), level(early), {
      atMost: 1.1,
      unit: "MiB",
    }),
    {
      measure: "Soak: descriptors gained",
      value: after[PHASES - 1].open - early[0].open,
      atMost: 0,
      basis,
    },
    { measure: "Soak: stray processes", value: strays, atMost: 0, basis },
  ];
}

export default { soak };
