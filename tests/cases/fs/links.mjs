import fs from "node:fs";
import path from "node:path";
fs.symlinkSync("../data/sub", "out/sub");
fs.symlinkSync("made.txt", "out/dangling");
fs.writeFileSync("out/dangling", "through");
fs.linkSync("out/old.txt", "out/twin");
output.r = [
  fs.readlinkSync("out/sub"),
  fs.lstatSync("out/sub").isSymbolicLink(),
  fs.lstatSync("out/sub/").isDirectory(),
  fs.readFileSync("out/sub/../a.txt", "utf8"),
  path.relative(".", fs.realpathSync("out/sub/b.json")),
  fs.readFileSync("out/made.txt", "utf8"),
  fs.statSync("out/twin").nlink,
];
fs.rmSync("out", { recursive: true });
output.left = [fs.existsSync("out"), fs.existsSync("data/sub/b.json")];
