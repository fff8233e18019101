// Cryptography and compression.

import { bytes, call, nested, twoLetters } from "./values.mjs";

const newKey = (kind) => call("crypto.generateKey", kind, 1024, 65537);
const scheme = { digest: "sha256", saltLength: null, p1363: false };
const oaep = (n) => ({ padding: "oaep", digest: "sha256", label: bytes(n), reversed: false });
const gcm = () => call("crypto.cipherOpen", "gcm", bytes(32), bytes(12), true);

const deflate = {
  format: "zlib",
  compress: true,
  level: 9,
  windowBits: 15,
  memLevel: 9,
  strategy: 0,
};

/** One call takes 48 KiB at most, so this feeds a stream as the shims do. */
function feed(name, id, data) {
  return () => {
    for (let at = 0; at < data.length; )
      at += call(name, id, data.subarray(at, at + (48 << 10)), 0, 1 << 18).read;
  };
}

export default {
  "crypto.agree": { point: (n) => [newKey("secp521r1"), bytes(n)] },
  "crypto.cipherAssociate": { long: (n) => [gcm(), bytes(n / 20)] },
  "crypto.cipherClose": { open: () => [gcm()] },
  "crypto.cipherOpen": { iv: (n) => ["gcm", bytes(32), bytes(n / 20), true] },
  "crypto.cipherUpdate": { long: (n) => [gcm(), bytes(n / 20)] },
  "crypto.completeKey": {
    modulus: (n) => [{ kind: "rsa", n: bytes(n), e: bytes(n) }],
    zeros: (n) => [{ kind: "secp521r1", d: new Uint8Array(n) }],
    deep: () => [{ kind: "rsa", other: nested(12) }],
  },
  "crypto.decodeKey": { sequences: (n) => ["pkcs8", new Uint8Array(n).fill(0x30), bytes(n)] },
  "crypto.encodeKey": { passphrase: (n) => ["pkcs8", newKey("ed25519"), [32, bytes(n)]] },
  "crypto.generateKey": { bits: (n) => ["rsa", n, 65537] },
  "crypto.hashFinish": { long: (n) => ["sha3-512", bytes(n), null, bytes(n)] },
  "crypto.hashUpdate": { long: (n) => ["sha512", null, null, bytes(n)] },
  "crypto.hkdf": { long: (n) => ["sha256", bytes(n), bytes(n), bytes(1024), 8160] },
  "crypto.pbkdf2": {
    "salt and length": (n) => ["sha256", bytes(n), bytes(n), 1, n],
    iterations: (n) => ["sha256", bytes(8), bytes(8), n / 10, 32],
  },
  "crypto.random": { long: (n) => [n / 20] },
  "crypto.rsaDecrypt": { label: (n) => [newKey("rsa"), oaep(n), new Uint8Array(128).fill(1)] },
  "crypto.rsaEncrypt": { label: (n) => [newKey("rsa"), oaep(n), bytes(8)] },
  "crypto.scrypt": {
    lanes: (n) => [bytes(8), bytes(8), 4, 1, Math.ceil(n / 100), 32],
    "salt and length": (n) => [bytes(n), bytes(n), 1, 1, Math.ceil(n / 1000), n],
  },
  "crypto.sign": { message: (n) => [newKey("ed25519"), scheme, bytes(n)] },
  "crypto.verify": { message: (n) => [newKey("ed25519"), scheme, bytes(n), new Uint8Array(64)] },
  "crypto.wrapKey": { long: (n) => [bytes(32), bytes(8 * Math.ceil(n / 800)), true] },
  "zlib.advance": {
    matches: (n) => feed("zlib.advance", call("zlib.open", deflate), twoLetters(n)),
  },
  // Each gets two of its blocks at the smaller size, and twenty at the larger.
  "zlib.advanceSlow": {
    brotli: (n) =>
      feed(
        "zlib.advanceSlow",
        call("zlib.openBrotli", true, [
          [1, 9],
          [3, 16],
        ]),
        twoLetters(1.35 * n),
      ),
    zstd: (n) =>
      feed(
        "zlib.advanceSlow",
        call("zlib.openZstd", { compress: true, parameters: [[100, 19]] }),
        twoLetters(2.7 * n),
      ),
  },
  "zlib.close": { open: () => [call("zlib.open", deflate)] },
  "zlib.crc32": { long: (n) => [bytes(n), 0] },
  "zlib.open": { dictionary: (n) => [{ ...deflate, dictionary: bytes(n) }] },
  "zlib.openBrotli": { parameters: (n) => [true, Array(n / 10).fill([1, 11])] },
  "zlib.openZstd": {
    dictionary: (n) => [
      { compress: true, parameters: Array(n / 10).fill([100, 19]), dictionary: bytes(n) },
    ],
  },
  "zlib.setLevel": { open: () => [call("zlib.open", deflate), 1] },
};
