// What a Node child runs before its script. Its other half is host/src/node/.

import { builtinModules } from "node:module";
import { checkOutput } from "../verdict.js";
import { receive, send } from "./channel.js";
import { failToLoad, watchEnding } from "./ending.js";
import { defineHostFunctions } from "./host-functions.js";
import { hideInternals, restoreCodeCache } from "./internals.js";
import { installLoader, runEntry, warmFileLoading, warmLoader } from "./loader.js";
import { keepLogsInOrder } from "./logs.js";
import { watchMemory } from "./memory.js";
import { useTape } from "./tape/use.js";
import { watchTraffic } from "./traffic.js";

/**
 * @typedef {object} Job
 * @property {string} entry An absolute path.
 * @property {string | null} source The entry's text, if it is no file.
 * @property {string} project
 * @property {string} input JSON text.
 * @property {[string, string][]} env What the child was not started with.
 * @property {string[]} host_functions
 * @property {"record" | "replay" | null} tape
 */

/** Removes what `node --eval` adds, so that the script sees what `node script.mjs` would give it. */
function undoEval() {
  for (const name of builtinModules) {
    const added = name !== "crypto" && name !== "process" && name !== "console";
    if (added) Reflect.deleteProperty(globalThis, name);
  }
  for (const name of ["exports", "require", "__filename", "__dirname"]) Reflect.deleteProperty(globalThis, name);
  Reflect.deleteProperty(process, "_eval");
  process.execArgv = [];
}

/** A child that was started ahead of need has time to load and compile what most steps will use. */
async function rehearse() {
  for (const name of ["stdout", "stderr"]) Reflect.get(process, name);
  require("node:fs/promises");
  checkOutput({ list: [""] });
  await warmFileLoading();
}

async function main() {
  const [, memory, memoryWithGarbage, ahead] = process.argv;
  delete process.env.STEPWELL_CHILD;
  restoreCodeCache();
  installLoader();
  keepLogsInOrder();
  watchTraffic();
  await warmLoader();
  if (ahead) await rehearse();
  undoEval();
  hideInternals();
  const ending = watchEnding(watchMemory(Number(memory), Number(memoryWithGarbage)));

  send("ready", { pid: process.pid, version: process.version });
  /** @type {Job} */
  const job = receive();

  try {
    // The folder may have been replaced since the child was started.
    process.chdir(job.project);
    for (const [name, value] of job.env) process.env[name] = value;
    process.argv = [process.argv[0], job.entry];
    Object.assign(globalThis, { input: JSON.parse(job.input), output: {} });
    defineHostFunctions(job.host_functions);
    if (job.tape) useTape(job.tape === "replay");
  } catch (error) {
    failToLoad(error);
  }
  runEntry(job.entry, job.source, ending);
}

main();
