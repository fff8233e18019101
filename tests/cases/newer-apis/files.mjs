import { once } from "node:events";
import fs from "node:fs";
import { Writable } from "node:stream";
import { fault } from "./fault.mjs";

const stream = fs.createWriteStream("out/ordered.txt");
stream.on("open", () => {
  stream.write("hello");
  process.nextTick(() => stream.end("world"));
});
await once(stream, "close");
output.ordered = fs.readFileSync("out/ordered.txt", "utf8");

const control = new AbortController();
const writing = fault(() => fs.promises.writeFile("out/aborted.txt", "x", { signal: control.signal }));
control.abort();
output.aborted = [await writing, fs.readFileSync("out/aborted.txt", "utf8")];

const sink = new Writable({ write: (_chunk, _encoding, done) => done() });
output.callback = await new Promise((done) => sink.write("a", (error) => done(String(error))));

const stats = fs.statSync("out/kept/a.txt");
output.stats = [Object.keys(stats).slice(-2), stats.mtime.getTime() === Math.round(stats.mtimeMs)];
output.entry = Object.keys(fs.readdirSync("out/kept", { withFileTypes: true })[0]);

const scratch = fs.mkdtempDisposableSync("out/scratch-");
scratch[Symbol.dispose]();
output.disposed = !fs.existsSync(scratch.path);

const handle = await fs.promises.open("out/kept/a.txt");
output.web = [await new Response(handle.readableWebStream({ autoClose: true })).text(), handle.fd];
