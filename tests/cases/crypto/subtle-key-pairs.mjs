import { hash } from "node:crypto";
import { bytes, pkcs8, sealed } from "./fixtures.mjs";
const { subtle } = crypto,
  m = Buffer.from("m"),
  sum = (value) => hash("md5", value instanceof ArrayBuffer ? Buffer.from(value) : JSON.stringify(value)).slice(0, 8);
const rows = [
  ["rsa", { name: "RSASSA-PKCS1-v1_5", hash: "SHA-512" }],
  ["rsa", { name: "RSA-PSS", hash: "SHA-256", saltLength: 32 }],
  ["P-521", { name: "ECDSA", namedCurve: "P-521", hash: "SHA-1" }],
  ["ed25519", { name: "Ed25519" }],
  ["rsa", { name: "RSA-OAEP", hash: "SHA-256", label: Buffer.from("l") }, "decrypt", "encrypt"],
  ["P-384", { name: "ECDH", namedCurve: "P-384" }, "deriveBits", null],
  ["x25519", { name: "X25519" }, "deriveBits", null],
];
for (const [name, algorithm, usage = "sign", opposite = "verify"] of rows) {
  const own = await subtle.importKey("pkcs8", bytes(pkcs8[name]), algorithm, true, [usage]),
    jwk = await subtle.exportKey("jwk", own);
  const open = await subtle.importKey(
    "jwk",
    { ...jwk, d: undefined, key_ops: undefined },
    algorithm,
    true,
    opposite ? [opposite] : [],
  );
  const made = await subtle.generateKey(
    { ...algorithm, modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]) },
    false,
    opposite ? [opposite, usage] : [usage],
  );
  const result =
    usage === "sign"
      ? await subtle.verify(algorithm, open, await subtle.sign(algorithm, own, m), m)
      : opposite
        ? String(Buffer.from(await subtle.decrypt(algorithm, own, bytes(sealed))))
        : sum(await subtle.deriveBits({ ...algorithm, public: open }, own, 128));
  output[algorithm.name] = [
    result,
    sum(jwk),
    sum(await subtle.exportKey("spki", open)),
    sum(await subtle.exportKey("pkcs8", own)),
    await subtle.exportKey("raw", open).then(sum, (e) => e.name),
    Object.keys(own.algorithm).join(),
    Object.entries(made).map(([side, key]) => `${side} ${key.type} ${key.extractable} ${key.usages}`),
  ];
}
