// Meets the outside world in many ways, and puts all that it saw in `output`.

import nodeCrypto, { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import zlib from "node:zlib";

const { BASE, REFUSING } = process.env;
const text = async (path, init) => (await fetch(BASE + path, init)).text();
const post = (path, body) => text(path, { method: "POST", body, duplex: "half" });
const failure = (error) => [error.name, error.message, error.cause?.code ?? error.code ?? null];
const client = async (url) => (await once(http.get(url), "response"))[0];

output.before = [
  Date.now(),
  new Date().toISOString(),
  Math.random(),
  crypto.randomUUID(),
  nodeCrypto.randomUUID(),
];
output.bytes = [
  ...crypto.getRandomValues(new Uint32Array(2)),
  ...randomBytes(3),
  ...(await promisify(randomBytes)(2)),
];
output.more = [
  randomInt(1e9),
  ...nodeCrypto.randomFillSync(Buffer.alloc(6), 2, 3),
  new Date() instanceof Date,
];
output.sentBack = await post("/echo", JSON.stringify(output));

output.counts = [await text("/count"), await text("/moved"), await text("/count")];
output.binary = [...(await buffer(await client(`${BASE}/binary`)))];
output.zipped = [
  await post("/zipped", "a"),
  `${zlib.gunzipSync(await buffer(await client(`${BASE}/zipped`)))}`,
];
output.streamed = await post(
  "/echo",
  ReadableStream.from([Buffer.from("one,"), Buffer.from("two")]),
);
const form = new FormData();
form.append("file", new Blob(["żółw"]), "a.txt");
output.form = (await post("/echo", form)).includes("żółw");
output.head = (await fetch(`${BASE}/none`, { method: "HEAD" })).statusText;

output.order = [];
await Promise.all(
  ["600", "0", "300"].map(async (pause) =>
    output.order.push(await post("/after", pause), Math.random()),
  ),
);

output.failures = [
  await fetch(REFUSING).catch(failure),
  await client(REFUSING).catch(failure),
  await text("/hang-up").catch(failure),
  await client(`${BASE}/hang-up`).catch(failure),
  await text("/cut").catch(failure),
  (await text("/silent", { signal: AbortSignal.timeout(1000) }).catch(failure))[0],
  (await text("/stall", { signal: AbortSignal.timeout(1000) }).catch(failure))[0],
];
output.after = Date.now();
