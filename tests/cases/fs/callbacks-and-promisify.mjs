import fs from "node:fs";
import { promisify } from "node:util";
const args = (f, ...given) =>
  new Promise((done) => f(...given, (...got) => done(got.map((each) => each?.code ?? each))));
output.r = [
  await args(fs.writeFile, "out/x", "abc"),
  await args(fs.readFile, "out/x", "utf8"),
  await args(fs.readFile, "out/none"),
  await args(fs.mkdir, "out/p/q", { recursive: true }),
  await args(fs.exists, "out/x"),
  await promisify(fs.exists)("out/none"),
];
const fd = await promisify(fs.open)("out/x", "r+");
output.io = [
  await args(fs.write, fd, "Z", 1),
  (await promisify(fs.read)(fd, Buffer.alloc(8), 0, 8, 0)).bytesRead,
  await args(fs.close, fd),
];
