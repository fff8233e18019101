import fs from "node:fs";
import { notDenied } from "./try.mjs";
output.notDenied = notDenied(
  () => fs.readFileSync("out/app/deep/.env.local"),
  () => fs.readdirSync("out/app/.git"),
  () => fs.existsSync("out/.env"),
  () => fs.writeFileSync("out/.mcp.json", ""),
  () => fs.mkdirSync("out/x/.stepwell/y", { recursive: true }),
  () => fs.writeFileSync("out/.ENV", ""),
  () => fs.mkdtempSync("out/.env"),
  () => fs.renameSync("out/plain.txt", "out/.env"),
  () => fs.renameSync("out/app/deep/.env.local", "out/x"),
  () => fs.linkSync("out/app/deep/.env.local", "out/x"),
  () => fs.symlinkSync("app/.git", "out/x"),
  () => fs.symlinkSync("plain.txt", "out/.env"),
  () => fs.copyFileSync("out/app/.git/config", "out/x"),
  () => fs.cpSync("out/app", "out/copy", { recursive: true }),
  () => fs.readdirSync("out", { recursive: true }),
  () => fs.renameSync("out/app", "out/moved"),
  () => fs.rmSync("out", { recursive: true, force: true }),
  () => fs.rmdirSync("out/app/deep", { recursive: true }),
);
output.kept = fs.existsSync("out/plain.txt");
