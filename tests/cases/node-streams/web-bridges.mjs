import { Duplex, PassThrough, Readable, Writable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
console.log(
  await json(Readable.fromWeb(new Blob(['{"a":1}']).stream())),
  await text(new Blob(["b"]).stream().pipeThrough(Duplex.toWeb(new PassThrough()))),
);
await pipeline(
  Readable.from(["c"]),
  Writable.fromWeb(new WritableStream({ write: (chunk) => console.log(chunk), close: () => console.log("closed") })),
);
await text(
  Readable.toWeb(
    new Readable({
      read() {
        this.destroy(new Error("from Node"));
      },
    }),
  ),
).catch((error) => console.log(error.message));
await text(Readable.fromWeb(new ReadableStream({ pull: (c) => c.error(new Error("from the web")) }))).catch((error) =>
  console.log(error.message),
);
const source = new Readable({ read() {} });
await Readable.toWeb(source).cancel();
await finished(source).catch((error) => console.log(error.name));
