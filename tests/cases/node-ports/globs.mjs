import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

output.sync = fs.globSync("**/*.txt").sort();
output.callback = await promisify(fs.glob)("{data,private}/a.*");
output.iterator = await Array.fromAsync(fs.promises.glob("*.txt", { cwd: "private" }));
output.entries = fs.globSync("data/*", { withFileTypes: true }).map((entry) => [entry.name, entry.isFile()]);
output.excluded = fs.globSync(["absent/*", "*/*.txt"], { exclude: ["private/**"] });
output.matches = [path.matchesGlob("a/b.js", "**/*.js"), path.matchesGlob("a/b.js", "*.js")];
