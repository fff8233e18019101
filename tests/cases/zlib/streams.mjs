import zlib from "node:zlib";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
for (const [pack, unpack] of [
  ["Gzip", "Gunzip"],
  ["Deflate", "Unzip"],
  ["BrotliCompress", "BrotliDecompress"],
]) {
  let length = 0;
  const packer = zlib[`create${pack}`]({ params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 } });
  await pipeline(
    Readable.from(Array(40).fill("line\n".repeat(9000))),
    packer,
    zlib[`create${unpack}`]({ chunkSize: 4096 }),
    async (source) => {
      for await (const piece of source) length += piece.length;
    },
  );
  output[pack] = [length, packer.bytesWritten];
}
const bytewise = Readable.from(
  [...Buffer.concat([zlib.gzipSync("a"), zlib.gzipSync("b")])].map((byte) => Buffer.of(byte)),
);
output.bytewise = (await bytewise.pipe(zlib.createGunzip()).toArray()).join("");
output.cut = await pipeline(Readable.from([zlib.gzipSync("abc").subarray(0, 12)]), zlib.createGunzip(), (source) =>
  source.toArray(),
).catch((e) => e.code);
output.excess = (
  await Readable.from([zlib.deflateSync("abc"), Buffer.from("junk")])
    .pipe(zlib.createInflate())
    .toArray()
).join("");

const live = zlib.createDeflate();
live.write("so far");
await new Promise((done) => live.flush(done));
const head = live.read();
output.flushed = String(zlib.inflateSync(head, { finishFlush: zlib.constants.Z_SYNC_FLUSH }));
await new Promise((done) => live.params(0, 0, done));
output.stored = String(zlib.inflateSync(Buffer.concat([head, ...(await live.end(", and more").toArray())])));
