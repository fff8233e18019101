import { gunzipSync } from "node:zlib";
import { rejected, thrown } from "./try.mjs";
const through = (data, ...pairs) =>
  new Response(pairs.reduce((stream, pair) => stream.pipeThrough(pair), new Blob([data]).stream()));
const text = "żółw".repeat(50000),
  sizes = [];
for (const format of ["gzip", "deflate", "deflate-raw"])
  sizes.push((await through(text, new CompressionStream(format), new DecompressionStream(format)).text()).length);
const zipped = await through("abc", new CompressionStream("gzip")).bytes();
output.r = [
  sizes,
  `${gunzipSync(zipped)}`,
  await rejected(through("junk", new DecompressionStream("gzip")).text()),
  await rejected(through(zipped.subarray(0, 12), new DecompressionStream("gzip")).text()),
  thrown(() => new CompressionStream("zip")),
];
