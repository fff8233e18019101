import { generateKeyPairSync } from "node:crypto";
import jwt from "jsonwebtoken";
const pem = {
  publicKeyEncoding: { type: "spki", format: "pem" },
  privateKeyEncoding: { type: "pkcs8", format: "pem" },
};
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048, ...pem }),
  ec = (namedCurve) => generateKeyPairSync("ec", { namedCurve, ...pem });
for (const [algorithm, { publicKey, privateKey }] of Object.entries({
  HS512: { publicKey: "k", privateKey: "k" },
  RS256: rsa,
  PS256: rsa,
  PS512: rsa,
  ES256: ec("P-256"),
  ES384: ec("P-384"),
  ES512: ec("P-521"),
})) {
  const token = await new Promise((done) =>
    jwt.sign({ n: 1 }, privateKey, { algorithm, noTimestamp: true }, (_, signed) => done(signed)),
  );
  output[algorithm] = [
    jwt.verify(token, publicKey).n,
    jwt.verify(token.replace(".eyJuIjox", ".eyJuIjoy"), publicKey, (error) => error.message),
  ];
}
