import { Duplex, Readable } from "node:stream";

const [idle, flowing] = [new Readable({ read() {} }), new Readable({ read() {} }).resume()];
output.flowing = [idle.destroy().resume().readableFlowing, flowing.destroy().pause().readableFlowing];

const { promise, resolve } = Promise.withResolvers();
const waiting = Duplex.from(async (source) => {
  await Array.fromAsync(source).catch(() => {});
  resolve("ended");
});
waiting.on("error", () => {});
setImmediate(() => waiting.destroy());
output.generator = await promise;
