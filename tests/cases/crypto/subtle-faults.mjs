import { bytes, pkcs8 } from "./fixtures.mjs";
const { subtle } = crypto,
  of = (length) => new Uint8Array(length),
  gcm = { name: "AES-GCM", iv: of(12) },
  curve = { name: "ECDSA", namedCurve: "P-256" };
const key = await subtle.importKey("raw", of(16), "AES-GCM", false, ["encrypt", "decrypt"]),
  password = await subtle.importKey("raw", of(0), "PBKDF2", false, ["deriveBits"]),
  jwk = { kty: "oct", k: "A".repeat(22) };
const runs = {
  unknown: () => subtle.digest("MD5", of(1)),
  text: () => subtle.digest("SHA-1", "a"),
  few: () => subtle.digest("SHA-1"),
  noIv: () => subtle.encrypt("AES-GCM", key, of(1)),
  shortIv: () => subtle.encrypt({ ...gcm, iv: of(8) }, key, of(1)),
  forged: () => subtle.decrypt(gcm, key, of(20)),
  tag: () => subtle.encrypt({ ...gcm, tagLength: 8 }, key, of(1)),
  otherMode: () => subtle.encrypt({ name: "AES-CBC", iv: of(16) }, key, of(1)),
  sealed: () => subtle.exportKey("raw", key),
  size: () => subtle.importKey("raw", of(5), "AES-GCM", true, ["encrypt"]),
  usage: () => subtle.importKey("raw", of(16), "AES-GCM", true, ["sign"]),
  noUsage: () => subtle.importKey("raw", of(16), "AES-GCM", true, []),
  badUsage: () => subtle.importKey("raw", of(16), "AES-GCM", true, ["fly"]),
  alg: () => subtle.importKey("jwk", { ...jwk, alg: "A256GCM" }, "AES-GCM", true, ["encrypt"]),
  ext: () => subtle.importKey("jwk", { ...jwk, ext: false }, "AES-GCM", true, ["encrypt"]),
  empty: () => subtle.importKey("raw", of(0), { name: "HMAC", hash: "SHA-1" }, true, ["sign"]),
  curve: () => subtle.importKey("pkcs8", bytes(pkcs8["P-384"]), curve, true, ["sign"]),
  der: () => subtle.importKey("spki", of(9), curve, true, ["verify"]),
  named: () => subtle.generateKey({ ...curve, namedCurve: "secp256k1" }, true, ["sign"]),
  bits: () => subtle.deriveBits({ name: "PBKDF2", hash: "SHA-1", salt: of(1), iterations: 1 }, password, 7),
  aes: () => subtle.generateKey({ name: "AES-CBC", length: 100 }, true, ["encrypt"]),
  notAKey: () => subtle.sign("HMAC", {}, of(1)),
};
for (const [name, run] of Object.entries(runs))
  output[name] = await run().then(
    () => "none",
    (e) => `${e.name} ${e.code}`,
  );
