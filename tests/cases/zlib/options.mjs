import zlib from "node:zlib";
import { fault } from "./fault.mjs";
const text = "the quick brown fox ".repeat(40),
  dictionary = Buffer.from("the quick brown fox ");
const packed = zlib.deflateSync(text, { dictionary });
output.same = [
  zlib.inflateSync(packed, { dictionary }),
  zlib.inflateRawSync(zlib.deflateRawSync(text, { dictionary }), { dictionary }),
  ...[0, 1, 2, 3, 4].map((strategy) =>
    zlib.inflateSync(zlib.deflateSync(text, { strategy, memLevel: 1, windowBits: 8 })),
  ),
].map((bytes) => String(bytes) === text);
output.huffmanOnlyIsLonger =
  zlib.deflateSync(text, { strategy: zlib.constants.Z_HUFFMAN_ONLY }).length > 5 * zlib.deflateSync(text).length;
output.headers = [1, 2, 6, 9].map((level) => zlib.deflateSync("a", { level, windowBits: 10 }).toString("hex", 0, 2));
output.faults = [
  () => zlib.inflateSync(packed),
  () => zlib.inflateSync(packed, { dictionary: Buffer.from("x") }),
  () => zlib.gzipSync("a", { level: 10 }),
  () => zlib.gzipSync("a", { level: "9" }),
  () => zlib.createGzip({ windowBits: 8 }),
  () => zlib.createGzip({ chunkSize: 1 }),
  () => zlib.gzipSync(5),
  () => zlib.gzip("a"),
  () => zlib.gunzipSync(zlib.gzipSync(text), { maxOutputLength: 99 }),
  () => zlib.brotliCompressSync("a", { params: { 99: 1 } }),
].map(fault);
output.limit = await new Promise((done) =>
  zlib.gunzip(zlib.gzipSync(text), { maxOutputLength: 99 }, (e) => done(e.code)),
);
output.names = [zlib.Z_FINISH, zlib.codes[-3], zlib.Gzip() instanceof zlib.Gzip, zlib.createGunzip().constructor.name];
