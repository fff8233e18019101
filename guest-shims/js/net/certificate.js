// A peer's certificate as Node describes it, and the check of its names. The host has verified the
// chain.

import { coded } from "../internal/errors.js";
import crypto from "../node/crypto.js";
import { isIP } from "./address.js";

/** @typedef {{ tag: number, body: Buffer }} Element One value of DER. */

/** The attributes of a name, by the bytes of their object identifiers. */
const ATTRIBUTES = new Map(
  Object.entries({
    550403: "CN",
    550405: "serialNumber",
    550406: "C",
    550407: "L",
    550408: "ST",
    550409: "street",
    "55040a": "O",
    "55040b": "OU",
    "2a864886f70d010901": "emailAddress",
    "0992268993f22c640119": "DC",
  }),
);
const [VERSION, EXTENSIONS, UTC_TIME] = [0xa0, 0xa3, 0x17];
const [ALT_NAMES, BASIC_CONSTRAINTS] = ["551d11", "551d13"];
const ALT_NAME_KINDS = new Map(
  Object.entries({ 129: "email", 130: "DNS", 134: "URI", 135: "IP Address" }),
);
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/**
 * @param {Buffer} bytes
 * @returns {Element[]}
 */
function elementsOf(bytes) {
  const elements = [];
  for (let at = 0; at < bytes.length; ) {
    const digits = bytes[at + 1] < 0x80 ? 0 : bytes[at + 1] & 0x7f;
    const start = at + 2 + digits;
    const end = start + (digits === 0 ? bytes[at + 1] : bytes.readUIntBE(at + 2, digits));
    elements.push({ tag: bytes[at], body: bytes.subarray(start, end) });
    at = end;
  }
  return elements;
}

/** @param {Element} element */
const inside = (element) => elementsOf(element.body);

/** @param {Element} element */
function nameOf(element) {
  const name = Object.create(null);
  for (const [kind, value] of inside(element).flatMap(inside).map(inside)) {
    const key = ATTRIBUTES.get(kind.body.toString("hex"));
    if (key)
      name[key] = key in name ? [name[key], value.body.toString()].flat() : value.body.toString();
  }
  return name;
}

/** @param {Element} element */
function timeOf({ tag, body }) {
  const century = tag !== UTC_TIME ? "" : body[0] >= "5".charCodeAt(0) ? "19" : "20";
  const [, year, month, day, ...time] =
    /(....)(..)(..)(..)(..)(..)/.exec(century + body.toString()) ?? [];
  return `${MONTHS[Number(month) - 1]} ${day.replace(/^0/, " ")} ${time.join(":")} ${year} GMT`;
}

/** @param {Element} element */
function altNameOf({ tag, body }) {
  const kind = ALT_NAME_KINDS.get(`${tag}`);
  if (!kind) return "othername:<unsupported>";
  if (kind === "IP Address") {
    const groups = body.toString("hex").toUpperCase().match(/.{4}/g) ?? [];
    return `${kind}:${body.length === 4 ? body.join(".") : groups.map((group) => group.replace(/^0{1,3}/, "")).join(":")}`;
  }
  // A name with a comma in it must not read as two.
  const text = body.toString("latin1");
  return `${kind}:${/[^ -~]|[,"'\\]/.test(text) ? JSON.stringify(text).replaceAll(",", "\\u002c") : text}`;
}

/**
 * @param {Uint8Array} der
 * @returns {any}
 */
export function describeCertificate(der) {
  const raw = Buffer.from(der);
  const fields = inside(inside(elementsOf(raw)[0])[0]);
  const [serial, , issuer, validity, subject] = fields.slice(fields[0].tag === VERSION ? 1 : 0);
  const extensions = fields
    .filter(({ tag }) => tag === EXTENSIONS)
    .flatMap(inside)
    .flatMap(inside)
    .map(inside);
  /** @type {(id: string) => Element[] | undefined} */
  const extension = (id) => {
    const value = extensions.find(([kind]) => kind.body.toString("hex") === id)?.at(-1);
    return value && inside(inside(value)[0]);
  };
  const fingerprint = (/** @type {string} */ hash) =>
    `${crypto.createHash(hash).update(raw).digest("hex")}`.toUpperCase().replace(/..(?!$)/g, "$&:");
  const altNames = extension(ALT_NAMES);
  const [valid_from, valid_to] = inside(validity).map(timeOf);
  return {
    subject: nameOf(subject),
    issuer: nameOf(issuer),
    ...(altNames && { subjectaltname: altNames.map(altNameOf).join(", ") }),
    ca: extension(BASIC_CONSTRAINTS)?.[0]?.body[0] === 0xff,
    valid_from,
    valid_to,
    fingerprint: fingerprint("sha1"),
    fingerprint256: fingerprint("sha256"),
    fingerprint512: fingerprint("sha512"),
    serialNumber: serial.body
      .toString("hex")
      .toUpperCase()
      .replace(/^00(?=.)/, ""),
    raw,
  };
}

/** @param {string} address */
const canonicalAddress = (address) =>
  isIP(address) === 6 ? new URL(`http://[${address}]`).hostname : address;

/** @param {string} name */
const labelsOf = (name) => name.replace(/\.$/, "").toLowerCase().split(".");

/**
 * A wildcard stands for the first label, or a part of it, under a domain of two labels or more.
 * @param {string} host
 * @param {string} pattern
 */
function matchesName(host, pattern) {
  const [[label, ...domain], [wanted, ...under]] = [labelsOf(host), labelsOf(pattern)];
  if (domain.join(".") !== under.join(".") || [wanted, ...under].includes("")) return false;
  const parts = wanted.split("*");
  if (parts.length === 1 || wanted.includes("xn--")) return label === wanted;
  const [start, end] = parts;
  const fits =
    label.length >= start.length + end.length && label.startsWith(start) && label.endsWith(end);
  return parts.length === 2 && under.length >= 2 && fits;
}

/**
 * @param {string} host
 * @param {any} certificate
 * @returns {string | undefined} why the certificate is not the host's
 */
function mismatch(host, { subject, subjectaltname }) {
  const listed = (/** @type {string} */ kind) =>
    `${subjectaltname ?? ""}`
      .split(", ")
      .flatMap((name) => (name.startsWith(kind) ? [name.slice(kind.length)] : []));
  if (isIP(host)) {
    const addresses = listed("IP Address:").map(canonicalAddress);
    if (addresses.includes(canonicalAddress(host))) return undefined;
    return `IP: ${host} is not in the cert's list: ${addresses.join(", ").replace(/[[\]]/g, "")}`;
  }
  const names = listed("DNS:");
  const candidates = names.length > 0 ? names : [subject?.CN ?? []].flat();
  if (candidates.some((name) => matchesName(host, name))) return undefined;
  if (names.length > 0) return `Host: ${host}. is not in the cert's altnames: ${subjectaltname}`;
  return candidates.length > 0
    ? `Host: ${host}. is not cert's CN: ${subject.CN}`
    : "Cert does not contain a DNS name";
}

/**
 * @param {string} hostname
 * @param {any} cert
 */
export function checkServerIdentity(hostname, cert) {
  const host = `${hostname}`.replace(/\.$/, "");
  const reason = mismatch(host, cert);
  if (!reason) return undefined;
  const message = `Hostname/IP does not match certificate's altnames: ${reason}`;
  return coded(Error, "ERR_TLS_CERT_ALTNAME_INVALID", message, { reason, host, cert });
}
