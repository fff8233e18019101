import { TransformStream } from "node:stream/web";
import { thrown } from "./try.mjs";
const [left, right] = ReadableStream.from(["a", "\ud83d", "\ude00"])
  .pipeThrough(new TransformStream())
  .pipeThrough(new TextEncoderStream())
  .tee();
const written = [];
await left.pipeTo(new WritableStream({ write: (chunk) => void written.push([...chunk]) }));
let text = "",
  controller;
for await (const part of right.pipeThrough(new TextDecoderStream())) text += part;
const closed = new ReadableStream({
  start(c) {
    controller = c;
    c.close();
  },
});
closed.getReader();
output.r = [written, text, thrown(() => closed.getReader()), thrown(() => controller.enqueue(1))];
