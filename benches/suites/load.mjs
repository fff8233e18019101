// The HTTP service under 64 busy connections. The client runs on the same machine, and its cost counts against us.

import { residentMib } from "../harness/processes.mjs";
import { ratio } from "../harness/report.mjs";
import { onConnections, withService } from "../harness/service.mjs";
import { mean } from "../harness/timing.mjs";

const CONNECTIONS = 64;
const TRIVIAL = { code: "output.n = input.n;" };
const LIMITS = { timeout: 200, memory: 64 };
const HOSTILE = [
  { code: "for (;;);", kinds: ["timeout"] },
  // On a crowded machine the deadline can come before the memory is full.
  { code: "const kept = []; for (;;) kept.push(new Uint8Array(4 << 20).fill(1));", kinds: ["heap", "timeout"] },
  { code: "for (;;) console.log('x'.repeat(200));", kinds: ["timeout"] },
];

/**
 * Each request logs or returns its own number, so that an answer meant for another is caught.
 * @param {Service} service
 * @param {number} seconds
 * @param {(n: number) => any} requestFor
 */
async function drive(service, seconds, requestFor) {
  const tally = { served: 0, refused: 0, wrong: 0 };
  const start = performance.now();
  let next = 0;
  await onConnections(service, CONNECTIONS, async (connection) => {
    while (performance.now() - start < seconds * 1000) {
      const n = next++;
      const { kinds, ...request } = requestFor(n);
      const { status, step } = await connection.execute({ ...request, input: { n } });
      const right = kinds
        ? kinds.includes(step.failure?.kind) && step.scriptLog?.startsWith(`${n}\n`)
        : step.status === "pass" && step.output?.n === n;
      const verdict = status === 429 ? "refused" : right ? "served" : "wrong";
      if (tally[verdict]++ === 0 && verdict === "wrong") console.error(request, JSON.stringify(step).slice(0, 500));
    }
  });
  return { ...tally, rate: (tally.served * 1000) / (performance.now() - start) };
}

/** @param {Bench} bench */
function throughput({ project, quick }) {
  return withService(project, {}, async (service) => {
    /** @param {string} backend */
    const run = (backend) => drive(service, quick ? 1 : 30, () => ({ ...TRIVIAL, backend }));
    const [sandbox, node] = [await run("sandbox"), await run("node")];
    const basis = `${sandbox.served + node.served} served`;
    return [
      ratio("Service: requests a second, sandbox against Node", sandbox.rate, node.rate, {
        atLeast: 100,
        unit: "a second",
      }),
      { measure: "Service: wrong answers to trivial scripts", value: sandbox.wrong + node.wrong, atMost: 0, basis },
    ];
  });
}

/** @param {Bench} bench */
function hostile({ project, quick }) {
  /** @param {number} n */
  const requestFor = (n) => {
    if (n % 20 !== 19) return { ...TRIVIAL, ...LIMITS };
    const { code, kinds } = HOSTILE[Math.floor(n / 20) % HOSTILE.length];
    return { code: `console.log(input.n); ${code}`, kinds, ...LIMITS };
  };
  return withService(project, {}, async (service) => {
    /** @type {number[]} */
    const samples = [];
    const sampler = setInterval(() => samples.push(residentMib(service.pid)), 50);
    const tally = await drive(service, quick ? 3 : 30, requestFor).finally(() => clearInterval(sampler));
    // The first third fills pools and caches.
    const third = Math.floor(samples.length / 3);
    const [middle, last] = [mean(samples.slice(third, 2 * third)), mean(samples.slice(2 * third))];
    const basis = `${tally.served} served, ${tally.refused} refused with 429`;
    return [
      { measure: "Service, one request in 20 hostile: wrong answers", value: tally.wrong, atMost: 0, basis },
      ratio("Service, one request in 20 hostile: memory, last third against middle", last, middle, {
        atMost: 1.15,
        unit: "MiB",
      }),
    ];
  });
}

export default { "service/throughput": throughput, "service/hostile": hostile };
