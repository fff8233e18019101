import { once } from "node:events";
import http from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { gunzipSync } from "node:zlib";
import { main, raw, record, trace } from "./probe.mjs";

const echo = `${main}/echo`;
const get = async (url, options = {}) => (await once(http.get(url, options), "response"))[0];

await record({
  plain: () => trace(echo),
  rawPath: () => trace(echo, { path: "/a/../b//c?x={y}" }),
  headers: () =>
    trace(echo, {
      method: "POST",
      agent: false,
      auth: "a:b",
      headers: { cookie: ["a", "b"], "X-N": [1, 2] },
    }),
  whole: () => trace(echo, { method: "PUT" }, (request) => request.end("żółw")),
  chunked: () =>
    trace(echo, { method: "POST" }, (request) =>
      request.write("61", "hex", () => request.end("b")),
    ),
  withLength: () =>
    trace(echo, { method: "DELETE", headers: { "Content-Length": 1 } }, (request) =>
      request.end("a"),
    ),
  expect: () =>
    trace(echo, { method: "POST", headers: { Expect: "100-continue" } }, (request) =>
      request.on("continue", () => request.end("a")),
    ),
  async piped() {
    const request = http.request(`${main}/size`, { method: "POST" });
    const replied = once(request, "response");
    await pipeline(Readable.from(Array(40).fill(Buffer.alloc(50_000))), request);
    return text((await replied)[0]);
  },
  async reply() {
    const fields =
      "Set-Cookie: a\r\nSet-Cookie: b\r\nX-a: 1\r\nX-a: 2\r\nETag: 1\r\nETag: 2\r\nTransfer-Encoding: chunked";
    const reply = await get(
      raw(
        `HTTP/1.1 201 Made\r\n${fields}\r\nConnection: close\r\n\r\n1\r\na\r\n0\r\nx-last: z\r\n\r\n`,
      ),
    );
    const body = await text(reply);
    const {
      statusCode,
      statusMessage,
      httpVersion,
      headers,
      rawHeaders,
      headersDistinct,
      trailers,
      complete,
    } = reply;
    return [
      body,
      statusCode,
      statusMessage,
      httpVersion,
      headers,
      rawHeaders,
      headersDistinct,
      trailers,
      complete,
    ];
  },
  large: async () => (await text(await get(`${main}/text?is=ab&times=900000`))).length,
  notDecoded: async () =>
    `${gunzipSync(Buffer.concat(await (await get(`${main}/text?is=a&encode=gzip`)).toArray()))}`,
  async oneAtATime() {
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
    const numbers = await Promise.all(
      [1, 2, 3].map(() => get(`${main}/connection`, { agent }).then(text)),
    );
    agent.destroy();
    return new Set(numbers).size;
  },

  refused: () => trace(`http://${input.REFUSING}/`),
  async refusal() {
    const [error] = await once(http.get(`http://${input.REFUSING}/`), "error");
    return [error.message, { ...error }];
  },
  noAnswer: () => trace(raw("")),
  junk: () => trace(raw("junk\r\n\r\n")),
  hugeHead: () => trace(`${main}/huge-head`),
  cutShort: () => trace(raw("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhi")),
  destroyedAtOnce: () => trace(echo, {}, (request) => request.destroy()),
  abortedAtOnce: () => trace(echo, {}, (request) => request.end().abort()),
  timeoutOption: () =>
    trace(`${main}/stall`, { timeout: 20 }, (request) =>
      request.end().on("timeout", request.destroy),
    ),
  timeoutMethod: () =>
    trace(`${main}/stall`, {}, (request) =>
      request.end().setTimeout(20, () => request.destroy(new RangeError())),
    ),
  signal: () => trace(`${main}/stall`, { signal: AbortSignal.timeout(20) }),
  destroyedInBody: () =>
    trace(`${main}/stall-in-body`, {}, (request) =>
      request.end().on("response", (reply) => reply.on("data", () => request.destroy())),
    ),
  replyDestroyed: () =>
    trace(`${main}/stall-in-body`, {}, (request) =>
      request.end().on("response", (reply) => reply.on("data", () => reply.destroy())),
    ),
});
