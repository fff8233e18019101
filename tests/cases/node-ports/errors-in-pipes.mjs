import { once } from "node:events";
import { PassThrough, Readable, Stream, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";

const bytesOnly = Readable.from([{}]).pipe(new Writable({ write: (_chunk, _encoding, done) => done() }));
output.thrown = (await once(bytesOnly, "error"))[0].code;

const source = new PassThrough();
const failing = new Writable({ destroy: (_error, done) => setImmediate(done, new Error("the cause")) });
const piping = pipeline(source, failing, { end: true }).catch((error) => error.message);
source.destroy(Object.assign(new Error("the abort"), { name: "AbortError" }));
output.pipeline = await piping;

const [from, to] = [new Stream(), new Stream()];
from.listenerCount = undefined;
from.on("error", (error) => (output.old = error.message)).pipe(to);
from.emit("error", new Error("heard"));
