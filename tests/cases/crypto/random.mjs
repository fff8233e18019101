import crypto from "node:crypto";
import { promisify } from "node:util";
import { fault } from "./fixtures.mjs";
const words = crypto.randomFillSync(new Uint32Array(6), 2, 2),
  big = await promisify(crypto.randomBytes)(200_000);
output.r = [
  [...words].map((word) => word !== 0),
  new Set(big.subarray(-9000)).size,
  [...new Set(Array.from({ length: 200 }, () => crypto.randomInt(-1, 2)))].sort(),
  await promisify(crypto.randomInt)(1),
  /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()),
  (await promisify(crypto.randomFill)(Buffer.alloc(20), 4)).readUInt32BE(),
  crypto.generateKeySync("hmac", { length: 123 }).symmetricKeySize,
];
output.faults = [
  () => crypto.randomBytes(-1),
  () => crypto.randomBytes("1"),
  () => crypto.randomInt(2, 2),
  () => crypto.randomInt(2 ** 48),
  () => crypto.randomFillSync(Buffer.alloc(2), 1, 2),
  () => crypto.getRandomValues(new Float32Array(1)),
  () => crypto.getRandomValues(new Uint8Array(65537)),
  () => crypto.timingSafeEqual(Buffer.alloc(1), Buffer.alloc(2)),
  () => crypto.timingSafeEqual("a", "a"),
].map(fault);
