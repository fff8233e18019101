import * as jose from "jose";
const rsa = await jose.exportPKCS8((await jose.generateKeyPair("RS256", { extractable: true })).privateKey);
async function pairFor(alg) {
  if (/^(HS|A\d|dir|PBES)/.test(alg)) {
    const key = crypto.getRandomValues(new Uint8Array(32));
    return [key, key];
  }
  const own = /^[RP]S/.test(alg)
    ? await jose.importPKCS8(rsa, alg, { extractable: true })
    : (await jose.generateKeyPair(alg, { extractable: true })).privateKey;
  const { d, p, q, dp, dq, qi, ...open } = await jose.exportJWK(own);
  return [own, await jose.importSPKI(await jose.exportSPKI(await jose.importJWK(open, alg)), alg)];
}
for (const alg of ["HS256", "RS256", "RS512", "PS384", "ES256", "ES384", "ES512", "EdDSA"]) {
  const [own, open] = await pairFor(alg),
    token = await new jose.SignJWT({ n: 1 }).setProtectedHeader({ alg }).sign(own);
  output[alg] = [
    (await jose.jwtVerify(token, open)).payload.n,
    await jose.jwtVerify(token.replace(".eyJuIjox", ".eyJuIjoy"), open).catch((e) => e.code),
  ];
}
for (const [alg, enc] of [
  ["dir", "A256GCM"],
  ["A256KW", "A128CBC-HS256"],
  ["A256GCMKW", "A192GCM"],
  ["RSA-OAEP-256", "A256CBC-HS512"],
  ["ECDH-ES+A128KW", "A128GCM"],
  ["PBES2-HS256+A128KW", "A128GCM"],
]) {
  const [own, open] = await pairFor(alg),
    token = await new jose.EncryptJWT({ n: 2 }).setProtectedHeader({ alg, enc }).encrypt(open);
  output[alg] = (await jose.jwtDecrypt(token, own, { keyManagementAlgorithms: [alg] })).payload.n;
}
