// http.Agent and https.Agent. The host reuses connections; an agent gives requests their options
// and their turns.

import { invalidArgValue, validateNumber } from "../../internal/errors.js";
import { connect } from "../../net/socket.js";
import { connect as connectSecurely } from "../../net/tls-socket.js";
import EventEmitter from "../../node/events.js";

/**
 * A function, since older packages call it on an object of their own.
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
export function Agent(options) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  Reflect.apply(EventEmitter, this, []);
  const own = { __proto__: null, ...options };
  own.noDelay ??= true;
  own.path = null;
  const { scheduling = "lifo", maxTotalSockets = Infinity } = own;
  if (scheduling !== "fifo" && scheduling !== "lifo") {
    throw invalidArgValue("scheduling", scheduling, "must be one of: 'fifo', 'lifo'");
  }
  validateNumber(maxTotalSockets, "maxTotalSockets", 1);
  Object.assign(this, {
    defaultPort: 80,
    protocol: "http:",
    options: own,
    requests: Object.create(null),
    sockets: Object.create(null),
    freeSockets: Object.create(null),
    keepAliveMsecs: own.keepAliveMsecs || 1000,
    keepAlive: own.keepAlive || false,
    maxSockets: own.maxSockets || Agent.defaultMaxSockets,
    maxFreeSockets: own.maxFreeSockets || 256,
    scheduling,
    maxTotalSockets,
    totalSocketCount: 0,
  });
}
Agent.defaultMaxSockets = Infinity;

/** The options of each request that waits for its turn. */
const waitingOptions = new WeakMap();

/** @param {any} agent @param {string} name */
const hasRoom = (agent, name) =>
  (agent.sockets[name]?.length ?? 0) < agent.maxSockets &&
  agent.totalSocketCount < agent.maxTotalSockets;

/** @param {Record<string, unknown[]>} lists @param {string} name @param {unknown} item */
function enlist(lists, name, item) {
  lists[name] ??= [];
  lists[name].push(item);
}

/** @param {Record<string, unknown[]>} lists @param {string} name @param {unknown} item */
function delist(lists, name, item) {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index >= 0) lists[name].splice(index, 1);
  if (lists[name]?.length === 0) delete lists[name];
  return index >= 0;
}

/** @type {ThisType<any> & Record<string, Function>} */
const methods = {
  getName(/** @type {any} */ { host, port, localAddress, family } = {}) {
    return `${host || "localhost"}:${port || ""}:${localAddress || ""}${family === 4 || family === 6 ? `:${family}` : ""}`;
  },

  createConnection: (/** @type {object} */ options) => connect({ ...options, path: null }),

  /** @param {any} request @param {object} given */
  addRequest(request, given) {
    const options = { ...given, ...this.options };
    const name = this.getName(options);
    if (hasRoom(this, name)) {
      this.createSocket(
        request,
        options,
        (/** @type {unknown} */ error, /** @type {unknown} */ socket) =>
          request.onSocket(socket, error),
      );
    } else {
      waitingOptions.set(request, options);
      enlist(this.requests, name, request);
    }
  },

  /** @param {any} request @param {any} options @param {Function} callback */
  createSocket(request, options, callback) {
    const name = this.getName(options);
    let called = false;
    const created = (/** @type {unknown} */ error, /** @type {any} */ socket) => {
      if (called) return;
      called = true;
      if (error) return callback(error);
      enlist(this.sockets, name, socket);
      this.totalSocketCount++;
      const remove = () => this.removeSocket(socket, options);
      socket.once("free", remove).once("close", remove).once("agentRemove", remove);
      callback(null, socket);
    };
    // As on Node, the name that TLS asks for follows the Host header, unless that is an address.
    const claimed = `${request.getHeader("host") ?? ""}`.replace(/:\d*$/, "");
    const servername =
      options.servername ?? (/^(\[.*|[\d.]*)$/.test(claimed) ? undefined : claimed);
    const socket = this.createConnection(
      { ...options, servername, timeout: request.timeout ?? options.timeout },
      created,
    );
    if (socket) created(null, socket);
  },

  /** @param {unknown} socket @param {object} options */
  removeSocket(socket, options) {
    if (!delist(this.sockets, this.getName(options), socket)) return;
    this.totalSocketCount--;
    const name = Object.keys(this.requests).find((each) => hasRoom(this, each));
    if (name === undefined) return;
    const [request] = this.requests[name];
    delist(this.requests, name, request);
    try {
      Reflect.apply(methods.addRequest, this, [request, waitingOptions.get(request)]);
    } catch (error) {
      request.onSocket(undefined, error);
    }
  },

  keepSocketAlive: () => true,

  /** @param {import("../../net/socket.js").Socket} socket */
  reuseSocket(socket) {
    socket.ref();
  },

  destroy() {
    for (const socket of Object.values(this.sockets).flat()) socket.destroy();
  },
};

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
export function HttpsAgent(options) {
  if (!(this instanceof HttpsAgent)) return Reflect.construct(HttpsAgent, [options]);
  Reflect.apply(Agent, this, [options]);
  Object.assign(this, {
    defaultPort: 443,
    protocol: "https:",
    maxCachedSessions: options?.maxCachedSessions ?? 100,
  });
}

for (const [Class, Base] of [
  [Agent, EventEmitter],
  [HttpsAgent, Agent],
]) {
  Object.setPrototypeOf(Class, Base);
  Object.setPrototypeOf(Class.prototype, Base.prototype);
}
Object.assign(Agent.prototype, methods);
Object.assign(HttpsAgent.prototype, {
  createConnection: (/** @type {object} */ options) => connectSecurely({ ...options, path: null }),
});
Object.defineProperty(HttpsAgent, "name", { value: "Agent" });

/** The agents of requests that name none. A script may replace them. */
export const globalAgents = {
  http: Reflect.construct(Agent, [{ keepAlive: true, scheduling: "lifo", timeout: 5000 }]),
  https: Reflect.construct(HttpsAgent, [{ keepAlive: true, scheduling: "lifo", timeout: 5000 }]),
};
