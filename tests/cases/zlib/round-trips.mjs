import zlib from "node:zlib";
import { promisify } from "node:util";
let seed = 1;
const noise = Buffer.alloc(300_000).map(() => (seed = (seed * 48271) % 2147483647) >> 8);
const pairs = { gzip: "gunzip", deflate: "inflate", deflateRaw: "inflateRaw", brotliCompress: "brotliDecompress" };
const options = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } };
for (const [pack, unpack] of Object.entries(pairs)) {
  output[pack] = [];
  for (const data of [
    Buffer.alloc(0),
    Buffer.from("żółw"),
    Buffer.alloc(16384, 7),
    Buffer.alloc(2_000_000, "abc"),
    noise,
  ]) {
    const [now, later] = [zlib[`${pack}Sync`](data, options), await promisify(zlib[pack])(data, options)];
    output[pack].push(zlib[`${unpack}Sync`](later).equals(data) && (await promisify(zlib[unpack])(now)).equals(data));
  }
}
output.unzip = [zlib.unzipSync(zlib.gzipSync("a")), zlib.unzipSync(zlib.deflateSync(new Uint16Array([0x6362])))].map(
  String,
);
