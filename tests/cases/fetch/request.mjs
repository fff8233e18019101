import { failures } from "./try.mjs";
const url = "http://shop.example/a#b",
  stop = new AbortController();
const first = new Request(url, { method: "post", body: "x", signal: stop.signal, redirect: "manual" }),
  twin = first.clone(),
  second = new Request(first, { method: "patch" });
stop.abort("why");
const make = (init) => () => new Request(url, init);
output.r = [
  first.method,
  first.url,
  first.bodyUsed,
  second.method,
  second.redirect,
  [...second.headers],
  second.signal.reason,
  twin.signal === stop.signal,
  await new Request(url, { method: "PUT", body: new URLSearchParams("a=b c") }).text(),
  await failures(
    () => new Request(first),
    () => new Request("/a"),
    () => new Request("http://u:p@a/"),
    make({ body: "x" }),
    make({ method: "trace" }),
    make({ redirect: "x" }),
    make({ method: "PUT", body: new ReadableStream() }),
    make({ signal: 1 }),
  ),
];
