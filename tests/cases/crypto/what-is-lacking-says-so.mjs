import crypto from "node:crypto";
import { fault } from "./fixtures.mjs";
const key = Buffer.alloc(16);
const codes = [
  () => crypto.createHash("blake2b512"),
  () => crypto.createCipheriv("aes-128-cfb", key, key),
  () => crypto.generateKeyPairSync("ed448"),
  () => crypto.generateKeyPairSync("rsa", { modulusLength: 16384 }),
  () => crypto.createECDH("secp224r1"),
  () => crypto.createDiffieHellman(512),
  () => new crypto.X509Certificate(""),
].map((run) => fault(run)[1]);
output.codes = [...new Set([...codes, await crypto.subtle.generateKey("Ed448", true, ["sign"]).catch((e) => e.code)])];
