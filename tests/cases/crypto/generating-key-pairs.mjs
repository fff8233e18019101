import crypto from "node:crypto";
import { promisify } from "node:util";
import { fault } from "./fixtures.mjs";
const pem = {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  },
  m = Buffer.from("m");
for (const [type, options] of [
  ["rsa", { modulusLength: 1024, publicExponent: 3 }],
  ["ec", { namedCurve: "secp384r1" }],
  ["ed25519", {}],
]) {
  const { publicKey, privateKey } = await promisify(crypto.generateKeyPair)(type, { ...options, ...pem });
  output[type] = [
    publicKey.length,
    privateKey.split("\n")[0],
    Object.values(crypto.createPublicKey(publicKey).asymmetricKeyDetails).join(),
    crypto.verify(null, m, publicKey, crypto.sign(null, m, privateKey)),
  ];
}
output.callback = await new Promise((done) =>
  crypto.generateKeyPair("x25519", (error, open, own) =>
    done([error, open.type, own.type, Object.keys(open.export({ format: "jwk" }))]),
  ),
);
output.faults = [
  ["nope"],
  ["rsa"],
  ["rsa", { modulusLength: 100 }],
  ["ec", { namedCurve: "nope" }],
  ["ed25519", { publicKeyEncoding: { type: "pkcs1", format: "pem" } }],
].map((args) => fault(() => crypto.generateKeyPairSync(...args)));
