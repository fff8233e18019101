import { AsyncLocalStorage } from "node:async_hooks";
import { fault } from "./fault.mjs";

const pattern = new URLPattern({ pathname: "/books/:id(\\d+)/*" });
const { input, groups } = pattern.exec("http://a.test/books/7/x/y").pathname;
output.pattern = [input, { ...groups }, pattern.test("http://a.test/books/z/")];
output.badPattern = await fault(() => new URLPattern("("));

output.navigator = [navigator.userAgent, navigator.languages, navigator.hardwareConcurrency >= 1];
output.decoded = new TextDecoder("windows-1252").decode(Uint8Array.of(0x80, 0x93));

const storage = new AsyncLocalStorage({ defaultValue: 3, name: "n" });
output.storage = [storage.getStore(), storage.run(4, () => storage.getStore()), storage.name];

const { name, code } = structuredClone(new DOMException("late", "TimeoutError"));
output.clones = [
  name,
  code,
  structuredClone(new File([], "f")).name,
  await fault(() => structuredClone(new Headers())),
];

const packed = new Blob(["abc"]).stream().pipeThrough(new CompressionStream("brotli"));
output.brotli = await new Response(packed.pipeThrough(new DecompressionStream("brotli"))).text();

output.punycode = ["http://xn--bcher-kva.test", "http://a.xn--pokxncvks", "https://xn--/"].map((url) =>
  URL.canParse(url),
);
