// Stands for a model's API and an object store, as far as their SDKs need. Prints its address.

import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import zlib from "node:zlib";

const objects = new Map();
let count = 0;

const routes = {
  async "/v1/chat/completions"(response) {
    response.setHeader("content-type", "text/event-stream");
    for (const content of ["Hel", "lo, ", "żółw"]) {
      response.write(
        `data: ${JSON.stringify({ id: "c1", choices: [{ index: 0, delta: { content } }] })}\n\n`,
      );
      await sleep(10);
    }
    response.end("data: [DONE]\n\n");
  },
  "/zipped"(response, body, { headers }) {
    response.setHeader("content-encoding", "gzip").setHeader("content-type", "application/json");
    response.end(zlib.gzipSync(JSON.stringify({ body: `${body}`, key: headers["x-api-key"] })));
  },
  "/login"(response) {
    response
      .setHeader("set-cookie", "sid=cookie-4f9a77; Path=/")
      .setHeader("x-next-token", "page-7c1e55");
    response.end(JSON.stringify({ token: `token-${++count}-8d02b6aa` }));
  },
  "/count": (response) => response.end(`${++count}`),
  "/binary": (response) => response.end(Buffer.of(0, 255, 254, 10)),
  "/moved": (response) => response.writeHead(302, { location: "/count" }).end(),
  "/after": async (response, body) => response.end(await sleep(Number(body), body)),
  "/silent": () => {},
  "/hang-up": (response) => response.destroy(),
  "/cut": (response) => response.write("half", () => setTimeout(() => response.destroy(), 50)),
  "/stall": (response) => response.write("half"),
};

const server = http.createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://server");
  const body = await buffer(request);
  if (routes[pathname]) return routes[pathname](response, body, request);
  if (request.method === "PUT") objects.set(pathname, body);
  if (request.method === "POST") return response.end(body);
  if (objects.has(pathname))
    return response
      .setHeader("etag", '"1"')
      .end(request.method === "GET" ? objects.get(pathname) : "");
  response.writeHead(404).end("<Error><Code>NoSuchKey</Code><Message>none</Message></Error>");
});
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`127.0.0.1:${server.address().port}`);
