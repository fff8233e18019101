import crypto from "node:crypto";
const message = Buffer.alloc(130_003, "order");
for (const [name, ivLength] of [
  ["aes-128-ecb", 0],
  ["aes-192-cbc", 16],
  ["aes256", 16],
  ["aes-256-ctr", 16],
  ["aes-128-gcm", 12],
  ["AES-256-GCM", 16],
  ["aes-192-gcm", 1],
  ["chacha20-poly1305", 12],
]) {
  const key = Buffer.alloc(crypto.getCipherInfo(name).keyLength, 1),
    iv = ivLength ? Buffer.alloc(ivLength, 255) : null,
    sealing = /gcm|poly/i.test(name);
  const run = (cipher, data) =>
    [data.subarray(0, 5), data.subarray(5, 32), data.subarray(32, 32), data.subarray(32)]
      .map((piece) => cipher.update(piece))
      .concat(cipher.final());
  const [cipher, decipher] = [crypto.createCipheriv(name, key, iv), crypto.createDecipheriv(name, key, iv)];
  if (sealing) for (const side of [cipher, decipher]) side.setAAD(Buffer.from("head")).setAAD(Buffer.alloc(17));
  const sealed = run(cipher, message);
  if (sealing) decipher.setAuthTag(cipher.getAuthTag());
  const opened = run(decipher, Buffer.concat(sealed));
  output[name] = [
    crypto.hash("md5", Buffer.concat(sealed)),
    sealing && cipher.getAuthTag().toString("hex"),
    `${[...sealed, ...opened].map((piece) => piece.length)}`,
    Buffer.concat(opened).equals(message),
  ];
}
const key = Buffer.alloc(16, 1),
  writer = crypto.createCipheriv("aes-128-cbc", key, key),
  reader = crypto.createDecipheriv("aes-128-cbc", key, key);
const text = writer.update("żółw €€€€€€ ok", "utf8", "base64") + writer.final("base64");
const short = crypto.createCipheriv("aes-128-gcm", key, key, { authTagLength: 8 });
short.final();
output.forms = [
  text,
  reader.update(text, "base64", "utf8") + reader.final("utf8"),
  short.getAuthTag().toString("hex"),
  crypto.createCipheriv("id-aes128-wrap", key, Buffer.alloc(8, 0xa6)).update(key).toString("hex"),
  String(
    Buffer.concat(
      await crypto
        .createCipheriv("aes-128-cbc", key, key)
        .end("piped")
        .pipe(crypto.createDecipheriv("aes-128-cbc", key, key))
        .toArray(),
    ),
  ),
  crypto.getCipherInfo("aes-256-gcm"),
];
