// Tells the host of the script's requests and connections, from the channels on which Node
// publishes them. It loads none of Node's network code, and changes nothing in it. The other end is
// host/src/node/traffic.rs.

import channels from "node:diagnostics_channel";
import events from "node:events";
import { send } from "./channel.js";

/** @typedef {import("node:net").Socket} Socket */

/** @type {WeakMap<object, number>} */
const numbers = new WeakMap();
/**
 * What has been reported of each open socket.
 * @type {Map<Socket, [received: number, sent: number]>}
 */
const sockets = new Map();
let count = 0;
/** Whether a socket that is made now is made by `fetch`. */
export let isFetchConnecting = false;
/** Whether it is the interceptor's. */
export let isIgnoring = false;

/** @type {(kind: string, body: unknown) => void} */
const report = (kind, body) => send("traffic", { [kind]: body });

/** @param {Iterable<Socket>} [which] */
export function reportBytes(which = undefined) {
  if (sockets.size === 0) return;
  const moved = [0, 0];
  for (const socket of which ?? sockets.keys()) {
    const before = sockets.get(socket) ?? [0, 0];
    for (const [way, total] of [socket.bytesRead, socket.bytesWritten].entries()) {
      if (!(total > before[way])) continue;
      moved[way] += total - before[way];
      before[way] = total;
    }
  }
  if (moved[0] + moved[1] > 0) report("moved", moved);
}

/**
 * The interceptor makes a second socket behind each of the script's.
 * @template T
 * @param {() => T} action
 */
export function ignoringSockets(action) {
  isIgnoring = true;
  try {
    return action();
  } finally {
    isIgnoring = false;
  }
}

/** @param {Socket | undefined} socket */
function track(socket) {
  if (!socket || sockets.has(socket)) return;
  sockets.set(socket, [0, 0]);
  socket.once("close", () => {
    reportBytes([socket]);
    sockets.delete(socket);
  });
}

/** @param {object} request @param {string} method @param {string} url */
function begin(request, method, url) {
  numbers.set(request, ++count);
  report("request", [`${method}`.toWellFormed(), url.slice(0, 1 << 16).toWellFormed()]);
}

/** @param {object} request @param {number} status */
function answered(request, status) {
  if (status >= 200 || status === 101) report("answered", [numbers.get(request) ?? 0, status]);
  // A step that is stopped has no last word.
  if (sockets.size <= 8) reportBytes();
}

/** @param {object} request @param {any} error */
function failed(request, error) {
  // `fetch` has a name of its own for a connection that the server closed.
  const code = error?.code === "UND_ERR_SOCKET" ? "ECONNRESET" : error?.code;
  if (typeof code === "string" && !code.includes("ABORT"))
    report("failed", [numbers.get(request) ?? 0, code]);
}

/**
 * Releases differ in which channel first tells of a request.
 * @param {any} request
 */
function beginClientRequest(request) {
  if (request.socket) track(request.socket);
  if (numbers.has(request)) return;
  const { method, protocol, path } = request;
  begin(
    request,
    method,
    /^\w+:\/\//.test(path)
      ? path
      : `${protocol}//${request.getHeader("host") ?? request.host}${path}`,
  );
  request.once(events.errorMonitor, (/** @type {unknown} */ error) => failed(request, error));
  // An upgrade is not published.
  request.once("close", () => request.res?.upgrade && answered(request, request.res.statusCode));
}

/** @param {Socket} socket */
function beginSocket(socket) {
  if (isIgnoring || sockets.has(socket)) return;
  track(socket);
  if (isFetchConnecting) return;
  // By the next turn of the loop, an HTTP request has taken any socket that was made for it.
  let isForHttp = false;
  const look = () => {
    isForHttp ||= Boolean(Reflect.get(socket, "_httpMessage"));
  };
  socket
    .prependOnceListener("connect", look)
    .prependOnceListener(/** @type {any} */ (events.errorMonitor), look);
  setImmediate(() => {
    look();
    if (isForHttp) return;
    count++;
    report("connection", null);
  });
}

/** @type {Record<string, (message: any) => void>} */
const LISTENERS = {
  "undici:request:create": ({ request }) =>
    begin(request, request.method, `${request.origin}${request.path}`),
  "undici:request:headers": ({ request, response }) => answered(request, response.statusCode),
  "undici:request:error": ({ request, error }) => failed(request, error),
  "undici:client:connected": ({ socket }) => track(socket),
  "undici:client:beforeConnect"() {
    isFetchConnecting = true;
    queueMicrotask(() => {
      isFetchConnecting = false;
    });
  },
  "http.client.request.created": ({ request }) => beginClientRequest(request),
  "http.client.request.start": ({ request }) => beginClientRequest(request),
  "http.client.response.finish"({ request, response }) {
    beginClientRequest(request);
    answered(request, response.statusCode);
  },
  "net.client.socket": ({ socket }) => beginSocket(socket),
};

/**
 * Node 20 holds a channel only weakly.
 * @type {unknown[]}
 */
const subscribed = [];

export function watchTraffic() {
  for (const [name, listener] of Object.entries(LISTENERS)) {
    const channel = channels.channel(name);
    channel.subscribe(listener);
    subscribed.push(channel);
  }
}
