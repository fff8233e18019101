import zlib from "node:zlib";
const json = JSON.stringify({
  id: "ord_1",
  items: [
    { sku: "a-1", qty: 2 },
    { sku: "a-2", qty: 1 },
  ],
  total: 39.5,
});
// Builds of Node differ in their zlib, and so in the bytes for a longer text.
for (const text of ["", "hello world", "abc".repeat(99)]) {
  output[text.slice(0, 5)] = [
    zlib.gzipSync(text),
    zlib.deflateSync(text),
    zlib.deflateRawSync(text, { level: 9 }),
    zlib.gzipSync(text, { level: 0 }),
    zlib.brotliCompressSync(text),
  ].map((bytes) => bytes.toString("base64"));
}
output.json = zlib.brotliCompressSync(json).toString("base64");
output.crc = [
  zlib.crc32("hello"),
  zlib.crc32(Buffer.from("lo"), zlib.crc32("hel")),
  zlib.crc32(Buffer.alloc(100_000, 1)),
];
