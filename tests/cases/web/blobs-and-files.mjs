import { Blob as Imported } from "node:buffer";
import { thrown } from "./try.mjs";
const bytes = Uint8Array.of(0, 98, 99),
  blob = new Blob(["\ufeffa", bytes.subarray(1), new Blob([1]), bytes.buffer], { type: "Text/Plain" });
bytes.fill(7);
const file = new File([blob], "n.txt", { lastModified: 5 });
output.r = [
  Imported === Blob,
  blob.size,
  blob.type,
  await blob.text(),
  await blob.slice(-6, -3).text(),
  blob.slice(0, 1, "é").type,
  [file.name, file.lastModified, file.type, file instanceof Blob],
  thrown(() => new Blob("a")),
  thrown(() => new File([])),
];
