import { createCipheriv, generateKeyPairSync, sign, verify } from "node:crypto";
const cipher = createCipheriv("aes-256-gcm", Buffer.alloc(32, 1), Buffer.alloc(12, 2));
const sealed = Buffer.concat([cipher.update("order"), cipher.final(), cipher.getAuthTag()]);
const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
output.r = [
  sealed.toString("hex"),
  verify(
    "sha256",
    Buffer.from("m"),
    publicKey.export({ type: "spki", format: "pem" }),
    sign("sha256", Buffer.from("m"), privateKey),
  ),
];
