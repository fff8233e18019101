import bare from "crypto";
import { createHash, createHmac, pbkdf2Sync, randomBytes, randomInt, randomUUID, timingSafeEqual } from "node:crypto";
output.r = [
  bare.createHash("md5").update("abc").digest("hex"),
  createHash("sha256").update("a").update("bc").digest("base64"),
  createHmac("sha1", "k").update("m").digest("hex"),
  pbkdf2Sync("pw", "salt", 100, 8, "sha512").toString("hex"),
  randomBytes(7).length,
  randomInt(5, 6),
  randomUUID().length,
  timingSafeEqual(Buffer.from("a"), Buffer.from("a")),
];
