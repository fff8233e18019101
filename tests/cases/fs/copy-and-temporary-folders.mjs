import fs from "node:fs";
const scratch = fs.mkdtempSync("out/t-");
fs.cpSync("data", `${scratch}/deep/copy`, { recursive: true, preserveTimestamps: true });
await fs.promises.cp("data", "out/some", { recursive: true, filter: async (from) => !from.endsWith(".txt") });
fs.cpSync("data/a.txt", "out/old.txt", { force: false });
const code = (f) => {
  try {
    f();
  } catch (e) {
    return e.code;
  }
};
output.r = [
  /^out\/t-\w{6}$/.test(scratch),
  fs.readdirSync(`${scratch}/deep/copy`, { recursive: true }),
  fs.readdirSync("out/some", { recursive: true }),
  fs.readFileSync("out/old.txt", "utf8"),
  code(() => fs.cpSync("data", "out/z")),
  code(() => fs.cpSync("out", "out/in", { recursive: true })),
  code(() => fs.cpSync("data/a.txt", "out/some")),
];
