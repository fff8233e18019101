import crypto from "node:crypto";
import { types } from "node:util";
import { bytes, certificate, fault, locked, pkcs8 } from "./fixtures.mjs";
const own = crypto.createPrivateKey({ key: bytes(pkcs8["P-256"]), format: "der", type: "pkcs8" }),
  open = crypto.createPublicKey(own),
  pem = own.export({ type: "sec1", format: "pem" });
const armour = (label, base64) =>
  `-----BEGIN ${label}-----\n${base64.replace(/.{64}/g, "$&\n").trim()}\n-----END ${label}-----\n`;
output.own = [
  pem.replaceAll("\n", "\r\n"),
  `\ufeff${pem}`,
  pem.trim(),
  `Bag Attributes\n${armour("EC PARAMETERS", "BggqhkjOPQMBBw==")}${pem}more`,
  pem.replaceAll("\n", " \n"),
  `-----BEGIN PRIVATE KEY-----\n${pkcs8["P-256"]}\n-----END PRIVATE KEY-----`,
  { key: armour("ENCRYPTED PRIVATE KEY", locked), passphrase: "open" },
  {
    key: own.export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "żółw" }),
    passphrase: Buffer.from("żółw"),
  },
].map((key) => crypto.createPrivateKey(key).equals(own));
output.open = [
  armour("CERTIFICATE", certificate),
  Buffer.from(pem),
  { key: own.export({ format: "jwk" }), format: "jwk" },
].map((key) => crypto.createPublicKey(key).equals(open));
output.shape = [
  `${own}`,
  own instanceof crypto.KeyObject,
  types.isKeyObject(own),
  structuredClone(own).equals(own),
  crypto.createSecretKey("k").export({ format: "jwk" }),
];
output.faults = [
  () => crypto.createPrivateKey("secret"),
  () => crypto.createPrivateKey(pem.replaceAll("\n", "\\n")),
  () => crypto.createPrivateKey(open.export({ type: "spki", format: "pem" })),
  () => crypto.createPublicKey(open),
  () => crypto.createPrivateKey(armour("ENCRYPTED PRIVATE KEY", locked)),
  () => crypto.createPrivateKey({ key: armour("ENCRYPTED PRIVATE KEY", locked), passphrase: "shut" }),
  () => crypto.createPublicKey({ key: Buffer.alloc(5, 1), format: "der", type: "spki" }),
  () => open.export({ type: "pkcs1", format: "pem" }),
  () => open.export(),
  () => crypto.createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x: "AQ", y: "AQ" } }),
  () => crypto.createPublicKey({ format: "jwk", key: { kty: "oct" } }),
  () => crypto.createHmac("md5", own),
].map(fault);
