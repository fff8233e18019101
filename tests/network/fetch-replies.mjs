import { main, raw, record } from "./probe.mjs";

const text = (url, init) => fetch(url, init).then((reply) => reply.text());
const decoded = (encode, more = "") =>
  text(`${main}/text?is=żółw&times=9999&encode=${encode}${more}`).then((all) => [
    all.length,
    all.slice(-8),
  ]);
const close = "Connection: close\r\n";

await record({
  gzip: () => decoded("gzip"),
  deflate: () => decoded("deflate"),
  bareDeflate: () => decoded("raw"),
  brotli: () => decoded("br"),
  stacked: () => decoded("gzip,br,deflate"),
  byteByByte: () => decoded("gzip", "&drip"),
  zstd: () => decoded("zstd"),
  unknownEncoding: () => decoded("compress"),
  tooManyEncodings: () => decoded("gzip,gzip,gzip,gzip,gzip,gzip"),
  async head() {
    const reply = await fetch(
      raw(
        `HTTP/1.1 299 Fine\r\nSet-Cookie: a=1\r\nX-A: 1\r\nSet-Cookie: b=2\r\nx-a: \xe9\r\n${close}\r\nhi`,
      ),
    );
    return [
      reply.status,
      reply.statusText,
      [...reply.headers],
      reply.headers.getSetCookie(),
      await reply.text(),
    ];
  },
  noBody: async () => [
    (await fetch(`${main}/text?status=204`)).body,
    (await fetch(main, { method: "HEAD" })).body,
  ],
  immutable: async () => (await fetch(main)).headers.set("a", "b"),
  async cloned() {
    const reply = await fetch(`${main}/text?is=ab&times=200000`);
    const copy = reply.clone();
    return [
      (await reply.text()).length,
      (await copy.blob()).size,
      reply.bodyUsed,
      reply.body.locked,
    ];
  },
  async intoOwnBuffer() {
    const reader = (await fetch(`${main}/text?is=abc`)).body.getReader({ mode: "byob" });
    const reads = [2, 2, 2].map((length) => reader.read(new Uint8Array(length)));
    return (await Promise.all(reads)).map(({ done, value }) => [done, [...value]]);
  },
  integrity: () =>
    text(`${main}/text?is=abc`, {
      integrity: "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
    }),
  wrongIntegrity: () =>
    text(`${main}/text?is=abd`, {
      integrity: "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
    }),

  refused: () => text(`http://${input.REFUSING}/`),
  reset: () => text(`${main}/reset`),
  noAnswer: () => text(raw("")),
  junk: () => text(raw("junk\r\n\r\n")).catch((error) => [error.message, error.cause.code]),
  cutShort: () => text(raw("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhi")),
  hugeHead: () => text(`${main}/huge-head`),

  abortedBefore: () => text(main, { signal: AbortSignal.abort("why") }),
  abortedWaiting: () => text(`${main}/stall`, { signal: AbortSignal.timeout(20) }),
  async abortedReading() {
    const controller = new AbortController();
    const reader = (await fetch(`${main}/stall-in-body`, controller)).body.getReader();
    await reader.read();
    setTimeout(() => controller.abort());
    return reader.read();
  },
  async cancelled() {
    const reply = await fetch(`${main}/stall-in-body`);
    await reply.body.cancel();
    return reply.bodyUsed;
  },
});
