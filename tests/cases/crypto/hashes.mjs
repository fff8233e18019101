import crypto from "node:crypto";
import { Readable } from "node:stream";
import { fault } from "./fixtures.mjs";
const long = Buffer.alloc(200_001, "abc");
for (const name of [
  "md5",
  "rmd160",
  "SHA-1",
  "sha224",
  "RSA-SHA256",
  "sha2-384",
  "sha512",
  "SHA-512/224",
  "sha512-256",
  "sha3-224",
  "sha3-256",
  "sha3-384",
  "sha3-512",
]) {
  const hash = crypto.createHash(name).update("é").update(long).update("e9", "hex"),
    copy = hash.copy().update(new Uint16Array([1]));
  output[name] = [
    hash.digest("hex"),
    copy.digest("hex"),
    crypto.createHmac(name, "").digest("hex"),
    crypto.createHmac(name, long.subarray(0, 150)).update(long).digest("hex"),
  ].map((hex) => hex.slice(-12));
}
const reused = Buffer.from("a"),
  early = crypto.createHash("md5").update(reused);
reused[0] = 0;
output.forms = [
  early.digest("base64url"),
  crypto.hash("sha1", "a"),
  crypto.hash("md5", long, "buffer").length,
  (await Readable.from(["a", "b"]).pipe(crypto.createHash("md5")).toArray())[0].toString("hex"),
  crypto.createHmac("md5", crypto.createSecretKey("6b", "hex")).end("m").read().toString("hex"),
];
output.faults = [
  () => crypto.createHash("nope"),
  () => crypto.createHmac("nope", "k"),
  () => early.digest(),
  () => crypto.createHash("md5").update(5),
  () => crypto.createHmac("md5", 5),
  () => crypto.createHash(),
].map(fault);
