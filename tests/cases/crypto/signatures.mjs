import crypto from "node:crypto";
import { promisify } from "node:util";
import { bytes, fault, pkcs8, signatures } from "./fixtures.mjs";
const keyFor = (name) => crypto.createPrivateKey({ key: bytes(pkcs8[name]), format: "der", type: "pkcs8" }),
  m = Buffer.from("m"),
  { RSA_PKCS1_PSS_PADDING: padding } = crypto.constants;
for (const [name, made] of Object.entries(signatures)) {
  const key = keyFor(name),
    pem = crypto.createPublicKey(key).export({ type: "spki", format: "pem" }),
    options = { padding, dsaEncoding: "ieee-p1363", saltLength: -1 };
  const raw = crypto.sign("sha1", m, { key, ...options }),
    der = crypto.createSign("RSA-SHA512").update("m").sign(key, "hex");
  output[name] = [
    made.every((one) => crypto.verify("sha256", m, { key: pem, padding }, bytes(one))),
    raw.length,
    crypto.verify("sha1", m, { key: pem, ...options }, raw),
    crypto.createVerify("sha512").update(m).verify(pem, der, "hex"),
    crypto.verify("sha512", Buffer.from("n"), pem, Buffer.from(der, "hex")),
    crypto.verify("sha512", m, pem, m),
  ];
}
output.exact = [
  crypto.sign(null, m, keyFor("ed25519")),
  await promisify(crypto.sign)(null, m, keyFor("rsa")),
  ...["md5", "sha3-256", "ripemd160", "sha512-256"].map((hash) => crypto.sign(hash, m, keyFor("rsa"))),
  crypto.sign("sha384", m, { key: keyFor("rsa"), padding, saltLength: 0 }),
].map((one) => crypto.hash("md5", one));
output.wrongSalt = crypto.verify("sha256", m, { key: keyFor("rsa"), padding, saltLength: 3 }, bytes(signatures.rsa[0]));
output.faults = [
  () => crypto.sign("sha256", m, keyFor("ed25519")),
  () => crypto.sign(null, m, keyFor("x25519")),
  () => crypto.sign(null, m, crypto.createPublicKey(keyFor("rsa"))),
  () => crypto.createSign("nope"),
  () => crypto.createSign("md5").sign(),
  () => crypto.sign("sha512", m, { key: keyFor("rsa"), padding, saltLength: 64 }),
].map(fault);
