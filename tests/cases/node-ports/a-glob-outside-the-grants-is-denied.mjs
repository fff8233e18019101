import fs from "node:fs";

output.granted = fs.globSync("data/*");
const codes = new Set();
for (const pattern of ["*", "private/*", "private/b.txt"]) {
  for (const search of [fs.globSync, (each) => Array.fromAsync(fs.promises.glob(each))]) {
    try {
      codes.add(await search(pattern));
    } catch (error) {
      codes.add(error.code);
    }
  }
}
output.codes = [...codes];
