// Runs one test of test262 as a step. It leaves `output.passed` true, or says why not in
// `output.fault`.

import vm from "node:vm";

/** @type {{ input: import("./run.mjs").Test, output: { passed?: boolean, fault?: string } }} */
const { input: test, output: result } = /** @type {any} */ (globalThis);
// A test may delete or replace any built-in.
const { runInContext, runInThisContext, createContext, Script } = vm;
const { apply } = Reflect;
const { transfer } = ArrayBuffer.prototype;
const { DONT_CONTEXTIFY, USE_MAIN_CONTEXT_DEFAULT_LOADER } = /** @type {any} */ (vm.constants);
const place = { filename: test.file, importModuleDynamically: USE_MAIN_CONTEXT_DEFAULT_LOADER };

/**
 * Gives a realm the `$262` that tests expect of their host.
 * @param {any} global
 * @param {(source: string) => unknown} evalScript
 */
function equip(global, evalScript) {
  /** @type {(buffer: ArrayBuffer) => void} */
  const detachArrayBuffer = (buffer) => void (buffer.detached || apply(transfer, buffer, []));
  global.$262 = { global, evalScript, createRealm, detachArrayBuffer };
  return global.$262;
}

function createRealm() {
  const global = createContext(DONT_CONTEXTIFY);
  return equip(global, (source) => runInContext(source, global, place));
}

const modes = test.modes;
let unfinished = modes.length;

/** @param {string} [fault] */
function finish(fault) {
  if (fault) result.fault ??= fault;
  result.passed = --unfinished === 0 && !result.fault;
}

/** @type {(error: any, phase: string) => void} */
function threw(error, phase) {
  const { negative } = test;
  const isLate = negative?.phase === "parse" && phase === "runtime";
  const isExpected = negative && error?.constructor?.name === negative.type && !isLate;
  finish(isExpected ? undefined : `${error?.constructor?.name}: ${error?.message ?? error}`);
}

function returned() {
  if (test.negative) finish(`no ${test.negative.type} was thrown`);
  else if (!test.isAsync) finish();
}

/**
 * @param {ReturnType<typeof equip>} realm
 * @param {string} mode
 */
function run({ global, evalScript }, mode) {
  global.print = (/** @type {string} */ text) =>
    test.isAsync && finish(text === "Test262:AsyncTestComplete" ? undefined : text);
  evalScript(test.harness);
  if (mode === "module") {
    import(test.file).then(returned, (error) => threw(error, ""));
    return;
  }
  const source = mode === "strict" ? `"use strict";${test.source}` : test.source;
  let phase = "parse";
  try {
    if (test.negative) new Script(source);
    phase = "runtime";
    evalScript(source);
  } catch (error) {
    threw(error, phase);
    return;
  }
  returned();
}

process.on("unhandledRejection", () => {});
// The first mode runs among the shims. A second gets a realm of its own, which costs less than
// another step.
const second = modes.length > 1 ? createRealm() : undefined;
if (second) run(second, modes[1]);
run(
  equip(globalThis, (source) => runInThisContext(source, place)),
  modes[0],
);
