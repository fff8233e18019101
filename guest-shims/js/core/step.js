// One step, from its input to its verdict.

import { coded } from "../internal/errors.js";
import { makeHost, makeMask, makeTools } from "../shared/globals.js";
import { mayGiveResult, resultOf } from "../shared/handler.js";
import { useTape } from "../tape/sandbox.js";
import { checkOutput, describeError, salvageOutput } from "../verdict.js";
import { defineGlobals } from "./define.js";
import { beginRecordingEnv, endRecordingEnv } from "./env.js";
import { blames, call, start } from "./host.js";
import { isAlive, runLoop } from "./loop.js";
import { importAhead, loadEntry } from "./modules/entry.js";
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
const callHost = async (name, argument) =>
  native.readJson(await start("step.callHost", name, argument));
defineGlobals({
  tools: makeTools([], callHost),
  mask: makeMask((text) => call("step.mask", text)),
});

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
    return (
      blames.get(error) ?? blameOf(error.cause, depth + 1) ?? blameOf(error.errors?.[0], depth + 1)
    );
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
    if (isHeard("uncaughtExceptionMonitor"))
      process.emit("uncaughtExceptionMonitor", error, origin);
    if (!process.emit("uncaughtException", error, origin)) fail("threw", error);
  } catch (second) {
    fail("threw", second);
  }
}

escapes.uncaught = uncaught;
escapes.handledLate = (promise) => process.emit("rejectionHandled", promise);
escapes.unhandled = (reason, promise) => {
  if (process.emit("unhandledRejection", reason, promise)) return;
  const isError =
    Object(reason) === reason && Object.hasOwn(/** @type {object} */ (reason), "stack");
  const message = () =>
    `A promise was rejected with the reason "${describeError(reason).message}", and not handled.`;
  const wrap = !isError && isHeard("uncaughtException");
  uncaught(
    wrap ? coded(Error, "ERR_UNHANDLED_REJECTION", message()) : reason,
    "unhandledRejection",
  );
};

/** @param {unknown} [returned] */
function end(returned) {
  concludeByExitCode(returned);
  call("step.end");
}
lifecycle.exit = end;

/** @type {import("./modules/entry.js").Entry | undefined} */
let entry;
/** It is made before the snapshot, and filled in once. */
const input = { value: /** @type {unknown} */ (undefined), writable: true };
let hasInput = false;

/**
 * Makes `input` an ordinary global, unless an import has frozen the accessor of `preloadStep` in
 * its place.
 */
function loadInput() {
  if (!hasInput) {
    try {
      input.value = native.readJson(call("step.input"));
    } catch (error) {
      fail("load", error);
    }
    hasInput = true;
    if (isWarm) defineProperty(scope, "input", input);
    else scope.input = input.value;
  }
  return input;
}

/** @type {string | undefined} */
let scriptPath;
let isWarm = false;

/** Gives the script its globals. @returns {string} its path */
function begin() {
  const begun = call("step.begin");
  if (begun[1].length > 0) scope.host = makeHost(begun[1], callHost);
  if (begun[2].length > 0) scope.tools = makeTools(begun[2], callHost);
  rules.maxLength = begun[3];
  if (begun[4]) useTape();
  return begun[0];
}

/**
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function loading(work) {
  try {
    return work();
  } catch (error) {
    return fail("load", error);
  }
}

/**
 * Loads and evaluates a set of imports, for any script that has them. The host ends this if it does
 * anything that belongs to one step (host/src/sandbox/engine/warm/), and otherwise keeps the memory
 * for `runStep` to go on from.
 * @param {number} mostMoves
 * @returns {number} 1 if every move went well
 */
export function preloadStep(mostMoves) {
  defineProperty(scope, "input", {
    get: () => loadInput().value,
    set(value) {
      loadInput();
      defineProperty(scope, "input", { value });
    },
  });
  isWarm = true;
  scriptPath = begin();
  beginRecordingEnv();
  native.stopClock();
  const moves = importAhead(call("warm.imports"), scriptPath);
  for (let made = 0; made < mostMoves; made++) {
    const move = loading(() => moves.next());
    if (move.done) break;
    if (!move.value || native.usedClockOrRandom()) return 0;
    call("warm.moved");
  }
  return 1;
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
    // By the next turn of the event loop, a rejection that the handler left unhandled has been
    // reported.
    if (result) new Immediate(end, [result.value]);
  }, rejected);
}

/** @returns {number} 1 if it has stopped for the host to look for a warm start. If there is none, it is run again. */
export function runStep() {
  if (!entry) {
    if (isWarm) endRecordingEnv();
    const path = scriptPath ?? begin();
    entry = loading(() => loadEntry(path));
    const imports = isWarm ? [] : loading(entry.imports);
    if (imports.length > 0 && call("warm.offer", imports)) return 1;
  }
  loadInput();
  loading(entry.link);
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
  return 0;
}
