import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, main, other, record } from "./probe.mjs";

const echo = (init, path = "/echo") => fetch(main + path, init).then((reply) => reply.json());
const size = (body) =>
  fetch(`${main}/size`, { method: "POST", body, duplex: "half" }).then((reply) => reply.text());
const moved = (status, to) => `/echo?${new URLSearchParams({ status, header: `location:${to}` })}`;
const post = {
  method: "POST",
  body: "order",
  headers: { Authorization: "a", Cookie: "c", "X-Kept": "k" },
};
const chunks = () => ReadableStream.from([Buffer.from("a"), Buffer.from("bc")]);
const failingAfter = (text) =>
  new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(text)),
    pull: () => sleep(100).then(() => Promise.reject(new Error("source"))),
  });

await record({
  plain: () => echo(),
  emptyQuery: () => echo({}, "/é e/../x|?#part"),
  emptyPost: () => echo({ method: "post" }),
  deleteWithBody: () => echo({ method: "DELETE", body: "x" }),
  spelling: () =>
    echo({
      headers: [
        ["X-MiXed", " é "],
        ["x-mixed", "2"],
        ["Host", "ignored.example"],
        ["Accept", "a/b"],
      ],
    }),
  range: () => echo({ headers: { range: "bytes=0-1" } }),
  cacheAndReferrer: () => echo({ cache: "no-store", referrer: `${other}/page?q#h` }),
  blob: () => echo({ method: "PUT", body: new Blob(["ż"], { type: "Text/X" }) }),
  view: () => echo({ method: "PATCH", body: Uint8Array.of(0, 97, 98, 0).subarray(1, 3) }),
  webStream: () => echo({ method: "POST", body: chunks(), duplex: "half" }),
  streamOfText() {
    const body = ReadableStream.from([
      "żó",
      "",
      new DataView(Uint8Array.of(0, 97).buffer, 1),
      Uint16Array.of(0x6362),
    ]);
    return echo({ method: "POST", body, duplex: "half" });
  },
  nodeStream: () => echo({ method: "POST", body: Readable.from(["a", "b"]), duplex: "half" }),
  streamWithLength: () =>
    echo({ method: "POST", body: chunks(), duplex: "half", headers: { "content-length": "3" } }),
  streamTooShort: () =>
    echo({ method: "POST", body: chunks(), duplex: "half", headers: { "content-length": "9" } }),
  failingStream: () =>
    size(new ReadableStream({ pull: (controller) => controller.error(new Error("source")) })),
  async failsBeforeItsFirstByte() {
    const body = failingAfter("");
    const path = `/echo?${crypto.randomUUID()}`;
    const failure = await echo({ method: "POST", body, duplex: "half" }, path).catch(describe);
    return { failure, heard: (await echo({}, "/seen")).some(({ url }) => url === path) };
  },
  failsAfterItsFirstByte: () => size(failingAfter("a")),
  emptyStream: () =>
    echo({ method: "POST", body: ReadableStream.from([new Uint8Array()]), duplex: "half" }),
  emptyStreamUnexpected: () =>
    echo({ method: "DELETE", body: ReadableStream.from([]), duplex: "half" }),
  streamTooLong: () =>
    echo({ method: "POST", body: chunks(), duplex: "half", headers: { "content-length": "2" } }),
  refusedWhileStalled: () =>
    fetch(`http://${input.REFUSING}/`, {
      method: "POST",
      body: new ReadableStream(),
      duplex: "half",
    }),
  closedWhileStalled: () =>
    fetch(`http://${input.CLOSING}/`, {
      method: "POST",
      body: new ReadableStream(),
      duplex: "half",
    }),
  abortedWhileStalled: () =>
    echo({
      method: "POST",
      body: new ReadableStream(),
      duplex: "half",
      signal: AbortSignal.timeout(50),
    }),
  large: () => size(Buffer.alloc(3_000_001)),
  fromRequest: () =>
    fetch(new Request(`${main}/echo`, post), { headers: { a: "1" } }).then((reply) => reply.json()),
  async form() {
    const body = new FormData();
    body.append('a"\n', "1\n2");
    body.append("file", new Blob(["x"]), "é.txt");
    return JSON.stringify(await echo({ method: "POST", body })).replace(/undici-\d+/g, "");
  },
  async bothWaysAtOnce() {
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    writer.write("ping");
    const reply = await fetch(`${main}/pipe`, { method: "POST", body: readable, duplex: "half" });
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    const first = await reader.read();
    writer.write("pong");
    const second = await reader.read();
    writer.close();
    return [first, second, await reader.read()];
  },
  refusedHeader: () => echo({ headers: { "transfer-encoding": "chunked" } }),
  controlCharacter: () => echo({ headers: { a: "\x01" } }),

  found: () => echo(post, moved(302, "/next")),
  seeOther: () => echo({ ...post, method: "PUT" }, moved(303, "/next")),
  temporary: () => echo(post, moved(307, "/next")),
  elsewhere: () => echo(post, moved(308, `${other}/next`)),
  streamCannotRepeat: () =>
    echo({ method: "POST", body: chunks(), duplex: "half" }, moved(307, "/next")),
  refusedRedirect: () => echo({ redirect: "error" }, moved(301, "/next")),
  toAnotherScheme: () => echo({}, moved(302, "data:,x")),
  loop: () => echo({}, "/loop"),
  async manual() {
    const reply = await fetch(main + moved(302, "/next"), { redirect: "manual" });
    return [reply.status, reply.type, reply.redirected, reply.headers.get("location")];
  },
  async followed() {
    const reply = await fetch(main + moved(302, `${other}/next#part`));
    return [reply.url, reply.type, reply.redirected];
  },
});
