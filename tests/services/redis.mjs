import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import Redis from "ioredis";

const [ca, cert, key] = ["authority.pem", "client.pem", "key.pem"].map((name) =>
  readFileSync(name),
);
const options = {
  host: "127.0.0.1",
  port: Number(process.env.PORT),
  password: process.env.PASSWORD,
};
const redis = new Redis({ ...options, tls: { ca, cert, key } });

await redis.flushall();
const counts = await Promise.all(Array.from({ length: 1000 }, () => redis.incr("visits")));
assert.equal(counts.at(-1), 1000);
const large = Buffer.alloc(3 << 20, "żółw");
await redis.set("large", large);
assert.ok(large.equals(await redis.getBuffer("large")));
const results = await redis.multi().hset("order", { id: 7 }).hget("order", "id").exec();
assert.deepEqual(results.at(-1), [null, "7"]);
await assert.rejects(redis.lpush("visits", 1), /WRONGTYPE/);

const listener = redis.duplicate();
await listener.subscribe("paid");
const [message] = await Promise.all([once(listener, "message"), redis.publish("paid", "7")]);
assert.deepEqual(message, ["paid", "7"]);

// The client connects again by itself when the server drops it.
const [id, back] = [await redis.client("ID"), once(redis, "ready")];
await listener.unsubscribe();
await listener.client("KILL", "ID", id);
await back;
assert.equal(await redis.get("visits"), "1000");
await Promise.all([redis.quit(), listener.quit()]);

const stranger = new Redis({
  ...options,
  tls: { ca },
  retryStrategy: () => null,
  lazyConnect: true,
});
stranger.on("error", () => {});
await assert.rejects(stranger.connect());
