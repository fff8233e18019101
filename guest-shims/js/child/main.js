// What a Node child runs before its script. Its other half is host/src/node/.

import { builtinModules } from "node:module";
import { defineGlobals } from "../core/define.js";
import { makeHost, makeMask, makeTools } from "../shared/globals.js";
import { readJson } from "../shared/json.js";
import { checkOutput } from "../verdict.js";
import { callHost } from "./calls.js";
import { ask, receive, send } from "./channel.js";
import { failToLoad, rules, watchEnding } from "./ending.js";
import { runEntry } from "./entry.js";
import { hideInternals, restoreCodeCache } from "./internals.js";
import { installLoader, warmFileLoading, warmLoader } from "./loader.js";
import { keepLogsInOrder } from "./logs.js";
import { watchMemory } from "./memory.js";
import { useTape } from "./tape/use.js";
import { watchTraffic } from "./traffic.js";

/**
 * @typedef {object} Job
 * @property {string} entry An absolute path.
 * @property {import("./entry.js").Code | null} code Null if the host must first parse it.
 * @property {string} project
 * @property {string} input JSON text.
 * @property {[string, string][]} env What the child was not started with.
 * @property {string[]} host_functions
 * @property {"record" | "replay" | null} tape
 * @property {string[]} tool_servers
 * @property {number} max_output_bytes
 */

/** @type {import("../shared/globals.js").CallHost} */
const callWithJson = async (name, argument) => readJson(await callHost(name, argument));

/**
 * Removes what `node --eval` adds, so that the script sees what `node script.mjs` would give it.
 */
function undoEval() {
  for (const name of builtinModules) {
    const added = name !== "crypto" && name !== "process" && name !== "console";
    if (added) Reflect.deleteProperty(globalThis, name);
  }
  for (const name of ["exports", "require", "__filename", "__dirname"])
    Reflect.deleteProperty(globalThis, name);
  Reflect.deleteProperty(process, "_eval");
  process.execArgv = [];
}

/** A child that was started ahead of need has time to load and compile what most steps will use. */
async function rehearse() {
  for (const name of ["stdout", "stderr"]) Reflect.get(process, name);
  require("node:fs/promises");
  checkOutput({ list: [""] }, undefined, { maxLength: 100 });
  readJson("{}");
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
    Object.assign(globalThis, { input: readJson(job.input), output: {} });
    rules.maxLength = job.max_output_bytes;
    if (job.host_functions.length > 0)
      Reflect.set(globalThis, "host", makeHost(job.host_functions, callWithJson));
    defineGlobals({
      tools: makeTools(job.tool_servers, callWithJson),
      mask: makeMask((text) => ask("mask", text)),
    });
    if (job.tape) useTape(job.tape === "replay");
    runEntry(job.entry, job.code, ending);
  } catch (error) {
    failToLoad(error);
  }
}

main();
