// `node:stream/consumers`.

import { Buffer } from "../../internal/buffer/buffer.js";
import { TextDecoder } from "../../internal/text.js";
import { Blob } from "../../web/blob.js";

/** @typedef {AsyncIterable<any>} Source */

/** @param {Source} stream */
async function blob(stream) {
  return new Blob(await Array.fromAsync(stream));
}

/** @param {Source} stream */
async function arrayBuffer(stream) {
  return (await blob(stream)).arrayBuffer();
}

/** @param {Source} stream */
async function buffer(stream) {
  return Buffer.from(await arrayBuffer(stream));
}

/** @param {Source} stream */
async function bytes(stream) {
  return new Uint8Array(await arrayBuffer(stream));
}

/** @param {Source} stream */
async function text(stream) {
  const decoder = new TextDecoder();
  let whole = "";
  for await (const chunk of stream)
    whole += typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
  return whole + decoder.decode();
}

/** @param {Source} stream */
async function json(stream) {
  return JSON.parse(await text(stream));
}

export default { arrayBuffer, blob, buffer, bytes, text, json };
