const { subtle } = crypto,
  of = (length, fill = 1) => new Uint8Array(length).fill(fill),
  hex = (buffer) => Buffer.from(buffer).toString("hex");
for (const algorithm of [
  { name: "aes-gcm", iv: of(12), additionalData: of(3), tagLength: 96 },
  { name: "AES-CBC", iv: of(16) },
  { name: "AES-CTR", counter: of(16, 255), length: 9 },
]) {
  const key = await subtle.importKey("raw", of(24), algorithm.name, true, ["encrypt", "decrypt"]),
    sealed = await subtle.encrypt(algorithm, key, of(35));
  output[algorithm.name] = [
    hex(sealed),
    hex(await subtle.decrypt(algorithm, key, sealed)) === hex(of(35)),
    key.algorithm,
    await subtle.exportKey("jwk", key),
  ];
}
const mac = await subtle.importKey(
  "jwk",
  { kty: "oct", k: "AQID", alg: "HS384" },
  { name: "HMAC", hash: "sha-384" },
  true,
  ["verify", "sign"],
);
output.hmac = [
  mac.algorithm,
  mac.usages,
  await subtle.verify("HMAC", mac, await subtle.sign("HMAC", mac, of(1)), of(1)),
  await subtle.verify("HMAC", mac, of(48), of(1)),
  (await subtle.generateKey({ name: "HMAC", hash: "SHA-512" }, false, ["sign"])).algorithm,
];
const [password, seed] = await Promise.all(
  ["PBKDF2", "HKDF"].map((name) => subtle.importKey("raw", of(4), name, false, ["deriveKey", "deriveBits"])),
);
const wrapper = await subtle.deriveKey(
    { name: "PBKDF2", hash: "SHA-256", salt: of(8), iterations: 9 },
    password,
    { name: "AES-KW", length: 128 },
    false,
    ["wrapKey", "unwrapKey"],
  ),
  wrapped = await subtle.wrapKey("jwk", mac, wrapper, "AES-KW");
output.derived = [
  hex(await subtle.deriveBits({ name: "HKDF", hash: "SHA-1", salt: of(0), info: of(1) }, seed, 64)),
  hex(wrapped),
  hex(
    await subtle.exportKey(
      "raw",
      await subtle.unwrapKey("jwk", wrapped, wrapper, "AES-KW", mac.algorithm, true, ["sign"]),
    ),
  ),
];
output.shape = [
  `${crypto}${subtle}${mac}`,
  mac instanceof CryptoKey,
  subtle instanceof SubtleCrypto,
  crypto instanceof Crypto,
  structuredClone(mac).type,
  (await import("node:crypto")).KeyObject.from(mac).symmetricKeySize,
];
