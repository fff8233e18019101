import fs from "node:fs";
import { notDenied } from "./try.mjs";
fs.mkdirSync("out/a/b", { recursive: true });
fs.symlinkSync("../../private", "out/a/b/link");
fs.symlinkSync(".", "out/here");
output.notDenied = notDenied(
  () => fs.renameSync("out/a/b/link", "out/a/link"),
  () => fs.linkSync("out/a/b/link", "out/a/link"),
  () => fs.renameSync("out/a/b", "out/b"),
  () => fs.symlinkSync("here/../private", "out/x"),
  () => fs.symlinkSync("data", "next"),
  () => fs.renameSync("out/here", "next"),
);
fs.renameSync("out/a", "out/c");
