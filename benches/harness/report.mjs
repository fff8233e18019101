// Results as rows, and rows as Markdown.

/** Three significant digits. @param {number} value */
export const short = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/**
 * A row for one figure divided by another.
 * @param {string} measure
 * @param {number} top
 * @param {number} bottom
 * @param {{ unit?: string, atMost?: number, atLeast?: number }} target
 * @returns {Figure}
 */
export function ratio(measure, top, bottom, { unit = "ms", ...bound }) {
  return {
    measure,
    value: top / bottom,
    ...bound,
    basis: `${short(top)} against ${short(bottom)} ${unit}`,
  };
}

/** @param {Figure} figure */
export const isMet = ({ value, atMost = Infinity, atLeast = -Infinity }) =>
  value <= atMost && value >= atLeast;

/** @param {string[]} head @param {string[][]} rows */
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");

/** @param {{ machine: object, quick: boolean, workloads: Timings[], targets: Figure[] }} results */
export function markdown({ machine, quick, workloads, targets }) {
  const sections = [`${Object.values(machine).join(", ")}.`];
  if (quick)
    sections.push("A quick run: it shows that the benchmarks work, and its figures mean little.");
  if (workloads.length > 0) {
    const rows = workloads.map(({ workload, times }) => [
      workload,
      ...times.map(({ ms }) => short(ms)),
    ]);
    sections.push(
      table(["Milliseconds a run", ...workloads[0].times.map(({ name }) => name)], rows),
    );
  }
  /** @param {Figure} row */
  const hasBound = (row) => "atMost" in row || "atLeast" in row;
  const [bounded, others] = [targets.filter(hasBound), targets.filter((row) => !hasBound(row))];
  if (bounded.length > 0) {
    /** @param {Figure} figure */
    const bound = ({ atMost = 0, atLeast }) =>
      atLeast === undefined ? `${short(atMost)} or less` : `${atLeast} or more`;
    const rows = bounded.map((row) => [
      row.measure,
      short(row.value),
      bound(row),
      row.met ? "yes" : "**no**",
      row.basis,
    ]);
    sections.push(table(["Measure", "Result", "Target", "Met", "From"], rows));
  }
  if (others.length > 0) {
    const rows = others.map((row) => [row.measure, short(row.value), row.basis]);
    sections.push(table(["Measure", "Result", "From"], rows));
  }
  return `${sections.join("\n\n")}\n`;
}
