// What a lone `stepwell exec` costs when less is ready for it. These have no targets.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { ratio } from "../harness/report.mjs";
import { medians, timeProcess } from "../harness/timing.mjs";

/** @param {Bench} bench */
async function lone({ project, contenders, quick, rounds }) {
  const runs = quick ? 2 : 20;
  const cache = join(project.root, "../emptied-cache");
  const firstUse = () => {
    rmSync(cache, { recursive: true, force: true });
    return timeProcess(project, ["env", `XDG_CACHE_HOME=${cache}`, project.binary, "exec", "trivial.mjs"], 1);
  };
  await contenders.sandbox.output({ file: "zod.mjs" });
  const [first, bare, zod, nodeZod] = await medians(rounds, [
    firstUse,
    () => contenders.node.time({ file: "trivial.mjs" }, runs),
    () => timeProcess(project, [project.binary, "exec", "zod.mjs"], runs),
    () => contenders.node.time({ file: "zod.mjs" }, runs),
  ]);
  return [
    ratio("`stepwell exec trivial.mjs` with an empty cache, against Node", first, bare, {}),
    ratio("`stepwell exec zod.mjs`, against `node zod.mjs`", zod, nodeZod, {}),
  ];
}

export default { "cold/exec": lone };
