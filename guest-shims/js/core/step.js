// One step, from its input to its verdict.

import { coded } from "../internal/errors.js";
import { checkOutput, describeError } from "../verdict.js";
import { blames, call, start } from "./host.js";
import { isAlive, runLoop } from "./loop.js";
import { loadEntry } from "./modules/esm.js";
import { native } from "./native.js";
import { lifecycle, process } from "./process.js";
import { drain, escapes, invoke, runMicrotasks } from "./ticks.js";

const { parse, stringify } = JSON;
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
  if (isHeard("exit")) process.emit("exit", code);
}

function concludeByExitCode() {
  const code = Number(process.exitCode ?? 0) & 0xff;
  conclude(code === 0 ? checkOutput(scope.output) : { exit: code }, code);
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
 * Ends the step. It does not return.
 * @param {"load" | "threw"} kind
 * @param {unknown} error
 */
function fail(kind, error) {
  try {
    conclude({ [kind]: describeError(error) }, 1, blameOf(error));
  } finally {
    call("step.end");
  }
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
  try {
    concludeByExitCode();
  } finally {
    call("step.end");
  }
};

/** @param {string[]} names */
function defineHostFunctions(names) {
  /** @type {(name: string) => (argument: unknown) => Promise<unknown>} */
  const bind = (name) => async (argument) => parse(await start("step.callHost", name, stringify(argument) ?? "null"));
  scope.host = Object.freeze(Object.fromEntries(names.map((name) => [name, bind(name)])));
}

export function runStep() {
  const begun = call("step.begin");
  if (begun[0] !== "{}") scope.input = parse(begun[0]);
  if (begun[2].length > 0) defineHostFunctions(begun[2]);
  let entry = 0;
  try {
    entry = loadEntry(begun[1]);
  } catch (error) {
    fail("load", error);
  }

  const evaluation = /** @type {Promise<void>} */ (native.evaluateModule(entry));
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
