// Ties a Node child to its step's tape. Its other half is host/src/node/traffic.rs.

import { tapeChance } from "../../tape/chance.js";
import { callHost } from "../calls.js";
import { ask, send } from "../channel.js";
import { ignoringSockets, isFetchConnecting, isIgnoring } from "../traffic.js";

const { captureStackTrace } = Error;
const { parse } = JSON;

/** The modules from which `node:http` asks an agent, or `createConnection`, for a socket. */
const HTTP_CLIENT = /^node:_http_(agent|client)$/m;
/** How many frames may lie between one of those and `connect`. */
const AGENT_DEPTH = 8;

/**
 * @param {string} kind a variant of `Note` in runner/src/tape/model.rs
 * @param {unknown} body
 */
const note = (kind, body) => send("note", { [kind]: body });

/** The host stops a replay that has used what no tape holds. */
const awaitStop = () => void setInterval(() => {}, 2 ** 30);

/**
 * The files of the code that called `callee`, nearest first.
 * @param {Function} callee
 * @param {number} [most]
 * @returns {string} one a line
 */
function callersOf(callee, most = 1) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {{ stack?: string }} */
  const trace = {};
  /** @type {(error: unknown, sites: any[]) => string} */
  const listFiles = (_, sites) => sites.map((site) => site.getFileName()).join("\n");
  // These do not throw if the script has frozen `Error`.
  Reflect.set(Error, "stackTraceLimit", most);
  Reflect.set(Error, "prepareStackTrace", listFiles);
  captureStackTrace(trace, callee);
  const files = `${trace.stack}`;
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  return files;
}

/** @param {any[]} args those of `socket.connect`, which `net.connect` passes as one list */
function placeIn(args) {
  const [first, second] = args.flat();
  const { host, port, path } =
    Object(first) === first ? first : { host: second, port: first, path: undefined };
  return `${path || `${typeof host === "string" ? host : "localhost"}:${port}`}`.toWellFormed();
}

/**
 * Only an HTTP client's sockets are intercepted, so that a raw one is Node's own in a live run. The
 * interceptor takes longer to load than most steps take to run, so it waits for the first of them.
 * @param {boolean} isReplay
 */
function interceptOnFirstUse(isReplay) {
  const { prototype } = require("node:net").Socket;
  const { connect } = prototype;
  // The interceptor's own readings are not the script's.
  const untaped = { Date, now: Date.now, random: Math.random };
  const forHttp = new WeakSet();
  /** @type {Function | undefined} */
  let intercepted;

  const load = () => {
    const current = prototype.connect;
    prototype.connect = connect;
    const module = { exports: /** @type {typeof import("./interceptor.js")} */ ({}) };
    Function("require", "module", "untaped", ask("interceptor", null))(require, module, untaped);
    const answer = async (/** @type {number} */ id) => parse(await callHost("#answer", `${id}`));
    module.exports.intercept({ isReplay, note, answer, awaitStop, ignoringSockets });
    const loaded = prototype.connect;
    prototype.connect = current;
    return loaded;
  };

  /** @type {(this: any, ...args: unknown[]) => unknown} */
  function sort(...args) {
    if (
      forHttp.has(this) ||
      isFetchConnecting ||
      isIgnoring ||
      HTTP_CLIENT.test(callersOf(sort, AGENT_DEPTH))
    ) {
      forHttp.add(this);
      intercepted ??= load();
      return Reflect.apply(intercepted, this, args);
    }
    note("untaped", `a raw socket to ${placeIn(args)}`);
    if (!isReplay) return Reflect.apply(connect, this, args);
    awaitStop();
    return Object.assign(this, { connecting: true });
  }
  prototype.connect = /** @type {any} */ (sort);
}

/**
 * A script's own lookup leaves the machine, unless it is of an address or of `localhost`.
 * @param {boolean} isReplay
 */
function watchLookups(isReplay) {
  const [dns, { isIP }] = [require("node:dns"), require("node:net")];
  /** @type {(lookup: Function, self: unknown, args: unknown[]) => unknown} */
  const apply = (lookup, self, args) => {
    const [name] = args;
    const leaves = typeof name === "string" && !["", "localhost"].includes(name) && !isIP(name);
    if (leaves && callersOf(apply) !== "node:net") {
      note("untaped", `a lookup of ${name.toWellFormed()}`);
      if (isReplay) return new Promise(awaitStop);
    }
    return Reflect.apply(lookup, self, args);
  };
  for (const holder of [dns, dns.promises])
    holder.lookup = new Proxy(holder.lookup, /** @type {any} */ ({ apply }));
}

/** @param {boolean} isReplay */
export function useTape(isReplay) {
  interceptOnFirstUse(isReplay);
  watchLookups(isReplay);
  /** @type {import("../../tape/chance.js").Line} */
  const line = {
    load: () => ask("chance", null),
    noteClock: (time, reads) => note("clock", [time, reads]),
    noteDraw: (kind, value) => note("drew", [kind, value]),
    // `fetch` is a package inside Node, and reads the same globals as the script does.
    isRuntime: (callee) => callersOf(callee).startsWith("node:internal/deps/"),
  };
  tapeChance(line, require("node:crypto"));
  require("node:module").syncBuiltinESMExports();
}
