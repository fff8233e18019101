// What a host's tenants meet through the HTTP service.

import { ratio } from "../harness/report.mjs";
import { onConnections, withService } from "../harness/service.mjs";
import { median } from "../harness/timing.mjs";

const FLOODING_CONNECTIONS = 128;
const FLOOD = { tenant: "flood", code: "await new Promise((done) => setTimeout(done, 500));" };

/**
 * The milliseconds that one request takes. It must pass.
 * @param {ServiceClient} client
 * @param {object} request
 */
async function timed(client, request) {
  const start = performance.now();
  const { status, step } = await client.execute(request);
  if (step.status !== "pass")
    throw new Error(`a request got ${status}: ${JSON.stringify(step).slice(0, 500)}`);
  return performance.now() - start;
}

/** @param {Bench} bench */
function fairness({ project, quick }) {
  return withService(project, { concurrency: 16, queue: 32, heapLimitMb: 64 }, async (service) => {
    const end = performance.now() + (quick ? 2000 : 10_000);
    const flood = { served: 0, refused: 0 };
    const flooding = onConnections(service, FLOODING_CONNECTIONS, async (client) => {
      while (performance.now() < end) {
        const { status } = await client.execute(FLOOD);
        flood[status === 429 ? "refused" : "served"]++;
        if (status === 429) await new Promise((again) => setTimeout(again, 50));
      }
    });
    /** @type {number[]} */
    const waits = [];
    let refused = 0;
    await onConnections(service, 1, async (client) => {
      while (performance.now() < end) {
        await new Promise((next) => setTimeout(next, 20));
        const start = performance.now();
        const { step } = await client.execute({ tenant: "quiet", code: "output.n = 1;" });
        if (step.status === "pass") waits.push(performance.now() - start);
        else refused++;
      }
    });
    await flooding;
    const basis = `${waits.length} served; the flood had ${flood.served} served and ${flood.refused} refused with 429`;
    return [
      {
        measure: "A quiet tenant beside a flood: requests not served",
        value: refused,
        atMost: 0,
        basis,
      },
      ratio(
        "A quiet tenant beside a flood: its request against one of the flood's steps",
        median(waits),
        500,
        {
          atMost: 0.1,
          unit: "ms",
        },
      ),
    ];
  });
}

/** @param {Bench} bench */
function inlineTypeScript({ project, quick }) {
  return withService(project, {}, async (service) => {
    /** @type {{ js: number[], ts: number[] }} */
    const times = { js: [], ts: [] };
    await onConnections(service, 1, async (client) => {
      // Each request is new code, so that no cache answers for the translator.
      for (let n = 0; n < (quick ? 200 : 3000); n++) {
        times.js.push(await timed(client, { code: `const n = ${n}; return { n };` }));
        times.ts.push(
          await timed(client, { code: `const n: number = ${n}; return { n };`, language: "ts" }),
        );
      }
    });
    const [js, ts] = [median(times.js), median(times.ts)];
    const basis = `${ts.toFixed(3)} ms against ${js.toFixed(3)} ms`;
    return [
      {
        measure: "Service: what inline TypeScript costs more, in ms",
        value: ts - js,
        atMost: 1,
        basis,
      },
    ];
  });
}

export default { "service/tenants": fairness, "service/typescript": inlineTypeScript };
