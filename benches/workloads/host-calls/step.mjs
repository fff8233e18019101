// The step itself, and its network. `input.port` is a server on loopback, which answers any
// request.

import { ascii, bytes, call } from "./values.mjs";

const none = { none: () => [] };
const route = () => ({ host: "127.0.0.1", port: input.port });
const request = (more) => ({
  client: "http",
  route: route(),
  method: "POST",
  target: "/",
  headers: [],
  diverted: false,
  ...more,
});
/** A request may have 1,000 headers. */
const withHeaders = (n) =>
  request({ headers: Array.from({ length: n / 2000 }, (_, at) => [`X-${at}`, "v"]) });
const opened = (n) => call("net.open", withHeaders(n), bytes(Math.ceil(n / 4)));

function sent(n) {
  const id = opened(n);
  call("net.send", id);
  return id;
}

function connected() {
  const id = call("socket.open", route());
  call("socket.connect", id);
  return id;
}

function asked() {
  const id = connected();
  call("socket.write", id, "GET / HTTP/1.0\r\n\r\n");
  return id;
}

export default {
  "net.close": { open: (n) => [opened(n)] },
  "net.connect": { open: (n) => [opened(n)] },
  "net.interim": { closed: (n) => [n] },
  "net.open": {
    headers: (n) => [request({ headers: Array(n / 10).fill(["a", ""]) }), null],
    target: (n) => [request({ target: `/${ascii(n)}` }), null],
  },
  "net.read": { sent: (n) => [sent(n)] },
  "net.send": { "headers and body": (n) => [opened(n)] },
  "net.watch": { open: (n) => [opened(n)] },
  "net.write": { long: (n) => [call("net.open", request(), null), bytes(Math.ceil(n / 4))] },
  "process.cpuTime": none,
  "process.env": none,
  "process.facts": none,
  "process.machine": none,
  "process.memoryLimit": none,
  "process.setZone": { name: (n) => [ascii(n)], path: (n) => ["/a".repeat(n / 2)] },
  "process.umask": none,
  "process.utcOffset": { far: (n) => [n * 1e9, true] },
  "process.variable": { name: (n) => [ascii(n)] },
  "process.zoneName": { far: (n) => [n * 1e9] },
  "socket.close": { open: () => [connected()] },
  "socket.connect": { open: () => [call("socket.open", route())] },
  "socket.layer": { open: () => [connected()] },
  "socket.lookup": { name: (n) => [`${"a.".repeat(n)}invalid`, null] },
  "socket.offer": { long: (n) => [connected(), bytes(n / 20)] },
  "socket.open": {
    roots: (n) => [{ ...route(), tls: { ca: bytes(n), alpn: Array(n / 10).fill("h2") } }],
  },
  "socket.read": { asked: () => [asked()] },
  "socket.secure": {
    roots: (n) => [connected(), { ca: "-----BEGIN CERTIFICATE-----\n".repeat(n / 30) }],
  },
  "socket.shutdown": { open: () => [connected()] },
  "socket.write": { long: (n) => [connected(), bytes(n / 20)] },
  "step.begin": none,
  "step.callHost": { name: (n) => [ascii(n), "[".repeat(n)] },
  // main.mjs ends with it.
  "step.end": {},
  "step.input": none,
  "step.mask": { repeats: (n) => [`${"ab".repeat(Math.min(n / 1000, 1000) + 8)}`] },
  "step.sleep": { none: () => [0] },
  // The step's result is in its log, so any passing verdict will do.
  "step.verdict": { output: (n) => [{ output: `{"a":"${ascii(n)}"}` }, null, `${"[".repeat(n)}`] },
  "tape.chance": none,
  "tape.clock": { many: (n) => [n, n] },
  "tape.drew": { long: (n) => [ascii(n), ascii(n)] },
  "warm.imports": none,
  "warm.moved": none,
  "warm.offer": { many: (n) => [Array(n / 10).fill(["a", null])] },
};
