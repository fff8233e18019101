// Calls to the host that do not block the child.

import { send } from "./channel.js";

/**
 * Replies come when they are ready, so they have a socket of their own, which the event loop reads.
 */
const REPLIES = 4;
/**
 * `MAX_CALLS` in host/src/node/session.rs. Further calls wait here, where they count as the
 * script's memory.
 */
const MAX_CALLS = 256;

const { parse } = JSON;

/** @typedef {{Ok?: string, Err?: string}} Reply */

/** @type {Map<number, {name: string, argument: string, settle: (reply: Reply) => void}>} */
const calls = new Map();
let made = 0;
let sent = 0;
let answered = 0;
/** @type {import("node:net").Socket | undefined} */
let socket;

function sendWaiting() {
  for (; sent < made && sent - answered < MAX_CALLS; sent++) {
    const call = calls.get(sent);
    send("call", { id: sent, name: call?.name, argument: call?.argument });
  }
}

function listen() {
  /** @type {import("node:net").Socket} */
  const replies = new (require("node:net").Socket)({
    fd: REPLIES,
    readable: true,
    writable: false,
  });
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
}

/**
 * @param {string} name
 * @param {string} argument JSON text
 * @returns {Promise<string>} JSON text
 */
export async function callHost(name, argument) {
  socket ??= listen();
  socket.ref();
  /** @type {Reply} */
  const reply = await new Promise((settle) => {
    calls.set(made++, { name, argument, settle });
    sendWaiting();
  });
  if (reply.Ok === undefined) throw new Error(reply.Err);
  return reply.Ok;
}
