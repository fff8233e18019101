// Hands a Node child's HTTP exchanges to the host, or answers them from it. It is a bundle of its
// own.
//
// The interceptor works on sockets, so it sees each redirect and each body as it is on the wire,
// whatever the client.

import { FetchResponse, Interceptor } from "@mswjs/interceptors";
import { HttpRequestInterceptor } from "@mswjs/interceptors/http";
import { SocketInterceptor } from "@mswjs/interceptors/net";
import { fromAttempts } from "../../net/attempts.js";

/**
 * @typedef {object} Line
 * @property {boolean} isReplay
 * @property {(kind: string, body: unknown) => void} note
 * @property {(id: number) => Promise<Played>} answer
 * @property {() => void} awaitStop
 * @property {<T>(action: () => T) => T} ignoringSockets
 */

/** @typedef {{ message: string, properties: Record<string, unknown> }} NetError */
/** @typedef {[name: string, value: string][]} Fields */

/**
 * @typedef {object} Played
 * @property {{ status: number, reason: string, headers: Fields, body: string } | null} reply
 * @property {"complete" | "unfinished" | { failed: NetError }} ending
 * @property {number} lingerMs
 */

/** The most of a body that one note carries. */
const PIECE = 1 << 20;
const HANG_UP = { message: "socket hang up", properties: { code: "ECONNRESET" } };
const ERROR_PROPERTIES = [
  "errno",
  "code",
  "syscall",
  "address",
  "port",
  "hostname",
  "host",
  "reason",
];
/** A replay gets to a request a little later or sooner than the live run did. */
const LINGER_MARGIN_MS = 200;

const { setImmediate, setTimeout, clearTimeout } = require("node:timers");

/** @type {Line} */
let line;
let count = 0;
/** The sockets that have carried a request which the tape holds. */
const forHttp = new WeakSet();
/**
 * The requests that await their replies while recording, by the interceptor's ids.
 * @type {Map<string, (response: Response) => void>}
 */
const recording = new Map();

/**
 * The interceptor keeps the names' letter case and order beside a `Headers`, under a symbol of its
 * own.
 * @param {Headers} headers
 * @returns {Fields}
 */
function fieldsOf(headers) {
  const key = Object.getOwnPropertySymbols(headers).find(
    (symbol) => symbol.description === "kRawHeaders",
  );
  return key ? Reflect.get(headers, key) : [...headers];
}

/**
 * @param {ReadableStream<Uint8Array> | null} body
 * @param {"sent" | "received"} kind
 * @param {number} id
 */
async function noteBody(body, kind, id) {
  for await (const chunk of body ?? []) {
    for (let at = 0; at < chunk.length; at += PIECE) {
      line.note(kind, [id, Buffer.from(chunk.subarray(at, at + PIECE)).toString("base64")]);
    }
  }
}

/**
 * The network's errors go on the tape as `node:http` has them. The script's own, such as an abort,
 * do not.
 * @param {any} error
 * @returns {NetError | undefined}
 */
function describe(error) {
  /** @param {any} source */
  const pick = (source) =>
    Object.fromEntries(
      ERROR_PROPERTIES.filter((name) => source[name] !== undefined).map((name) => [
        name,
        source[name],
      ]),
    );
  if (error?.code === "UND_ERR_SOCKET") return HANG_UP;
  if (typeof error?.code !== "string" || /ABORT|UND_ERR|PREMATURE/.test(error.code))
    return undefined;
  return {
    message: error.message,
    properties: error.errors ? { attempts: error.errors.map(pick) } : pick(error),
  };
}

/**
 * @param {number} id
 * @param {string} requestId
 * @param {Request} request
 * @param {import("node:net").Socket} socket
 */
function record(id, requestId, request, socket) {
  const onError = (/** @type {unknown} */ error) => {
    const failed = describe(error);
    if (failed) line.note("ended", [id, { failed }]);
  };
  const onEnd = () => line.note("ended", [id, { failed: HANG_UP }]);
  const monitor = /** @type {any} */ (require("node:events").errorMonitor);
  socket.prependListener(monitor, onError).prependListener("end", onEnd);
  noteBody(request.clone().body, "sent", id).then(
    () => line.note("sentAll", id),
    () => {},
  );
  recording.set(requestId, ({ status, statusText, headers, body }) => {
    if (status < 200) return;
    recording.delete(requestId);
    line.note("reply", [id, { status, reason: statusText, headers: fieldsOf(headers) }, false]);
    // The interceptor waits for a body here too.
    noteBody(request.method === "HEAD" ? null : body, "received", id).then(
      () => {
        socket.off(monitor, onError).off("end", onEnd);
        line.note("ended", [id, "complete"]);
      },
      () => {},
    );
  });
}

/**
 * @param {NetError} failed
 * @param {unknown} socket
 */
function errorOf({ message, properties }, socket) {
  if (message === HANG_UP.message && !Reflect.get(Object(socket), "_httpMessage")) {
    return Object.assign(new Error("other side closed"), {
      name: "SocketError",
      code: "UND_ERR_SOCKET",
    });
  }
  return fromAttempts(Object.assign(new Error(message), properties));
}

/**
 * @param {number} id
 * @param {Request} request
 * @param {import("node:net").Socket} socket
 * @param {import("@mswjs/interceptors").RequestController} controller
 */
async function replay(id, request, socket, controller) {
  if (request.headers.has("expect")) /** @type {any} */ (socket)._httpMessage?.emit("continue");
  await noteBody(request.body, "sent", id);
  const { reply, ending, lingerMs } = await line.answer(id);
  if (socket.destroyed) return;
  if (ending === "unfinished") {
    // No real connection keeps the process alive for the timer that gave up on this one.
    const timer = setTimeout(() => {}, lingerMs + LINGER_MARGIN_MS);
    socket.once("close", () => clearTimeout(timer));
  }
  if (!reply) {
    if (typeof ending === "object") return controller.errorWith(errorOf(ending.failed, socket));
    return new Promise(() => {});
  }
  const bytes = Buffer.from(reply.body, "base64");
  const body = new ReadableStream({
    start(stream) {
      // The head goes out with the first chunk, even an empty one.
      stream.enqueue(bytes);
      if (ending === "complete") stream.close();
      else if (ending !== "unfinished")
        setTimeout(() => stream.error(errorOf(ending.failed, socket)), 5);
    },
  });
  controller.respondWith(
    new FetchResponse(body, {
      status: reply.status,
      statusText: reply.reason,
      headers: reply.headers,
    }),
  );
}

/**
 * The interceptor tells `fetch` that it has connected before the handshake is made, and `fetch`
 * asserts that this one error cannot come after that. It has its code again before the script can
 * see it.
 * @param {any} error
 */
function hideLateMisnaming(error) {
  const { code } = error;
  if (code !== "ERR_TLS_CERT_ALTNAME_INVALID") return;
  error.code = "ERR_TLS_CERT_ALTNAME";
  process.nextTick(() => Object.assign(error, { code }));
}

/** @param {any} connection one that an HTTP client made */
function guard({ socket, controller }) {
  const passthrough = controller.passthrough.bind(controller);
  const delayed = new WeakSet();
  controller.passthrough = (/** @type {unknown[]} */ ...args) => {
    // The interceptor takes a client that is slow to write for one that waits for a greeting.
    if (!forHttp.has(socket)) return;
    if (line.isReplay) {
      line.note("untaped", "a connection that is not HTTP");
      return line.awaitStop();
    }
    const real = line.ignoringSockets(() => passthrough(...args));
    if (!delayed.has(real)) {
      delayed.add(real);
      // The script gets each chunk a turn after the tape does, since it may end the process at
      // once.
      real.prependListener("data", () => {
        controller.corkReads();
        setImmediate(() => controller.uncorkReads());
      });
    }
    return real;
  };
  if (!socket._httpMessage) socket.prependListener("error", hideLateMisnaming);
}

/** @param {Line} own */
export function intercept(own) {
  line = own;
  const requests = new HttpRequestInterceptor();
  requests.apply();
  // Each listener delays the next by a microtask, and the interceptor's own must be there for a
  // client's first write.
  Interceptor.singleton(SocketInterceptor).on("connection", guard);
  requests.on("request", async ({ request, requestId, initiator, controller }) => {
    const { method, url, headers } = request;
    const socket = /** @type {import("node:net").Socket} */ (initiator);
    forHttp.add(socket);
    if (method === "CONNECT" || headers.has("upgrade")) {
      line.note("untaped", `a WebSocket or another upgrade at ${url}`);
      return line.isReplay ? new Promise(line.awaitStop) : undefined;
    }
    const id = ++count;
    line.note("request", [id, { method, url, headers: fieldsOf(headers) }]);
    return line.isReplay
      ? replay(id, request, socket, controller)
      : record(id, requestId, request, socket);
  });
  if (line.isReplay) return;
  requests.on("response", async ({ requestId, response }) => {
    recording.get(requestId)?.(response);
    await new Promise((resolve) => setImmediate(resolve));
  });
}
