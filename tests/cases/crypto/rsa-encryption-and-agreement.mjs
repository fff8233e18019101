import crypto from "node:crypto";
import { bytes, fault, pkcs8, sealed } from "./fixtures.mjs";
const keyFor = (name) => crypto.createPrivateKey({ key: bytes(pkcs8[name]), format: "der", type: "pkcs8" }),
  key = keyFor("rsa"),
  m = Buffer.from("m");
output.rsa = [
  String(crypto.privateDecrypt({ key, oaepHash: "sha256", oaepLabel: Buffer.from("l") }, bytes(sealed))),
  String(crypto.privateDecrypt(key, crypto.publicEncrypt(key, m))),
  crypto.hash("md5", crypto.privateEncrypt(key, m)),
  String(crypto.publicDecrypt(key, crypto.privateEncrypt(key, m))),
  crypto
    .privateDecrypt({ key, padding: 3 }, crypto.publicEncrypt({ key, padding: 1 }, m))
    .toString("hex")
    .replace(/(?<=^.{4}).*(?=.{4}$)/, ".."),
];
output.agreed = ["P-256", "P-384", "P-521", "secp256k1", "x25519"].map((name) =>
  crypto.hash(
    "md5",
    crypto.diffieHellman({ privateKey: keyFor(name), publicKey: crypto.createPublicKey(keyFor(name)) }),
  ),
);
const [a, b] = [crypto.createECDH("secp256k1").setPrivateKey("05", "hex"), crypto.createECDH("secp256k1")];
output.ecdh = [
  a.getPublicKey("hex", "compressed"),
  a.getPrivateKey("hex"),
  a.computeSecret(b.generateKeys()).equals(b.computeSecret(a.getPublicKey("hex", "hybrid"), "hex")),
];
output.faults = [
  () => crypto.publicEncrypt(key, Buffer.alloc(100)),
  () => crypto.privateDecrypt(key, bytes(sealed)),
  () => crypto.publicEncrypt(keyFor("P-256"), m),
  () => a.computeSecret(m),
  () => crypto.createECDH("nope"),
  () => crypto.diffieHellman({ privateKey: keyFor("P-256"), publicKey: keyFor("P-384") }),
].map(fault);
