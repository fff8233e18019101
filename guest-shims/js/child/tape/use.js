// Ties a Node child to its step's tape. Its other half is host/src/node/traffic.rs.

import { tapeChance } from "../../tape/chance.js";
import { callHost } from "../calls.js";
import { ask, send } from "../channel.js";
import { ignoringSockets, isFetchConnecting } from "../traffic.js";

const { captureStackTrace } = Error;
const { parse } = JSON;
const forFetch = Symbol("forFetch");

/**
 * @param {string} kind a variant of `Note` in runner/src/tape/model.rs
 * @param {unknown} body
 */
const note = (kind, body) => send("note", { [kind]: body });

/** The host stops a replay that has used what no tape holds. */
const awaitStop = () => void setInterval(() => {}, 2 ** 30);

/**
 * The file of the code that called `callee`.
 * @param {Function} callee
 */
function callerOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {{ stack?: string }} */
  const caller = {};
  // These do not throw if the script has frozen `Error`.
  Reflect.set(Error, "stackTraceLimit", 1);
  Reflect.set(Error, "prepareStackTrace", (/** @type {unknown} */ _, /** @type {any[]} */ [site]) =>
    site?.getFileName(),
  );
  captureStackTrace(caller, callee);
  const file = `${caller.stack}`;
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  return file;
}

/**
 * The interceptor takes longer to load than most steps take to run, so it waits for the first connection.
 * @param {boolean} isReplay
 */
function interceptOnFirstUse(isReplay) {
  const { prototype } = require("node:net").Socket;
  const { connect } = prototype;
  // The interceptor's own readings are not the script's.
  const untaped = { Date, now: Date.now, random: Math.random };
  /** @type {{ connect: Function } | undefined} */
  let loaded;
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  function intercepted(...args) {
    if (!loaded) {
      const current = prototype.connect;
      prototype.connect = connect;
      const module = { exports: /** @type {typeof import("./interceptor.js")} */ ({}) };
      Function("require", "module", "untaped", ask("interceptor", null))(require, module, untaped);
      const answer = async (/** @type {number} */ id) => parse(await callHost("#answer", `${id}`));
      module.exports.intercept({ isReplay, note, answer, awaitStop, forFetch, ignoringSockets });
      loaded = { connect: prototype.connect };
      prototype.connect = current;
    }
    if (isFetchConnecting) Reflect.set(Object(this), forFetch, true);
    return Reflect.apply(loaded.connect, this, args);
  }
  prototype.connect = /** @type {any} */ (intercepted);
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
    if (leaves && callerOf(apply) !== "node:net") {
      note("untaped", `a lookup of ${name.toWellFormed()}`);
      if (isReplay) return new Promise(awaitStop);
    }
    return Reflect.apply(lookup, self, args);
  };
  for (const holder of [dns, dns.promises]) holder.lookup = new Proxy(holder.lookup, /** @type {any} */ ({ apply }));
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
    isRuntime: (callee) => callerOf(callee).startsWith("node:internal/deps/"),
  };
  tapeChance(line, require("node:crypto"));
  require("node:module").syncBuiltinESMExports();
}
