import fs from "node:fs";
fs.mkdirSync("out/d/e", { recursive: true });
fs.symlinkSync("loop", "out/loop");
const fails = (f) => {
  try {
    f();
  } catch (e) {
    return e.message;
  }
};
output.r = [
  () => fs.readFileSync("data/none/x"),
  () => fs.readFileSync("data/sub"),
  () => fs.readFileSync("data/a.txt/x"),
  () => fs.statSync("data/a.txt/"),
  () => fs.writeFileSync("out/d", ""),
  () => fs.writeFileSync("out/old.txt", "", { flag: "wx" }),
  () => fs.writeFileSync("out/new/", ""),
  () => fs.mkdirSync("out/d"),
  () => fs.mkdirSync("out/old.txt/x", { recursive: true }),
  () => fs.rmdirSync("out/d"),
  () => fs.unlinkSync("out/none"),
  () => fs.readdirSync("data/a.txt"),
  () => fs.renameSync("out/none", "out/b"),
  () => fs.readlinkSync("data/a.txt"),
  () => fs.readFileSync("out/loop"),
  () => fs.copyFileSync("data/a.txt", "out/old.txt", fs.constants.COPYFILE_EXCL),
  () => fs.closeSync(987),
  () => fs.rmSync("out/d"),
  () => fs.readFileSync(""),
  () => fs.mkdtempSync("out/none/t-"),
  () => fs.symlinkSync("d", "out/new/"),
  () => fs.unlinkSync("out/old.txt/"),
  () => fs.appendFileSync("out/old.txt/", ""),
].map(fails);
try {
  fs.renameSync("out/none", "out/b");
} catch (e) {
  output.fields = Object.entries(e);
}
