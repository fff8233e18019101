import dns from "node:dns";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { buffer, text } from "node:stream/consumers";
import tls from "node:tls";
import { promisify } from "node:util";
import { raw, record, trace } from "./probe.mjs";

const { authority: ca, client: cert, key } = input.pem;
const at = (name) => ({ host: "127.0.0.1", port: Number(input[name].split(":")[1]) });

/** Lists a socket's events until it closes, ending with what it read. */
function life(socket, drive = () => {}) {
  const events = [];
  let read = "";
  for (const name of ["connect", "ready", "secureConnect", "finish", "end", "timeout"])
    socket.on(name, () => events.push(name));
  socket.on("error", (error) => events.push(error.code)).on("data", (chunk) => (read += chunk));
  drive(socket);
  return new Promise((resolve) =>
    socket.on("close", (hadError) => resolve([...events, hadError, read])),
  );
}

async function secured(name, options, look) {
  const socket = tls.connect({ ...at(name), ...options });
  await once(socket, "secureConnect").catch((error) => Promise.reject(error.code));
  return Promise.resolve(look(socket)).finally(() => socket.destroy());
}

function described({
  subject,
  issuer,
  subjectaltname,
  ca,
  valid_from,
  valid_to,
  fingerprint256,
  serialNumber,
  raw,
}) {
  return [
    subject,
    issuer,
    subjectaltname,
    ca,
    valid_from,
    valid_to,
    fingerprint256,
    serialNumber,
    raw.length,
  ];
}

await record({
  echo: () => life(net.connect(at("ECHO")), (socket) => socket.end("żółw")),
  refused: () => life(net.connect(at("REFUSING"))),
  closedByServer: () => life(net.connect(at("CLOSING"))),
  idle: () =>
    life(net.connect({ ...at("ECHO"), timeout: 50 }), (socket) =>
      socket.on("timeout", () => socket.destroy()),
    ),
  destroyedAtOnce: () => life(net.connect(at("ECHO")), (socket) => socket.destroy()),
  aborted() {
    const controller = new AbortController();
    const socket = net.connect({ ...at("ECHO"), signal: controller.signal });
    return life(socket, () => socket.on("ready", () => controller.abort()));
  },
  badPort: () => net.connect(70_000),
  async facts() {
    const socket = new net.Socket();
    const before = [socket.pending, socket.connecting, socket.address()];
    socket.connect(at("ECHO").port, "127.0.0.1");
    before.push(socket.readyState);
    socket.write("four");
    await once(socket, "data");
    const {
      remoteAddress,
      remotePort,
      remoteFamily,
      localAddress,
      bytesRead,
      bytesWritten,
      readyState,
    } = socket;
    socket.destroy();
    return [
      before,
      remoteAddress,
      remotePort,
      remoteFamily,
      localAddress,
      bytesRead,
      bytesWritten,
      readyState,
    ];
  },
  async large() {
    const sent = Buffer.alloc(5 << 20, "abcdefg");
    return sent.equals(await buffer(net.connect(at("ECHO")).end(sent)));
  },
  async again() {
    const socket = new net.Socket();
    const first = await life(socket.connect(at("ECHO")), () => socket.end("one"));
    return [first, await life(socket.connect(at("ECHO")), () => socket.end("two"))];
  },
  async writeAfterTheirEnd() {
    const socket = net.connect(at("CLOSING")).resume();
    await once(socket, "finish");
    return new Promise((resolve) =>
      socket.on("error", () => {}).write("late", (error) => resolve(error.code)),
    );
  },
  async unreferenced() {
    const socket = net.connect(at("ECHO"));
    await once(socket, "connect");
    socket.unref();
  },

  tlsEcho: () => life(tls.connect({ ...at("TLS_ECHO"), ca }), (socket) => socket.end("hi")),
  untrusted: () => secured("TLS_ECHO", {}, () => {}),
  misnamed: () => secured("MISNAMED", { ca }, () => {}),
  named: () =>
    secured("MISNAMED", { ca, servername: "other.test" }, (socket) => [
      socket.authorized,
      socket.servername,
    ]),
  unverified: () =>
    secured("SELF_SIGNED", { rejectUnauthorized: false }, (it) => [
      it.authorized,
      it.authorizationError,
    ]),
  certificate: () =>
    secured("TLS_ECHO", { ca }, (socket) => described(socket.getPeerCertificate())),
  version: () =>
    secured("TLS_ECHO", { ca, maxVersion: "TLSv1.2" }, (socket) => socket.getProtocol()),
  protocol: () =>
    secured("TLS_ECHO", { ca, ALPNProtocols: ["none", "echo"] }, (socket) => socket.alpnProtocol),
  context: () =>
    secured(
      "TLS_ECHO",
      { secureContext: tls.createSecureContext({ ca }) },
      (socket) => socket.authorized,
    ),
  ownCheck: () =>
    secured(
      "TLS_ECHO",
      { ca, checkServerIdentity: (_, { subject }) => ({ code: subject.CN }) },
      () => {},
    ),
  clientCertificate: () => secured("MUTUAL", { ca, cert, key }, (socket) => text(socket.end())),
  names: () =>
    [
      "a.shop.test",
      "A.SHOP.test.",
      "shop.test",
      "a.b.shop.test",
      "x.test",
      "10.0.0.1",
      "10.0.0.2",
    ].map(
      (host) =>
        tls.checkServerIdentity(host, {
          subject: {},
          subjectaltname: "DNS:*.shop.test, DNS:*.test, IP Address:10.0.0.1",
        })?.reason,
    ),
  async startTls() {
    const plain = net.connect(at("START_TLS"));
    plain.write("STARTTLS");
    const [go] = await once(plain, "data");
    return [
      `${go}`,
      await text(tls.connect({ socket: plain, host: "127.0.0.1", ca }).end("secret")),
    ];
  },

  lookup: () => promisify(dns.lookup)("localhost", 4),
  lookupAll: () => dns.promises.lookup("127.0.0.1", { all: true }),

  async upgrade() {
    const request = http.get(`http://${input.MAIN}/`, {
      headers: { connection: "upgrade", upgrade: "echo" },
    });
    const [reply, socket, head] = await once(request, "upgrade");
    return [reply.statusCode, reply.headers.upgrade, head + (await text(socket.end("back")))];
  },
  ownConnection: () =>
    trace(`http://${input.MAIN}/text?is=own`, { createConnection: () => net.connect(at("MAIN")) }),
  async throughOwnTunnel() {
    const proxy = net.connect(at("PROXY"));
    proxy.write(`CONNECT ${input.SECURE} HTTP/1.1\r\nHost: ${input.SECURE}\r\n\r\n`);
    await once(proxy, "data");
    const createConnection = () => tls.connect({ socket: proxy, host: "127.0.0.1", ca });
    return text(
      (
        await once(
          https.get(`https://${input.SECURE}/text?is=tunnelled`, { createConnection }),
          "response",
        )
      )[0],
    );
  },
  httpsClientCertificate: () => trace(`https://${input.MUTUAL_HTTPS}/`, { ca, cert, key }),
  httpsOwnCheck: () =>
    trace(`https://${input.MISNAMED}/text?is=ok`, { ca, checkServerIdentity: () => undefined }),
  async headAsItCame() {
    const url = raw("HTTP/1.1 404 NÃ£o\r\nA: 1\r\nb: 2\r\nA: 3\r\nConnection: close\r\n\r\n");
    const [reply] = await once(http.get(url), "response");
    return [reply.resume().statusMessage, reply.rawHeaders, (await fetch(url)).statusText];
  },
});
