import fs from "node:fs";
fs.mkdirSync("data/x/y", { recursive: true });
fs.writeFileSync("data/x/y/c.txt", "1");
fs.appendFileSync("data/x/y/c.txt", Buffer.from("2"));
fs.renameSync("data/x/y/c.txt", "data/c.txt");
fs.rmSync("data/x", { recursive: true });
let missing;
try {
  fs.readFileSync("data/none");
} catch (e) {
  missing = [e.code, e.syscall];
}
output.r = [
  fs.readFileSync("data/c.txt", "utf8"),
  fs.statSync("data/a.txt").size,
  fs
    .readdirSync("data", { withFileTypes: true })
    .map((e) => [e.name, e.isDirectory()])
    .sort(),
  missing,
];
