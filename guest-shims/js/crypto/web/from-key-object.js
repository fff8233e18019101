// `KeyObject.prototype.toCryptoKey`.

import { call } from "../../core/host.js";
import { invalidThis } from "../../internal/errors.js";
import { keyObjects } from "../brands.js";
import { copyOf } from "../bytes.js";
import { normalize, toUsages } from "./arguments.js";
import { importKey } from "./keys.js";

/** @this {object} @param {unknown} given an algorithm @param {unknown} extractable @param {unknown} usages */
export function toCryptoKey(given, extractable, usages) {
  const material = keyObjects.get(this);
  if (!material) throw invalidThis("KeyObject");
  const format = { secret: "raw", public: "spki", private: "pkcs8" }[material.type];
  const data =
    material.type === "secret"
      ? copyOf(material.bytes)
      : call("crypto.encodeKey", format, material.parts, null);
  return importKey(
    format,
    data,
    normalize(given, "import"),
    Boolean(extractable),
    toUsages(usages, "keyUsages"),
  );
}
