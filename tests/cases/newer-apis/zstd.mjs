import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import zlib from "node:zlib";
import { fault } from "./fault.mjs";

const { ZSTD_c_checksumFlag, ZSTD_c_compressionLevel, ZSTD_c_windowLog } = zlib.constants;
const long = Array.from({ length: 50_000 }, (_, index) => index).join();
const packed = zlib.zstdCompressSync(long);
output.bytes = [zlib.zstdCompressSync("abc").toString("hex"), packed.subarray(0, 9).toString("hex")];
output.whole = zlib.zstdDecompressSync(packed).toString() === long;

const params = { [ZSTD_c_compressionLevel]: 10, [ZSTD_c_checksumFlag]: true };
const pieces = Readable.from(long.match(/.{1,70000}/g));
output.streamed =
  (await text(pieces.pipe(zlib.createZstdCompress({ params })).pipe(zlib.createZstdDecompress()))) === long;

const dictionary = Buffer.from("the quick brown fox jumps over the lazy dog");
const short = zlib.zstdCompressSync(dictionary, { dictionary });
output.dictionary = [short.length, zlib.zstdDecompressSync(short, { dictionary }).toString()];

output.faults = await Promise.all(
  [
    () => zlib.zstdDecompressSync("not a frame"),
    () => zlib.zstdDecompressSync(packed, { maxOutputLength: 100 }),
    () => zlib.zstdCompressSync("", { params: { [ZSTD_c_windowLog]: 99 } }),
    () => zlib.zstdCompressSync("", { params: { 500: 1 } }),
    () => text(Readable.from(["a", "b"]).pipe(zlib.createZstdCompress({ pledgedSrcSize: 5 }))),
  ].map(fault),
);
