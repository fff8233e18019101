import fails from "./fails.mjs";
const b = Buffer.alloc(8);
console.log(
  b.writeIntBE(-(2 ** 40) - 5, 0, 6),
  b,
  b.readIntBE(0, 6),
  b.readUintLE(1, 5),
  b.readInt16LE(),
  b.readBigInt64BE(),
);
console.log(b.writeFloatLE(1.5, 4), b.readDoubleLE(), b.swap32());
fails(
  () => b.writeUInt8(256),
  () => b.writeBigUInt64LE(-1n),
  () => b.readInt32BE(5),
  () => b.readInt8(0.5),
  () => Buffer.alloc(1).readInt16LE(),
);
