// Timing whole processes, and summing up samples.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

export const execute = promisify(execFile);

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// A shell starts a process in a fraction of the time that Node does. Output goes down a pipe, as a
// step's log does.
const LOOP = `
  set -o pipefail; runs=$1; shift; exec 3>&1
  for ((run = 0; run < runs; run++)); do
    start=$EPOCHREALTIME; "$@" || exit; echo $start $EPOCHREALTIME >&3
  done | cat >/dev/null`;

/**
 * The mean milliseconds of `runs` runs of a command, which must succeed.
 * @param {Project} project
 * @param {string[]} command
 * @param {number} runs
 */
export async function timeProcess(project, command, runs) {
  const { stdout } = await execute(
    "bash",
    ["-c", LOOP, "bash", `${runs}`, ...command],
    project.options(),
  );
  const spans = stdout.trim().split("\n");
  return mean(
    spans.map((span) => span.split(" ").map(Number)).map(([start, end]) => (end - start) * 1000),
  );
}

/**
 * Runs the measures in turn, `rounds` times over, so that a drift in the machine's speed falls on
 * all alike.
 * @param {number} rounds
 * @param {(() => any)[]} measures
 * @returns {Promise<number[]>}
 */
export async function medians(rounds, measures) {
  /** @type {number[][]} */
  const samples = measures.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure());
  }
  return samples.map(median);
}
