// The workloads as one SVG: a panel each, with a bar for each contender on the panel's own linear
// scale.

import { short } from "./report.mjs";

const [COLUMNS, PANEL, LABELS, BARS, ROW, HEAD, MARGIN] = [2, 440, 130, 230, 20, 44, 20];
const [OURS, THEIRS] = ["#1f6feb", "#a8b1bb"];

/** @param {Timings} timings */
function panel({ workload, times }) {
  const longest = Math.max(...times.map(({ ms }) => ms));
  const bars = times.map(({ name, ours, ms }, index) => {
    const y = 10 + index * ROW;
    const width = Math.max(1, (ms / longest) * BARS);
    return [
      `<text x="${LABELS - 8}" y="${y + 11}" text-anchor="end">${name}</text>`,
      `<rect x="${LABELS}" y="${y}" width="${width.toFixed(1)}" height="14" fill="${ours ? OURS : THEIRS}"/>`,
      `<text x="${(LABELS + width + 6).toFixed(1)}" y="${y + 11}">${short(ms)} ms</text>`,
    ].join("");
  });
  return [`<text font-weight="bold" font-size="14">${workload}</text>`, ...bars].join("\n");
}

/** @param {Timings[]} workloads */
export function chart(workloads) {
  const panelHeight = HEAD + workloads[0].times.length * ROW;
  const [width, height] = [
    COLUMNS * PANEL + MARGIN,
    Math.ceil(workloads.length / COLUMNS) * panelHeight + HEAD,
  ];
  const title = "Time for one run in a fresh instance; shorter is better";
  const panels = workloads.map((workload, index) => {
    const [x, y] = [
      MARGIN + (index % COLUMNS) * PANEL,
      HEAD + 14 + Math.floor(index / COLUMNS) * panelHeight,
    ];
    return `<g transform="translate(${x} ${y})">\n${panel(workload)}\n</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"
  role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="${MARGIN}" y="24" fill="#59636e">${title}</text>
${panels.join("\n")}
</svg>
`;
}
