// Drives host calls directly, with shims that leave `native` in reach. It logs one line of JSON.
//
// Each call has cases, by name. A case takes a size and gives the call's arguments, or a function
// that leads to the call. `input.only` is a call's name and a case's; without it, every case runs
// once.

import bytes from "./bytes.mjs";
import files from "./files.mjs";
import step from "./step.mjs";
import text from "./text.mjs";
import { call } from "./values.mjs";

const CALLS = { ...bytes, ...files, ...step, ...text };
const ROUNDS = input.only ? 3 : 1;

/** The fastest round, and the error if the host refused. */
function measure(name, prepare) {
  const result = { ms: Infinity };
  for (let round = 0; round < ROUNDS; round++) {
    const prepared = prepare(input.size);
    const start = performance.now();
    try {
      if (Array.isArray(prepared)) call(name, ...prepared);
      else prepared();
    } catch (error) {
      result.refusal = error.message.slice(0, 200);
    }
    result.ms = Math.min(result.ms, performance.now() - start);
  }
  return result;
}

const results = {};
for (const [name, cases] of Object.entries(CALLS)) {
  results[name] = {};
  for (const [title, prepare] of Object.entries(cases)) {
    if (!input.only || `${input.only}` === `${[name, title]}`)
      results[name][title] = measure(name, prepare);
  }
}
console.log(JSON.stringify(results));
process.exit();
