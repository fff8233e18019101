import fails from "./fails.mjs";
fails(
  () => Buffer.from(5),
  () => Buffer.from("a", "nope"),
  () => Buffer.alloc(-1),
  () => Buffer.alloc(2, "zz", "hex"),
  () => Buffer.concat(["a"]),
  () => Buffer.from(new ArrayBuffer(2), 3),
  () => atob("a"),
  () => atob("a*"),
  () => btoa("€"),
  () => new TextDecoder("utf-7"),
);
