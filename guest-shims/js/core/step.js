// One step, from its input to its verdict.

import { coded } from "../internal/errors.js";
import { makeHost, makeMask, makeTools } from "../shared/globals.js";
import { mayGiveResult, resultOf } from "../shared/handler.js";
import { useTape } from "../tape/sandbox.js";
import { checkOutput, describeError, salvageOutput } from "../verdict.js";
import { defineGlobals } from "./define.js";
import { blames, call, start } from "./host.js";
import { isAlive, runLoop } from "./loop.js";
import { loadEntry } from "./modules/entry.js";
import { native } from "./native.js";
import { lifecycle, process } from "./process.js";
import { drain, escapes, invoke } from "./ticks.js";
import { Immediate } from "./timers.js";

const { defineProperty } = Reflect;
const toNumber = Number;
const scope = /** @type {any} */ (globalThis);
scope.input = {};
scope.output = {};

/** @type {import("../shared/globals.js").CallHost} */
const callHost = async (name, argument) => native.readJson(await start("step.callHost", name, argument));
defineGlobals({ tools: makeTools([], callHost), mask: makeMask((text) => call("step.mask", text)) });

const rules = { maxLength: 0, plainJson: native.plainJson };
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
  call("step.verdict", verdict, blame, salvageOutput(verdict, rules));
  try {
    if (isHeard("exit")) process.emit("exit", code);
  } catch {
    // The verdict has been sent.
  }
}

/** @param {unknown} [returned] */
function concludeByExitCode(returned) {
  const code = toNumber(process.exitCode ?? 0) | 0;
  conclude(code === 0 ? checkOutput(scope.output, returned, rules) : { exit: code }, code);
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

/** @param {unknown} [returned] */
function end(returned) {
  concludeByExitCode(returned);
  call("step.end");
}
lifecycle.exit = end;

/** @type {import("./modules/entry.js").Entry | undefined} */
let entry;
/** @type {{ value: unknown } | undefined} */
let input;

/** Makes `input` an ordinary global, unless an import has frozen the accessor of `preloadStep` in its place. */
function loadInput() {
  if (!input) {
    try {
      input = { value: native.readJson(call("step.input")) };
    } catch (error) {
      fail("load", error);
    }
    defineProperty(scope, "input", { value: input.value, writable: true });
  }
  return input;
}

/** Loads the script and all that it imports, and runs none of it. */
function load() {
  const begun = call("step.begin");
  if (begun[1].length > 0) scope.host = makeHost(begun[1], callHost);
  if (begun[2].length > 0) scope.tools = makeTools(begun[2], callHost);
  rules.maxLength = begun[3];
  if (begun[4]) useTape();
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
  const leading = entry.leadingImports().slice(0, most);
  for (let i = 0; i < leading.length; i++) {
    const evaluation = /** @type {Promise<void>} */ (native.evaluateModule(leading[i].record));
    if (!call("step.isRepeatable", !native.sawChance() && native.promiseState(evaluation)[0] === 1)) return i;
  }
  return leading.length;
}

/** Whether the script's top level, and then its handler, has come to an end. */
let settled = false;

/** @param {unknown} error */
function rejected(error) {
  settled = true;
  uncaught(error, "unhandledRejection");
}

/** @param {import("../shared/handler.js").Evaluated} evaluated */
function awaitResult(evaluated) {
  settled = !mayGiveResult(evaluated);
  if (settled) return;
  resultOf(evaluated).then((result) => {
    settled = true;
    // By the next turn of the event loop, a rejection that the handler left unhandled has been reported.
    if (result) new Immediate(end, [result.value]);
  }, rejected);
}

export function runStep() {
  loadInput();
  entry ??= load();
  entry.evaluate(awaitResult, rejected);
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
