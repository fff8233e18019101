// The HTTP service under 64 busy connections. The client runs on the same machine, and its cost
// counts against us.

import { peakMib, residentMib } from "../harness/processes.mjs";
import { ratio } from "../harness/report.mjs";
import { onConnections, withService } from "../harness/service.mjs";
import { mean } from "../harness/timing.mjs";

const CONNECTIONS = 64;
const TRIVIAL = { code: "output.n = input.n;" };
const LIMITS = { timeout: 200, memory: 64 };
const HOSTILE = [
  { code: "for (;;);", kinds: ["timeout"] },
  // On a crowded machine the deadline can come before the memory is full.
  {
    code: "const kept = []; for (;;) kept.push(new Uint8Array(4 << 20).fill(1));",
    kinds: ["heap", "timeout"],
  },
  { code: "for (;;) console.log('x'.repeat(200));", kinds: ["timeout"] },
  // The rest make the host do the work.
  {
    code: "const s = '\\u0f71'.repeat(1900); for (;;) ('a' + s).localeCompare('A' + s);",
    kinds: ["timeout"],
  },
  {
    code: "const s = '\\ufdfa'.repeat(1e5); for (;;) ('a' + s).localeCompare('A' + s);",
    kinds: ["timeout"],
  },
  { code: "('α' + '\\u0301'.repeat(1e6)).toLocaleUpperCase('el');", kinds: ["runtime", "timeout"] },
  {
    code: "new URL('file:///' + 'a'.repeat(2e6) + '/b/..'.repeat(4e5));",
    kinds: ["runtime", "timeout"],
  },
  { code: "const dive = () => dive() + 1; try { dive(); } catch {} for (;;);", kinds: ["timeout"] },
  {
    code: "(await import('node:crypto')).scrypt('a', 'b', 64, { N: 2 ** 15, p: 999, maxmem: 2 ** 30 }, () => {});",
    kinds: ["timeout"],
  },
  { code: "await import('slow/slow.ts');", kinds: ["timeout", "runtime"] },
];
/** The parser backtracks on this for longer than it is given. */
const SLOW_TYPESCRIPT = `f${`<(a = /*${" ".repeat(5000)}*/ f`.repeat(40)}${")".repeat(40)};`;
const TOTAL_MEMORY_MB = 2048;

/**
 * Each request logs or returns its own number, so that an answer meant for another is caught.
 * @param {Service} service
 * @param {number} seconds
 * @param {(n: number) => any} requestFor
 */
async function drive(service, seconds, requestFor) {
  const tally = { served: 0, refused: 0, wrong: 0, slowest: 0 };
  const start = performance.now();
  let next = 0;
  await onConnections(service, CONNECTIONS, async (connection) => {
    while (performance.now() - start < seconds * 1000) {
      const n = next++;
      const { kinds, ...request } = requestFor(n);
      const sent = performance.now();
      const { status, step } = await connection.execute({ ...request, input: { n } });
      if (!kinds) tally.slowest = Math.max(tally.slowest, performance.now() - sent);
      const right = kinds
        ? kinds.includes(step.failure?.kind) && step.scriptLog?.startsWith(`${n}\n`)
        : step.status === "pass" && step.output?.n === n;
      const verdict = status === 429 ? "refused" : right ? "served" : "wrong";
      if (tally[verdict]++ === 0 && verdict === "wrong")
        console.error(request, JSON.stringify(step).slice(0, 500));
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
      {
        measure: "Service: wrong answers to trivial scripts",
        value: sandbox.wrong + node.wrong,
        atMost: 0,
        basis,
      },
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
  project.write("node_modules/slow/slow.ts", SLOW_TYPESCRIPT);
  return withService(project, { totalMemoryMb: TOTAL_MEMORY_MB }, async (service) => {
    await onConnections(service, 1, (connection) => connection.execute(TRIVIAL));
    const idle = residentMib(service.pid);
    /** @type {number[]} */
    const samples = [];
    const sampler = setInterval(() => samples.push(residentMib(service.pid)), 50);
    const tally = await drive(service, quick ? 3 : 30, requestFor).finally(() =>
      clearInterval(sampler),
    );
    // The first third fills pools and caches.
    const third = Math.floor(samples.length / 3);
    const [middle, last] = [mean(samples.slice(third, 2 * third)), mean(samples.slice(2 * third))];
    const basis = `${tally.served} served, ${tally.refused} refused with 429`;
    return [
      {
        measure: "Service, one request in 20 hostile: wrong answers",
        value: tally.wrong,
        atMost: 0,
        basis,
      },
      ratio("Service, one request in 20 hostile: memory, last third against middle", last, middle, {
        atMost: 1.15,
        unit: "MiB",
      }),
      ratio(
        "Service, one request in 20 hostile: peak above idle, against `totalMemoryMb`",
        peakMib(service.pid) - idle,
        TOTAL_MEMORY_MB,
        { atMost: 1, unit: "MiB" },
      ),
      {
        measure: "Service, one request in 20 hostile: milliseconds of the slowest trivial request",
        value: tally.slowest,
        atMost: 3000,
        basis,
      },
    ];
  });
}

export default { "service/throughput": throughput, "service/hostile": hostile };
