import fs from "node:fs/promises";
await fs.copyFile("out/plain.txt", "out/name");
const seen = new Set();
let swapping = true;
const reader = (async () => {
  while (swapping) seen.add(await fs.readFile("out/name", "utf8").catch(() => "refused"));
})();
for (let round = 0; round < 150; round++) {
  await fs.link("out/bait", "out/next");
  await fs.rename("out/next", "out/name");
  await fs.link("out/plain.txt", "out/next");
  await fs.rename("out/next", "out/name");
}
swapping = false;
await reader;
output.leaked = [...seen].filter((text) => text !== "fine" && text !== "refused");
