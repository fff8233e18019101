// The event loop, with Node's phases: timers, finished host calls, immediates.

import { hasRefedCalls, settleOne } from "./host.js";
import { drain } from "./ticks.js";
import { hasRefedTimers, idleTime, runImmediates, runTimers } from "./timers.js";

/**
 * How many finished host calls one turn takes, so that a stream of them cannot starve the timers.
 */
const CALLS_A_TURN = 64;

/** @returns {boolean} whether anything is left to wait for */
export const isAlive = () => hasRefedTimers() || hasRefedCalls();

/** Runs until nothing is left to wait for. */
export function runLoop() {
  while (isAlive()) {
    let timeout = idleTime();
    for (let taken = 0; taken < CALLS_A_TURN && settleOne(timeout); taken++) {
      drain();
      timeout = 0;
    }
    runImmediates();
    runTimers();
  }
}
