import crypto from "node:crypto";
import { promisify } from "node:util";
import { fault } from "./fixtures.mjs";
output.r = [
  crypto.pbkdf2Sync("pw", "salt", 3, 45, "sha1"),
  await promisify(crypto.pbkdf2)("", Buffer.alloc(0), 1, 8, "sha3-256"),
  crypto.scryptSync("pw", "salt", 40, { N: 64, r: 3, p: 2 }),
  await promisify(crypto.scrypt)("pw", "salt", 8),
  crypto.hkdfSync("sha256", "key", "salt", "info", 70),
  await promisify(crypto.hkdf)("sha512", crypto.createSecretKey("k"), "", "", 8),
].map((key) => [key.constructor.name, Buffer.from(key).toString("base64")]);
output.faults = [
  () => crypto.pbkdf2Sync("a", "b", 0, 1, "md5"),
  () => crypto.pbkdf2Sync("a", "b", 1, 1),
  () => crypto.pbkdf2Sync("a", "b", 1, 1, "nope"),
  () => crypto.scryptSync("a", "b", 1, { N: 3 }),
  () => crypto.scryptSync("a", "b", 1, { N: 2 ** 20 }),
  () => crypto.scryptSync("a", "b", 1, { N: 2, cost: 2 }),
  () => crypto.hkdfSync("md5", "a", "b", "c", 9999),
].map(fault);
