import fs from "node:fs";
for (const folder of ["out/a/b", "out/c/d"]) fs.mkdirSync(folder, { recursive: true });
output.blocking = fs.readdirSync("out", { recursive: true });
output.promised = await fs.promises.readdir("out", { recursive: true });
output.typed = fs
  .readdirSync("data", { recursive: true, withFileTypes: true })
  .map((each) => [each.parentPath, each.name, each.isFile()]);
const folder = await fs.promises.opendir("data");
output.opened = [];
for await (const entry of folder) output.opened.push(entry.name);
output.opened.sort();
try {
  folder.readSync();
} catch (e) {
  output.closed = e.code;
}
