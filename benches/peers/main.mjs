// Times a library that embeds an engine in Node. Usage: node main.mjs LIBRARY TASK_FILE
//
// None of them has `fetch` or `console`, so each gets the thinnest bridge that the workloads can
// use.

import { readFileSync } from "node:fs";

const [library, file] = process.argv.slice(2);
const { code, input = {}, runs } = JSON.parse(readFileSync(file, "utf8"));
const { runFresh } = await import(`./${library}.mjs`);

const program = `(async () => {
  globalThis.input = JSON.parse(inputJson);
  globalThis.output = {};
  globalThis.console = { log: hostLog };
  globalThis.fetch = async (url) => { const text = await hostFetch(url); return { json: async () => JSON.parse(text) }; };
  ${code}
  return JSON.stringify(output);
})()`;

let log = "";
/** @type {Bridge} */
const bridge = {
  log(line) {
    if (log.length < 65536) log += `${line}\n`;
  },
  fetch: async (url) => (await fetch(url)).text(),
};
const run = async () => JSON.parse(await runFresh(program, JSON.stringify(input), bridge));

const output = await run();
// Both engines speed up over their first runs.
for (const until = performance.now() + (runs > 2 ? 500 : 0); performance.now() < until; )
  await run();
const start = performance.now();
for (let done = 0; done < runs; done++) await run();
console.log(JSON.stringify({ output, ms: (performance.now() - start) / runs }));
