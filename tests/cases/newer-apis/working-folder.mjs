import fs from "node:fs";
import path from "node:path";
import { fault } from "./fault.mjs";

const project = process.cwd();
process.chdir("out/kept");
fs.mkdirSync("b/c", { recursive: true });
output.inside = [
  path.relative(project, path.resolve()),
  fs.readdirSync("."),
  await fs.promises.readFile("a.txt", "utf8"),
];
output.faults = [];
for (const run of [() => fs.statSync("absent"), () => process.chdir("absent"), () => process.chdir("a.txt")]) {
  output.faults.push((await fault(run))[2].replace(project, ""));
}
