// Fixes the verdict at the moment that the script ends, before its `exit` handlers run.

import url from "node:url";
import { mayGiveResult, resultOf } from "../shared/handler.js";
import { checkOutput, describeError, salvageOutput } from "../verdict.js";
import { ask } from "./channel.js";
import { revealPlace } from "./internals.js";
import { reportBytes } from "./traffic.js";

/**
 * What becomes of the entry module.
 * @typedef {object} Ending
 * @property {() => void} linked
 * @property {(entry: import("../shared/handler.js").Evaluated) => void} evaluated
 * @property {(error: unknown) => void} rejected
 */

const { apply } = Reflect;
const global = /** @type {any} */ (globalThis);
const node = /** @type {any} */ (process);
const { setImmediate } = globalThis;
const { emit, exit, nextTick, reallyExit } = node;

const SYNTAX_PLACE = /^((?:file:\/\/)?\/.*):(\d+)\n.*\n(?:([ \t]*)\^)?/;

/** @type {import("../verdict.js").Rules} */
export const rules = { maxLength: 0, plainJson: undefined };

let fixed = false;

/**
 * Sends the verdict, unless one has been sent. With no handler left to run, Node's orderly teardown
 * is skipped.
 * @param {() => object | string} judge
 */
function fix(judge) {
  if (fixed) return;
  fixed = true;
  reportBytes();
  // Packages such as signal-exit hear of the end by wrapping these two.
  const last =
    node.listenerCount("exit") === 0 && node.emit === ownEmit && node.reallyExit === leave;
  const verdict = judge();
  ask("verdict", { verdict, partial_output: salvageOutput(verdict, rules) });
  if (last) leave(0);
}

/**
 * Stands for `process.reallyExit`, after which no JavaScript runs.
 * @param {number} code
 */
function leave(code) {
  try {
    if (fixed) ask("leaving", null);
  } finally {
    apply(reallyExit, node, [code]);
  }
}

/** @param {any} error */
function describe(error) {
  const thrown = describeError(error);
  try {
    if (!(error instanceof SyntaxError)) return thrown;
    revealPlace(error);
    const [, file, line, indent = ""] = SYNTAX_PLACE.exec(`${error.stack}`) ?? [];
    if (!file) return thrown;
    const path = file.startsWith("/") ? file : url.fileURLToPath(file);
    thrown.stack = `at ${path}:${line}:${indent.length + 1}\n${thrown.stack}`.trimEnd();
  } catch {
    // The error is the script's own, and does not want to be read.
  }
  return thrown;
}

/**
 * Ends the child before Node would print the error into the step's log.
 * @param {"load" | "threw"} kind
 * @param {unknown} error
 */
function fail(kind, error) {
  fix(() => ({ __proto__: null, [kind]: describe(error) }));
  try {
    apply(exit, node, [1]);
  } finally {
    leave(1);
  }
}

/** @param {unknown} error */
export function failToLoad(error) {
  fail("load", error);
}

/** @type {Function | undefined} */
let ownEmit;

/**
 * Listeners can be removed or run out of turn, so this wraps `process.emit`, which Node calls for
 * all of these events.
 * @param {() => void} auditMemory
 * @returns {Ending}
 */
export function watchEnding(auditMemory) {
  let linked = false;
  let waiting = true;
  /** @type {{reason: unknown} | undefined} */
  let unhandled;
  /** @type {unknown} */
  let returned;

  /** @param {unknown} code */
  const verdictAtExit = (code) => {
    auditMemory();
    const status = Number(code ?? 0) | 0;
    if (status !== 0) return { __proto__: null, exit: status };
    if (waiting) return "never_settled";
    try {
      return checkOutput(global.output, returned, rules);
    } catch (error) {
      return { __proto__: null, threw: describe(error) };
    }
  };

  /** @type {(this: unknown, ...args: any[]) => boolean} */
  ownEmit = function (...args) {
    const event = args[0];
    if (event === "exit" && node._exiting) fix(() => verdictAtExit(args[1]));
    // Node gives an origin; a script that emits this event by itself does not.
    const uncaught = event === "uncaughtException" && typeof args[2] === "string";
    let heard;
    try {
      heard = apply(emit, this, args);
    } catch (error) {
      if (uncaught || event === "uncaughtExceptionMonitor") fail("threw", error);
      throw error;
    }
    if (event === "unhandledRejection") unhandled = heard ? undefined : { reason: args[1] };
    // Node wraps a rejection's reason if it is no error.
    if (uncaught && !heard)
      fail("threw", args[2] === "unhandledRejection" && unhandled ? unhandled.reason : args[1]);
    return heard;
  };
  Object.defineProperty(process, "emit", { value: ownEmit, writable: true, configurable: true });
  node.reallyExit = leave;

  /** @param {unknown[]} args */
  node.exit = (...args) => {
    const wasWaiting = waiting;
    waiting = false;
    try {
      return apply(exit, node, args);
    } finally {
      // Reached only if the code was refused.
      waiting = wasWaiting;
    }
  };

  /** @param {unknown} error */
  const rejected = (error) => {
    waiting = false;
    if (!linked) failToLoad(error);
    if (
      node.listenerCount("uncaughtException") === 0 &&
      !node.hasUncaughtExceptionCaptureCallback()
    ) {
      node.emit("uncaughtExceptionMonitor", error, "unhandledRejection");
      fail("threw", error);
    }
    nextTick(() => {
      throw error;
    });
  };

  /** @param {unknown} value */
  const endWith = (value) => {
    returned = value;
    apply(exit, node, []);
  };

  return {
    linked() {
      linked = true;
    },
    evaluated(entry) {
      waiting = mayGiveResult(entry);
      if (!waiting) return;
      resultOf(entry).then((result) => {
        waiting = false;
        // By the next turn of the event loop, a rejection that the handler left unhandled has been
        // reported.
        if (result) setImmediate(endWith, result.value);
      }, rejected);
    },
    rejected,
  };
}
