import fails from "./fails.mjs";
for (const [label, hex] of [
  ["utf-8", "efbbbfe282acff"],
  ["utf-16be", "feffd83dde00"],
  ["sjis", "82a0"],
  ["gb18030", "c4e3"],
  ["latin2", "b1"],
  ["latin1", "80"],
]) {
  const decoder = new TextDecoder(label);
  const pieces = [...Buffer.from(hex, "hex")].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
  console.log(decoder.encoding, pieces, [decoder.decode()]);
}
console.log(
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(Buffer.from("\ufeffa")).length,
  new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from("\ufffd")),
);
fails(
  ...["utf-8", "utf-16le"].map((label) => () => new TextDecoder(label, { fatal: true }).decode(Uint8Array.of(0xe2))),
);
