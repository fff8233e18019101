// What the scripts in this folder share. They run on both backends, and their outputs must be
// equal.

import http from "node:http";
import https from "node:https";

export const main = `http://${input.MAIN}`;
export const other = `http://${input.OTHER}`;

/** A URL whose reply is exactly this text. */
export const raw = (text) => `${main}/raw?${new URLSearchParams({ is: text })}`;

export function describe(error) {
  return error instanceof Error
    ? [error.name, error.code, error.message, describe(error.cause)]
    : error;
}

/** Records what each action returns or throws, under its name. */
export async function record(actions) {
  for (const [name, action] of Object.entries(actions)) {
    const result = await (async () => action())().catch((error) => ({ threw: describe(error) }));
    output[name] = JSON.parse(JSON.stringify(result ?? null));
  }
}

/**
 * Makes a request with `node:http` or `node:https`, and lists its events, ending with the reply's
 * text.
 */
export function trace(url, options = {}, drive = (request) => request.end()) {
  return new Promise((resolve) => {
    const events = [];
    let text = "";
    const watch = (target, label, names) => {
      for (const name of names) target.on(name, () => events.push(label + name));
      target.on("error", (error) => events.push([`${label}error`, error.name, error.code]));
    };
    const request = (url.startsWith("https") ? https : http).request(url, options, (reply) => {
      watch(reply, "reply ", ["aborted", "end", "close"]);
      reply.on("data", (chunk) => {
        text += chunk;
      });
    });
    watch(request, "", ["socket", "response", "continue", "timeout", "close"]);
    request.on("close", () => setImmediate(() => resolve([...events, text])));
    drive(request);
  });
}
