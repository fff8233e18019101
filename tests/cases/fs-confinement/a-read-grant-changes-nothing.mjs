import fs from "node:fs";
import { notDenied } from "./try.mjs";
const { O_CREAT, O_TRUNC } = fs.constants,
  fd = fs.openSync("data/a.txt");
output.notDenied = notDenied(
  () => fs.openSync("data/a.txt", "r+"),
  () => fs.openSync("data/a.txt", O_TRUNC),
  () => fs.openSync("data/new", O_CREAT),
  () => fs.readFileSync("data/a.txt", { flag: "w+" }),
  () => fs.fchmodSync(fd, 0o777),
  () => fs.futimesSync(fd, 1, 1),
  () => fs.linkSync("data/a.txt", "out/twin"),
  () => fs.renameSync("data/a.txt", "out/a.txt"),
  () => fs.mkdirSync("data/new"),
  () => {
    fs.symlinkSync("../data/a.txt", "out/link");
    fs.writeFileSync("out/link", "");
  },
  () => fs.readdirSync("."),
);
output.kept = fs.readFileSync("data/a.txt", "utf8");
