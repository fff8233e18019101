// A script's TLS options, as the host takes them.

import { unsupported } from "../core/unsupported.js";
import { coded } from "../internal/errors.js";
import crypto from "../node/crypto.js";
import { checkServerIdentity } from "./certificate.js";

/**
 * @typedef {object} Trust
 * @property {Uint8Array} [ca]
 * @property {Uint8Array} [identity] The client's certificates and key, as PEM.
 * @property {boolean} [unverified]
 * @property {boolean} [anyName] Whether the script checks the server's name itself.
 * @property {string} [servername]
 * @property {string[]} [alpn]
 * @property {number} [onlyVersion] 2 or 3.
 */

const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
const REFUSED = `pfx crl sigalgs dhparam secureOptions pskCallback clientCertEngine privateKeyEngine
  requestOCSP`.split(/\s+/);

/** What a secure context holds. */
const contents = new WeakMap();

/** @param {unknown} [rejectUnauthorized] */
export function skipsVerification(rejectUnauthorized) {
  return rejectUnauthorized === undefined
    ? process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0"
    : rejectUnauthorized === false;
}

/** @param {any} given a text or a buffer, or a list of them */
const joinPem = (given) =>
  [given]
    .flat()
    .map((each) => Buffer.from(each).toString())
    .join("\n");

/** @param {any} options */
function identityIn({ cert, key, passphrase }) {
  if (!cert || !key) return undefined;
  const keys = [key].flat();
  if (keys.length !== 1) throw unsupported("More than one key for TLS");
  const own = { key: keys[0].pem ?? keys[0], passphrase: keys[0].passphrase ?? passphrase };
  const plain = crypto.createPrivateKey(own).export({ type: "pkcs8", format: "pem" });
  return Buffer.from(`${joinPem(cert)}\n${plain}`);
}

/** @param {any} options */
function onlyVersionIn({ minVersion, maxVersion, secureProtocol }) {
  const [least, most] = [minVersion ?? "TLSv1.2", maxVersion ?? "TLSv1.3"].map((version, index) => {
    if (VERSIONS.includes(version)) return VERSIONS.indexOf(version);
    const message = `"${version}" is not a valid ${index === 0 ? "minimum" : "maximum"} TLS protocol version`;
    throw coded(TypeError, "ERR_TLS_INVALID_PROTOCOL_VERSION", message);
  });
  if (/^TLSv1_2_(client_)?method$/.test(secureProtocol)) return 2;
  if (secureProtocol && !/^(TLS|SSLv23)_(client_)?method$/.test(secureProtocol)) {
    throw unsupported(`The TLS method ${secureProtocol}`);
  }
  if (most < Math.max(least, 2)) throw unsupported("A version of TLS other than 1.2 and 1.3");
  return least === 3 ? 3 : most === 2 ? 2 : undefined;
}

/** @param {any} options */
function contextIn(options) {
  const refused = REFUSED.find((name) => options[name]);
  if (refused) throw unsupported(`The TLS option ${refused}`);
  if (options.ciphers && options.ciphers !== defaults.DEFAULT_CIPHERS)
    throw unsupported("The TLS option ciphers");
  if (options.ecdhCurve && options.ecdhCurve !== "auto")
    throw unsupported("The TLS option ecdhCurve");
  const ca = options.ca ? Buffer.from(joinPem(options.ca)) : undefined;
  return { ca, identity: identityIn(options), onlyVersion: onlyVersionIn(options) };
}

/** `node:tls` is built on this object, and the loader adds Node's constants to it. */
export const defaults = /** @type {{ DEFAULT_CIPHERS?: string }} */ ({});

export class SecureContext {
  /** @param {object} [options] */
  constructor(options) {
    contents.set(this, contextIn(options ?? {}));
  }
}

/**
 * @param {any} options
 * @returns {Trust}
 */
export function trustIn(options) {
  const { secureContext, rejectUnauthorized, servername, ALPNProtocols } = options;
  if (secureContext && !contents.has(secureContext)) {
    throw coded(TypeError, "ERR_TLS_INVALID_CONTEXT", "context must be a SecureContext");
  }
  if (ALPNProtocols && !Array.isArray(ALPNProtocols))
    throw unsupported("ALPNProtocols other than a list of names");
  return {
    ...(secureContext ? contents.get(secureContext) : contextIn(options)),
    unverified: skipsVerification(rejectUnauthorized),
    anyName: (options.checkServerIdentity ?? checkServerIdentity) !== checkServerIdentity,
    servername: servername || undefined,
    alpn: ALPNProtocols?.map(String) ?? [],
  };
}
