// One step, from its input to its verdict.

import { coded } from "../internal/errors.js";
import { useTape } from "../tape/sandbox.js";
import { checkOutput, describeError } from "../verdict.js";
import { blames, call, start } from "./host.js";
import { isAlive, runLoop } from "./loop.js";
import { leadingImports, loadEntry } from "./modules/esm.js";
import { native } from "./native.js";
import { lifecycle, process } from "./process.js";
import { drain, escapes, invoke, runMicrotasks } from "./ticks.js";

const { parse, stringify } = JSON;
const { defineProperty } = Reflect;
const scope = /** @type {any} */ (globalThis);
scope.input = {};
scope.output = {};

let exiting = false;

/** @type {(event: string) => boolean} */
const isHeard = (event) => process._events?.[event] !== undefined;

/**
 * Sends the verdict, and only then runs the `exit` handlers.
 * @param {unknown} verdict
 * @param {number} code
 * @param {number} [blame]
 */
function conclude(verdict, code, blame) {
  if (exiting) return;
  exiting = process._exiting = true;
  call("step.verdict", verdict, blame);
  try {
    if (isHeard("exit")) process.emit("exit", code);
  } catch {
    // The verdict has been sent.
  }
}

function concludeByExitCode() {
  const code = Number(process.exitCode ?? 0) | 0;
  conclude(code === 0 ? checkOutput(scope.output, native.plainJson) : { exit: code }, code);
}

/**
 * The denial or unsupported API behind an error, which a library may have wrapped in its own.
 * @param {any} error
 * @param {number} [depth]
 * @returns {number | undefined}
 */
function blameOf(error, depth = 0) {
  if (Object(error) !== error || depth > 8) return undefined;
  try {
    return blames.get(error) ?? blameOf(error.cause, depth + 1) ?? blameOf(error.errors?.[0], depth + 1);
  } catch {
    return undefined;
  }
}

/**
 * Ends the step.
 * @param {"load" | "threw"} kind
 * @param {unknown} error
 * @returns {never}
 */
function fail(kind, error) {
  conclude({ [kind]: describeError(error) }, 1, blameOf(error));
  throw call("step.end");
}

/**
 * @param {unknown} error
 * @param {string} [origin]
 */
function uncaught(error, origin = "uncaughtException") {
  try {
    if (isHeard("uncaughtExceptionMonitor")) process.emit("uncaughtExceptionMonitor", error, origin);
    if (!process.emit("uncaughtException", error, origin)) fail("threw", error);
  } catch (second) {
    fail("threw", second);
  }
}

escapes.uncaught = uncaught;
escapes.handledLate = (promise) => process.emit("rejectionHandled", promise);
escapes.unhandled = (reason, promise) => {
  if (process.emit("unhandledRejection", reason, promise)) return;
  const isError = Object(reason) === reason && Object.hasOwn(/** @type {object} */ (reason), "stack");
  const message = () => `A promise was rejected with the reason "${describeError(reason).message}", and not handled.`;
  const wrap = !isError && isHeard("uncaughtException");
  uncaught(wrap ? coded(Error, "ERR_UNHANDLED_REJECTION", message()) : reason, "unhandledRejection");
};

lifecycle.exit = () => {
  concludeByExitCode();
  call("step.end");
};

/** @param {string[]} names */
function defineHostFunctions(names) {
  /** @type {(name: string) => (argument: unknown) => Promise<unknown>} */
  const bind = (name) => async (argument) => parse(await start("step.callHost", name, stringify(argument) ?? "null"));
  scope.host = Object.freeze(Object.fromEntries(names.map((name) => [name, bind(name)])));
}

/** @type {import("./modules/esm.js").Unit | undefined} */
let entry;
/** @type {{ value: unknown } | undefined} */
let input;

/** Makes `input` an ordinary global, unless an import has frozen the accessor of `preloadStep` in its place. */
function loadInput() {
  if (!input) {
    input = { value: parse(call("step.input")) };
    defineProperty(scope, "input", { value: input.value, writable: true });
  }
  return input;
}

/** Loads the script and all that it imports, and runs none of it. */
function load() {
  const begun = call("step.begin");
  if (begun[1].length > 0) defineHostFunctions(begun[1]);
  if (begun[2]) useTape();
  try {
    return loadEntry(begun[0]);
  } catch (error) {
    return fail("load", error);
  }
}

/**
 * Does the start of a step that may be the same for the next one: loads the script, and evaluates its leading imports.
 * The host watches for anything that could differ (host/src/sandbox/warm/), and `runStep` then goes on from here.
 * @param {number} most how many imports to evaluate
 * @returns {number} how many were evaluated before anything could differ
 */
export function preloadStep(most) {
  defineProperty(scope, "input", {
    get: () => loadInput().value,
    set(value) {
      loadInput();
      defineProperty(scope, "input", { value });
    },
  });
  entry = load();
  const leading = leadingImports(entry).slice(0, most);
  for (let i = 0; i < leading.length; i++) {
    const evaluation = /** @type {Promise<void>} */ (native.evaluateModule(leading[i].record));
    if (!call("step.isRepeatable", !native.sawChance() && native.promiseState(evaluation)[0] === 1)) return i;
  }
  return leading.length;
}

export function runStep() {
  loadInput();
  entry ??= load();

  const evaluation = /** @type {Promise<void>} */ (native.evaluateModule(entry.record));
  let settled = native.promiseState(evaluation)[0] === 1;
  if (!settled) {
    const settle = () => {
      settled = true;
    };
    evaluation.then(settle, (error) => {
      settle();
      uncaught(error, "unhandledRejection");
    });
  }
  // Node evaluates a module inside a microtask, so the first microtasks come before the first ticks.
  runMicrotasks();
  drain();
  do {
    runLoop();
    if (!isHeard("beforeExit")) break;
    invoke(process.emit, process, ["beforeExit", Number(process.exitCode ?? 0)], undefined);
    drain();
  } while (isAlive());

  if (settled || process.exitCode) concludeByExitCode();
  else conclude("never_settled", 13);
}
