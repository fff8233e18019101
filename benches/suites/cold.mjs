// What a first `stepwell exec` costs, with an empty cache, and what every start must load.

import { copyFileSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ratio } from "../harness/report.mjs";
import { execute, medians, timeProcess } from "../harness/timing.mjs";

/** @param {Bench} bench */
async function firstStep({ project, contenders, quick, rounds }) {
  const [cache, release] = ["emptied-cache", "release"].map((name) =>
    join(project.root, "..", name),
  );
  /** @param {string} binary */
  const firstUse = (binary) => () => {
    rmSync(cache, { recursive: true, force: true });
    return timeProcess(
      project,
      ["env", `XDG_CACHE_HOME=${cache}`, binary, "exec", "trivial.mjs"],
      1,
    );
  };
  // The binary and the compiled guest, laid out as scripts/release does it.
  await firstUse(project.binary)();
  mkdirSync(join(release, "stepwell-guest"), { recursive: true });
  copyFileSync(project.binary, join(release, "stepwell"));
  const compiled = join(cache, "stepwell/sandbox");
  for (const name of readdirSync(compiled).filter((name) => name.startsWith("guest-"))) {
    copyFileSync(join(compiled, name), join(release, "stepwell-guest", name));
  }
  const [alone, released, node] = await medians(rounds, [
    firstUse(project.binary),
    firstUse(join(release, "stepwell")),
    () => contenders.node.time({ file: "trivial.mjs" }, quick ? 2 : 20),
  ]);
  return [
    ratio("The release archive's first step, with an empty cache, against `node`", released, node, {
      atMost: 3,
    }),
    ratio("The same for the binary alone, which compiles the sandbox", alone, node, {}),
  ];
}

/** @param {Bench} bench */
async function binarySize({ project }) {
  const stripped = join(project.root, "..", "stripped");
  await execute("strip", ["-o", stripped, project.binary]);
  const { stdout } = await execute("readelf", ["-dlW", stripped], project.options());
  const relocated = stdout.match(/GNU_RELRO(?:\s+\S+){4}\s+(\S+)/)?.[1];
  return [
    { measure: "The binary, in MB", value: statSync(stripped).size / 1e6, basis: "stripped" },
    {
      measure: "Its relocations",
      value: Number(stdout.match(/RELACOUNT\)\s+(\d+)/)?.[1]),
      basis: `in ${Number(relocated) >> 10} KiB, which every start copies`,
    },
  ];
}

export default { "cold/exec": firstStep, "cold/binary": binarySize };
