import assert from "node:assert/strict";
import { on, once } from "node:events";
import Client from "ws";

const url = `wss://127.0.0.1:${process.env.PORT}/`;
const large = Buffer.alloc(2 << 20, "żółw");

const client = new Client(url, "shop", { headers: { "x-user": "ada" } });
const messages = on(client, "message");
const next = async () => (await messages.next()).value[0];
assert.equal(`${await next()}`, "hello ada");
assert.deepEqual([client.protocol, client.extensions], ["shop", "permessage-deflate"]);
client.send(large);
assert.ok(large.equals(await next()));
client.ping("there?");
assert.equal(`${(await once(client, "pong"))[0]}`, "there?");
client.send("bye");
assert.deepEqual((await once(client, "close")).map(String), ["4001", "żegnaj"]);
await assert.rejects(once(new Client(`${url}refuse`), "open"), /Unexpected server response: 403/);

// Node 20 has no global WebSocket.
if (globalThis.WebSocket) {
  const socket = new WebSocket(url, { protocols: ["shop"], headers: { "x-user": "bo" } });
  assert.throws(() => socket.send("early"), { name: "InvalidStateError" });
  const events = on(socket, "message");
  const data = async () => (await events.next()).value[0].data;
  assert.equal(await data(), "hello bo");
  assert.deepEqual([socket.readyState, socket.protocol, socket.url], [WebSocket.OPEN, "shop", url]);
  socket.send(new Blob(["żółw"]));
  assert.equal(await (await data()).text(), "żółw");
  socket.binaryType = "arraybuffer";
  socket.send(large);
  assert.ok(large.equals(Buffer.from(await data())));
  assert.throws(() => socket.close(1001), { name: "InvalidAccessError" });
  socket.send("bye");
  const [{ code, reason, wasClean }] = await once(socket, "close");
  assert.deepEqual([code, reason, wasClean], [4001, "żegnaj", true]);

  const refused = new WebSocket(`${url}refuse`);
  assert.equal(
    (await new Promise((resolve) => refused.addEventListener("error", resolve))).type,
    "error",
  );
}
