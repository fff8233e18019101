import crypto from "node:crypto";
import { bytes, pkcs8 } from "./fixtures.mjs";
for (const [name, der] of Object.entries(pkcs8)) {
  const own = crypto.createPrivateKey({ key: bytes(der), format: "der", type: "pkcs8" }),
    open = crypto.createPublicKey(own);
  const types = { rsa: ["pkcs1"], ec: ["sec1"] }[own.asymmetricKeyType] ?? [];
  const forms = [
    [own, "pkcs8", ...types],
    [open, "spki", ...types.filter((type) => type === "pkcs1")],
  ].flatMap(([key, ...types]) => {
    const read = key === own ? crypto.createPrivateKey : crypto.createPublicKey;
    const all = [
      { format: "jwk" },
      ...types.flatMap((type) => [
        { format: "pem", type },
        { format: "der", type },
      ]),
    ];
    return all.map(
      (form) =>
        read({ key: key.export(form), ...form }).equals(key) &&
        crypto.hash("md5", JSON.stringify(key.export(form))).slice(0, 6),
    );
  });
  output[name] = [own.asymmetricKeyType, Object.values(open.asymmetricKeyDetails).join(), forms.join(" ")];
}
