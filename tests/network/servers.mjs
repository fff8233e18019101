// The loopback servers of tests/it/network.rs. Prints their addresses as one line of JSON.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import zlib from "node:zlib";

const ENCODERS = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  raw: zlib.deflateRawSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
  compress: (bytes) => bytes,
};

/** Every request so far, which `/seen` answers with. */
const seen = [];
const held = [];
const stalled = [];
let connections = 0;

/** A client may give up in the middle of a body, which must not end the servers. */
const bodyOf = (request) => buffer(request).catch(() => "");

/**
 * Answers with `?status`, `?header=NAME:VALUE` and `?encode=A,B`, one byte a chunk if there is
 * `?drip`.
 */
async function answer(response, query, text) {
  const encodings = query.get("encode")?.split(",") ?? [];
  const body = encodings.reduce((bytes, name) => ENCODERS[name](bytes), Buffer.from(text));
  response.statusCode = Number(query.get("status") ?? 200);
  if (encodings.length > 0)
    response.setHeader("Content-Encoding", encodings.join(", ").replace("raw", "deflate"));
  for (const header of query.getAll("header")) response.appendHeader(...header.split(/:(.*)/, 2));
  if (!query.has("drip")) return response.end(body);
  for (const byte of body) response.write(Buffer.of(byte));
  response.end();
}

const routes = {
  "/seen": (_request, response) => response.end(JSON.stringify(seen)),
  "/text": (_request, response, query) =>
    answer(response, query, (query.get("is") ?? "").repeat(query.get("times") ?? 1)),
  "/connection": (request, response) => response.end(`${request.socket.number}`),
  "/raw": (request, _response, query) => request.socket.end(query.get("is"), "latin1"),
  "/reset": (request) => request.socket.resetAndDestroy(),
  "/huge-head": (_request, response) => response.setHeader("x", "a".repeat(20_000)).end(),
  "/stall": () => {},
  "/stall-in-body"(_request, response) {
    stalled.push(once(response, "close"));
    response.write("first");
  },
  "/once-stalls-are-dropped": async (_request, response) =>
    response.end(`${(await Promise.all(stalled)).length}`),
  "/pipe": (request, response) => request.pipe(response),
  "/loop": (_request, response) => response.writeHead(302, { location: "/loop" }).end(),
  "/size": async (request, response) => response.end(`${(await bodyOf(request)).length}`),

  /** 1 GiB of zeros, as gzip members. */
  "/bomb"(_request, response) {
    const member = zlib.gzipSync(Buffer.alloc(1 << 20));
    response
      .writeHead(200, { "content-encoding": "gzip" })
      .end(Buffer.concat(Array(1024).fill(member)));
  },

  /**
   * Holds replies until `?count` are waiting and no more come, then tells each how many there were.
   */
  async "/gather"(_request, response, query) {
    if (held.push(response) !== Number(query.get("count"))) return;
    await sleep(300);
    routes["/gather"] = (_late, reply) => reply.end("0");
    for (const each of held) each.end(`${held.length}`);
  },

  /** Sends `X-Key` back in every place and form that a reply has. */
  "/reflect"(request, response, query) {
    const key = request.headers["x-key"];
    const forms = [
      key,
      encodeURIComponent(key),
      Buffer.from(key).toString("hex"),
      btoa(`user:${key}`),
    ];
    response.statusMessage = key;
    response.setHeader("X-Echo", key).setHeader("Trailer", "X-Last").addTrailers({ "X-Last": key });
    return answer(response, query, forms.join(" "));
  },
};

async function serve(request, response) {
  const { method, url, headers, rawHeaders } = request;
  const { pathname, searchParams } = new URL(url, "http://server");
  response.sendDate = false;
  const noted = { port: request.socket.localPort, url, headers };
  if (pathname !== "/seen") seen.push(noted);
  if (routes[pathname]) return routes[pathname](request, response, searchParams);
  const body = String(await bodyOf(request));
  Object.assign(noted, { body });
  return answer(response, searchParams, JSON.stringify({ method, url, rawHeaders, body }));
}

function upgrade(request, socket) {
  seen.push({ url: request.url, headers: request.headers });
  socket.write(
    "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\nfirst ",
  );
  echo(socket);
}

const echo = (socket) => socket.on("error", () => {}).pipe(socket);

async function listen(server) {
  server.on("connection", (socket) => Object.assign(socket, { number: ++connections }));
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 1024 }), "listening");
  return `127.0.0.1:${server.address().port}`;
}

const secure = (name, handler = serve) =>
  https.createServer({ key: readFileSync("key.pem"), cert: readFileSync(`${name}.pem`) }, handler);
const hosts = {
  MAIN: await listen(http.createServer(serve).on("upgrade", upgrade)),
  OTHER: await listen(http.createServer(serve)),
  SECURE: await listen(secure("signed")),
  MISNAMED: await listen(secure("misnamed")),
  SILENT: await listen(net.createServer((socket) => socket.on("error", () => {}))),
  CLOSING: await listen(
    net.createServer((socket) => setTimeout(() => socket.on("error", () => {}).end(), 100)),
  ),
  SELF_SIGNED: await listen(secure("self-signed")),
};

const identity = {
  key: readFileSync("key.pem"),
  cert: readFileSync("signed.pem"),
  allowHalfOpen: true,
};
const mutual = { ...identity, ca: readFileSync("authority.pem"), requestCert: true };
const clientOf = (socket) => socket.on("error", () => {}).getPeerCertificate().subject.CN;
const tlsEcho = tls.createServer({ ...identity, ALPNProtocols: ["echo"] }, echo);
const startTls = (socket) =>
  socket.once("data", () => socket.write("GO") && tlsEcho.emit("connection", socket));
hosts.ECHO = await listen(net.createServer({ allowHalfOpen: true }, echo));
hosts.TLS_ECHO = await listen(tlsEcho);
hosts.START_TLS = await listen(net.createServer({ allowHalfOpen: true }, startTls));
hosts.MUTUAL = await listen(tls.createServer(mutual, (socket) => socket.end(clientOf(socket))));
hosts.MUTUAL_HTTPS = await listen(
  https.createServer(mutual, (request, reply) => reply.end(clientOf(request.socket))),
);

function proxy(request, response) {
  response.end(JSON.stringify([request.url, request.headers["proxy-authorization"]]));
}
function openTunnel(request, socket) {
  seen.push({ url: `CONNECT ${request.url}`, headers: request.headers });
  if (![hosts.SECURE, hosts.ECHO].includes(request.url))
    return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  const tunnel = net.connect(request.url.split(":")[1], "127.0.0.1", () =>
    socket.write("HTTP/1.1 200 OK\r\n\r\n"),
  );
  for (const end of [socket, tunnel]) end.on("error", () => {});
  socket.pipe(tunnel).pipe(socket);
}
hosts.PROXY = await listen(http.createServer(proxy).on("connect", openTunnel));
hosts.TLS_PROXY = await listen(secure("signed", proxy).on("connect", openTunnel));

// The near end of a connection is a port of ours on which nothing listens.
const idle = net.connect((await listen(net.createServer())).split(":")[1], "127.0.0.1");
await once(idle, "connect");
hosts.REFUSING = `127.0.0.1:${idle.localPort}`;

console.log(JSON.stringify(hosts));
