import fs from "node:fs";
import { pipeline } from "node:stream/promises";
const source = fs.createReadStream("data/a.txt", { start: 1, end: 4, highWaterMark: 1, encoding: "utf8" }),
  sink = fs.createWriteStream("out/old.txt", { flags: "a" });
output.events = [];
for (const name of ["open", "ready", "finish", "close"]) sink.on(name, () => output.events.push(name));
await pipeline(source, sink);
output.r = [
  fs.readFileSync("out/old.txt", "utf8"),
  source.bytesRead,
  sink.bytesWritten,
  sink.path,
  sink instanceof fs.WriteStream,
];
output.missing = await new Promise((done) => fs.createReadStream("data/none").on("error", (e) => done(e.code)));
function Mine(path) {
  fs.ReadStream.call(this, path);
}
Object.setPrototypeOf(Mine.prototype, fs.ReadStream.prototype);
output.subclass = String(Buffer.concat(await new Mine("data/sub/b.json").toArray()));
