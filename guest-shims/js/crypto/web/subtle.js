// `crypto.subtle`.

import { illegalConstructor, invalidThis } from "../../internal/errors.js";
import { Buffer } from "../../node/buffer.js";
import { DOMException } from "../../web/dom-exception.js";
import { defineInterface, internal } from "../../web/idl.js";
import { copyOf, toBuffer } from "../bytes.js";
import { digestOf } from "../digest.js";
import { nativeError } from "../errors.js";
import { digestName, normalize, toFormat, toKey, toSource, toUsages } from "./arguments.js";
import { exportKey, generate, importKey, publicKeyOf, secretBits } from "./keys.js";
import { crypt, derive, failAs, sign, verify } from "./operations.js";

const ORDINALS = ["1st", "2nd", "3rd", "4th", "5th", "6th", "7th"];
const failed = failAs("OperationError");

/** @param {Uint8Array} bytes which nothing else refers to */
const toArrayBuffer = (bytes) =>
  (bytes.length === bytes.buffer.byteLength ? bytes : copyOf(bytes)).buffer;

/** @param {unknown} value @param {string} label */
function toJwk(value, label) {
  if (value === undefined || Object(value) === value || value === null)
    return { .../** @type {object} */ (value) };
  throw nativeError(
    TypeError,
    "ERR_INVALID_ARG_TYPE",
    `${label} can not be converted to a dictionary`,
  );
}

/** @param {import("../brands.js").WebKey} key @param {{ name: string }} algorithm @param {string} usage */
function permit(key, algorithm, usage) {
  if (key.algorithm.name !== algorithm.name)
    throw new DOMException("Key algorithm mismatch", "InvalidAccessError");
  if (key.usages.includes(usage)) return;
  const message = usage.startsWith("derive")
    ? `baseKey does not have ${usage} usage`
    : `Unable to use this key to ${usage}`;
  throw new DOMException(message, "InvalidAccessError");
}

export class SubtleCrypto {
  /** @param {unknown} token */
  constructor(token) {
    if (token !== internal) throw illegalConstructor();
  }

  /**
   * Checks the receiver and the number of arguments, and converts each one that has a converter.
   * @param {any} self @param {string} method @param {unknown[]} args
   * @param {(((value: any, label: string) => any) | null)[]} converters
   * @returns {any[]}
   */
  static #take(self, method, args, converters) {
    if (self !== subtle) throw invalidThis("SubtleCrypto");
    const where = `Failed to execute '${method}' on 'SubtleCrypto'`;
    if (args.length < converters.length) {
      const message = `${where}: ${converters.length} arguments required, but only ${args.length} present.`;
      throw nativeError(TypeError, "ERR_MISSING_ARGS", message);
    }
    return converters.map((convert, index) =>
      convert ? convert(args[index], `${where}: ${ORDINALS[index]} argument`) : args[index],
    );
  }

  /** @param {unknown} self @param {"encrypt" | "decrypt"} usage @param {unknown[]} args */
  static async #crypt(self, usage, args) {
    const [given, key, data] = SubtleCrypto.#take(self, usage, args, [null, toKey, toSource]);
    const algorithm = normalize(given, "encrypt");
    permit(key, algorithm, usage);
    return toArrayBuffer(await crypt(algorithm, key, data, usage === "encrypt").catch(failed));
  }

  /** @param {unknown[]} args */
  encrypt(...args) {
    return SubtleCrypto.#crypt(this, "encrypt", args);
  }

  /** @param {unknown[]} args */
  decrypt(...args) {
    return SubtleCrypto.#crypt(this, "decrypt", args);
  }

  /** @param {unknown[]} args */
  async sign(...args) {
    const [given, key, data] = SubtleCrypto.#take(this, "sign", args, [null, toKey, toSource]);
    const algorithm = normalize(given, "sign");
    permit(key, algorithm, "sign");
    return toArrayBuffer(await sign(algorithm, key, data).catch(failed));
  }

  /** @param {unknown[]} args */
  async verify(...args) {
    const [given, key, signature, data] = SubtleCrypto.#take(this, "verify", args, [
      null,
      toKey,
      toSource,
      toSource,
    ]);
    const algorithm = normalize(given, "sign");
    permit(key, algorithm, "verify");
    return verify(algorithm, key, signature, data).catch(failed);
  }

  /** @param {unknown[]} args */
  async digest(...args) {
    const [given, data] = SubtleCrypto.#take(this, "digest", args, [null, toSource]);
    return toArrayBuffer(digestOf(digestName(normalize(given, "digest")), data));
  }

  /** @param {unknown[]} args */
  async generateKey(...args) {
    const [given, extractable, usages] = SubtleCrypto.#take(this, "generateKey", args, [
      null,
      Boolean,
      toUsages,
    ]);
    return generate(normalize(given, "generate"), extractable, usages);
  }

  /** @param {unknown[]} args */
  async deriveKey(...args) {
    const converters = [null, toKey, null, Boolean, toUsages];
    const [given, key, wanted, extractable, usages] = SubtleCrypto.#take(
      this,
      "deriveKey",
      args,
      converters,
    );
    const [algorithm, target] = [normalize(given, "derive"), normalize(wanted, "import")];
    const sized = normalize(wanted, "length");
    permit(key, algorithm, "deriveKey");
    return importKey(
      "raw",
      await derive(algorithm, key, secretBits(sized)).catch(failed),
      target,
      extractable,
      usages,
    );
  }

  /** @param {unknown[]} args */
  async deriveBits(...args) {
    const [given, key] = SubtleCrypto.#take(this, "deriveBits", args, [null, toKey]);
    const algorithm = normalize(given, "derive");
    permit(key, algorithm, "deriveBits");
    const bits = args[2] === undefined || args[2] === null ? null : Number(args[2]) >>> 0;
    return toArrayBuffer(await derive(algorithm, key, bits).catch(failed));
  }

  /** @param {unknown[]} args */
  async importKey(...args) {
    const converters = [toFormat, args[0] === "jwk" ? toJwk : toSource, null, Boolean, toUsages];
    const [format, data, given, extractable, usages] = SubtleCrypto.#take(
      this,
      "importKey",
      args,
      converters,
    );
    return importKey(format, data, normalize(given, "import"), extractable, usages);
  }

  /** @param {unknown[]} args */
  async exportKey(...args) {
    const [format, key] = SubtleCrypto.#take(this, "exportKey", args, [toFormat, toKey]);
    const exported = exportKey(format, key);
    return format === "jwk" ? exported : copyOf(exported).buffer;
  }

  /** @param {unknown[]} args */
  async getPublicKey(...args) {
    const [key, usages] = SubtleCrypto.#take(this, "getPublicKey", args, [toKey, toUsages]);
    return publicKeyOf(key, usages);
  }

  /** @param {unknown[]} args */
  async wrapKey(...args) {
    const [format, key, wrapper, given] = SubtleCrypto.#take(this, "wrapKey", args, [
      toFormat,
      toKey,
      toKey,
      null,
    ]);
    const algorithm = normalize(given, "wrap");
    let data = exportKey(format, key);
    permit(wrapper, algorithm, "wrapKey");
    if (format === "jwk") {
      // Key wrap takes whole blocks of eight bytes, and JSON may end in spaces.
      const text = JSON.stringify(data);
      data = Buffer.from(
        algorithm.name === "AES-KW" ? text.padEnd(Math.ceil(text.length / 8) * 8) : text,
      );
    }
    return toArrayBuffer(await crypt(algorithm, wrapper, data, true).catch(failed));
  }

  /** @param {unknown[]} args */
  async unwrapKey(...args) {
    const converters = [toFormat, toSource, toKey, null, null, Boolean, toUsages];
    const [format, wrapped, wrapper, given, wanted, extractable, usages] = SubtleCrypto.#take(
      this,
      "unwrapKey",
      args,
      converters,
    );
    const [algorithm, target] = [normalize(given, "wrap"), normalize(wanted, "import")];
    permit(wrapper, algorithm, "unwrapKey");
    const bytes = await crypt(algorithm, wrapper, wrapped, false).catch(failed);
    let data = bytes;
    try {
      if (format === "jwk") data = { ...JSON.parse(toBuffer(bytes).toString()) };
    } catch {
      throw new DOMException("Invalid wrapped JWK key", "DataError");
    }
    return importKey(format, data, target, extractable, usages);
  }
}
defineInterface(SubtleCrypto);

/** @type {SubtleCrypto} */
export const subtle = new SubtleCrypto(internal);
