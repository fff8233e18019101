import fs from "node:fs";
const fd = fs.openSync("out/x", "w+"),
  into = Buffer.alloc(6, "."),
  parts = [Buffer.alloc(2), Buffer.alloc(9)];
output.wrote = [
  fs.writeSync(fd, "abcdef"),
  fs.writeSync(fd, Buffer.from("WXYZ"), 1, 2, 1),
  fs.writevSync(fd, [Buffer.from("g"), Buffer.from("h")]),
];
output.read = [
  fs.readSync(fd, into, 1, 3, 0),
  String(into),
  fs.readSync(fd, into),
  fs.readSync(fd, into, { position: 6n }),
  fs.readvSync(fd, parts, 0),
  String(parts[0]),
];
fs.ftruncateSync(fd, 4);
fs.fsyncSync(fd);
fs.fchmodSync(fd, "600");
output.after = [fs.fstatSync(fd).size, fs.fstatSync(fd).mode & 0o777, fs.readFileSync("out/x", "utf8")];
fs.closeSync(fd);
const reading = fs.openSync("data/a.txt");
try {
  fs.writeSync(reading, "x");
} catch (e) {
  output.readOnly = e.code;
}
output.rest = (fs.readSync(reading, Buffer.alloc(3)), fs.readFileSync(reading, "utf8"));
