import zlib from "node:zlib";
import { fault } from "./fault.mjs";
const [a, b] = [zlib.gzipSync("one,"), zlib.gzipSync("two")];
output.read = [
  zlib.gunzipSync(Buffer.concat([a, b])),
  zlib.unzipSync(Buffer.concat([a, b, Buffer.alloc(9)])),
  zlib.inflateSync(Buffer.concat([zlib.deflateSync("x"), b])),
  zlib.gunzipSync(a.subarray(0, -8), { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
].map(String);
output.used = zlib.inflateRawSync(Buffer.concat([Buffer.from("4b0400", "hex"), b]), { info: true }).engine.bytesWritten;
const wrongSum = Buffer.from(a);
wrongSum[a.length - 5] ^= 1;
output.faults = [
  () => zlib.gunzipSync(a.subarray(0, -1)),
  () => zlib.gunzipSync(""),
  () => zlib.gunzipSync("plain text"),
  () => zlib.gunzipSync(wrongSum),
  () => zlib.gunzipSync(Buffer.concat([a, Buffer.from("junk")])),
  () => zlib.inflateSync(a),
  () => zlib.inflateRawSync(Buffer.from([7])),
  () => zlib.brotliDecompressSync("plain text"),
  () => zlib.brotliDecompressSync(zlib.brotliCompressSync("abc".repeat(50)).subarray(0, -2)),
].map(fault);
output.callback = await new Promise((done) => zlib.gunzip("plain text", (e) => done([e.code, e.message])));
