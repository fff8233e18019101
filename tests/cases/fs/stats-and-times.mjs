import fs from "node:fs";
fs.utimesSync("out/old.txt", new Date(1000), 1700000000.5);
fs.chmodSync("out/old.txt", 0o640);
const stats = fs.statSync("out/old.txt"),
  big = fs.statSync("out/old.txt", { bigint: true });
output.r = [
  stats instanceof fs.Stats,
  stats.isFile(),
  stats.isDirectory(),
  stats.mode & 0o777,
  stats.atimeMs,
  stats.mtime.toISOString(),
  String(big.mtimeNs),
  typeof big.ino,
  big.isFile(),
];
fs.chownSync("out/old.txt", stats.uid, -1);
output.owner = await fs.promises.chown("out/none", -1, -1).catch((e) => e.message);
output.none = fs.statSync("out/none", { throwIfNoEntry: false }) === undefined;
