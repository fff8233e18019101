import fs from "node:fs";
const code = (f) => {
  try {
    f();
    return "none";
  } catch (e) {
    return e.code;
  }
};
output.r = [
  () => fs.readFileSync(),
  () => fs.readFileSync("a\0"),
  () => fs.readFileSync("data/a.txt", "klingon"),
  () => fs.writeFileSync("out/x", 1),
  () => fs.openSync("out/x", "q"),
  () => fs.readFile("data/a.txt"),
  () => fs.stat(1, () => {}),
  () => fs.readSync(0, Buffer.alloc(1), 0, 4),
  () => fs.readFileSync(new URL("http://localhost/")),
].map(code);
output.rejected = await fs.promises.readFile(null).catch((e) => e.code);
output.made = fs.existsSync("out/x") || fs.existsSync(null);
