import crypto from "node:crypto";
import { fault } from "./fault.mjs";

const { privateKey } = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });
const key = privateKey.export({ type: "sec1", format: "pem", cipher: "aes-256-cbc", passphrase: "p" });
output.head = key.slice(0, key.indexOf("CBC,")).split("\n");
output.same = crypto.createPrivateKey({ key, passphrase: "p" }).equals(privateKey);
output.without = (await fault(() => crypto.createPrivateKey(key)))[1];

// Made by OpenSSL for this test alone.
const written = `-----BEGIN EC PRIVATE KEY-----
Proc-Type: 4,ENCRYPTED
DEK-Info: AES-128-CBC,EB48D4360295F8889378F436BE66293A

wRC7nmAm2uiNgioK7AOGsubNiTRkiNpbWJ5Ku+v/Hs/4jpHnI4Hktxnfhbd5/J6w
+CL2yoY0jROxMpKYk2XajWnhJTqDtJKA27pktF/neLdU832YE/2egXvu+U5E8yVJ
p2y8jZ2D0YmB9G4ROamuFm7Yr3rKIS7LTMG4r6DpH50=
-----END EC PRIVATE KEY-----
`;
output.read = crypto.createPrivateKey({ key: written, passphrase: "open sesame" }).export({ format: "jwk" }).d;

const webKey = privateKey.toCryptoKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
const { type, usages } = await crypto.subtle.getPublicKey(webKey, ["verify"]);
output.web = [webKey.type, type, usages];
output.uuid = /^\w{8}-\w{4}-7\w{3}-[89ab]\w{3}-\w{12}$/.test(crypto.randomUUIDv7());
