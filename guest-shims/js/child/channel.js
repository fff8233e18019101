// The child's line to the host: one JSON value a line, blocking both ways.

import fs from "node:fs";

const CHANNEL = 3;
const NEWLINE = 10;

// Taken now, since the script may replace them.
const { readSync, writeSync } = fs;
const { parse, stringify } = JSON;
const { setPrototypeOf } = Object;
const bytesOf = Buffer.from.bind(Buffer);
const { allocUnsafeSlow } = Buffer;
const decode = Function.prototype.call.bind(Buffer.prototype.toString);
const copyInto = Function.prototype.call.bind(Uint8Array.prototype.set);
const { wait } = Atomics;

let inbox = allocUnsafeSlow(4096);

/**
 * @param {number} fd
 * @param {Uint8Array} bytes
 */
export function writeAll(fd, bytes) {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(fd, bytes, done, bytes.length - done);
    } catch (error) {
      // A process that shares the pipe can make it non-blocking.
      if (error.code !== "EAGAIN") throw error;
      wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/**
 * @param {string} kind a variant of `Message` in host/src/node/channel.rs
 * @param {object | string | null} body
 */
export function send(kind, body) {
  const bare = typeof body === "object" && body !== null ? setPrototypeOf(body, null) : body;
  writeAll(CHANNEL, bytesOf(`{"${kind}":${stringify(bare)}}\n`));
}

/**
 * Waits for the host's answer. The host sends one line and then waits, so a read never passes its
 * end.
 * @returns {any}
 */
export function receive() {
  let length = 0;
  while (length === 0 || inbox[length - 1] !== NEWLINE) {
    if (length === inbox.length) {
      const larger = allocUnsafeSlow(length * 4);
      copyInto(larger, inbox);
      inbox = larger;
    }
    try {
      const count = readSync(CHANNEL, inbox, length, inbox.length - length, null);
      if (count === 0) throw new Error("the host closed the channel");
      length += count;
    } catch (error) {
      if (error.code !== "EINTR") throw error;
    }
  }
  const text = decode(inbox, "utf8", 0, length);
  if (inbox.length > 4096) inbox = allocUnsafeSlow(4096);
  return parse(text);
}

/**
 * @param {string} kind
 * @param {object | string | null} body
 */
export function ask(kind, body) {
  send(kind, body);
  return receive();
}
