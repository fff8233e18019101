// The global `host`: the embedder's functions, as `await host.NAME(json)`.

import { send } from "./channel.js";

/** Replies come when they are ready, so they have a socket of their own, which the event loop reads. */
const REPLIES = 4;
/** `MAX_CALLS` in host/src/node/session.rs. Further calls wait here, where they count as the script's memory. */
const MAX_CALLS = 256;

const { parse, stringify } = JSON;

/** @typedef {{Ok?: string, Err?: string}} Reply */

/** @param {string[]} names */
export function defineHostFunctions(names) {
  if (names.length === 0) return;
  /** @type {Map<number, {name: string, argument: string, settle: (reply: Reply) => void}>} */
  const calls = new Map();
  let made = 0;
  let sent = 0;
  let answered = 0;
  /** @type {import("node:net").Socket | undefined} */
  let socket;

  const sendWaiting = () => {
    for (; sent < made && sent - answered < MAX_CALLS; sent++) {
      const call = calls.get(sent);
      send("call", { id: sent, name: call?.name, argument: call?.argument });
    }
  };

  const listen = () => {
    /** @type {import("node:net").Socket} */
    const replies = new (require("node:net").Socket)({ fd: REPLIES, readable: true, writable: false });
    let partial = "";
    return replies.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const { 0: id, 1: reply } = parse(line);
        calls.get(id)?.settle(reply);
        calls.delete(id);
        answered++;
      }
      sendWaiting();
      if (calls.size === 0) replies.unref();
    });
  };

  /** @type {(name: string) => (value: unknown) => Promise<unknown>} */
  const callTo = (name) => async (value) => {
    const argument = stringify(value) ?? "null";
    socket ??= listen();
    socket.ref();
    /** @type {Reply} */
    const reply = await new Promise((settle) => {
      calls.set(made++, { name, argument, settle });
      sendWaiting();
    });
    if (reply.Ok === undefined) throw new Error(reply.Err);
    return parse(reply.Ok);
  };

  Reflect.set(globalThis, "host", Object.freeze(Object.fromEntries(names.map((name) => [name, callTo(name)]))));
}
