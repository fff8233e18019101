// `url.parse`, `url.format` and `url.resolve`, over a port of Node's `Url` class.

import { Url as Port } from "unenv/node/url";
import { invalidArgType, validateObject, validateString } from "../errors.js";
import { domainToUnicode, invalidUrl, URL } from "./url.js";

const FIELDS = [
  "protocol",
  "slashes",
  "auth",
  "host",
  "port",
  "hostname",
  "hash",
  "search",
  "query",
  "pathname",
  "path",
  "href",
];

/** @type {any} */
const ported = Port.prototype;

/** @this {any} */
export function Url() {
  for (const field of FIELDS) this[field] = null;
}

/** @returns {any} */
const emptyUrl = () => Reflect.construct(Url, []);

/** @type {Record<string, Function> & ThisType<any>} */
const methods = {
  /** @param {string} url @param {boolean} [parseQuery] @param {boolean} [slashesDenoteHost] */
  parse(url, parseQuery, slashesDenoteHost) {
    validateString(url, "url");
    try {
      return ported.parse.call(this, url, parseQuery, slashesDenoteHost);
    } catch (error) {
      throw error.code === "ERR_INVALID_URL" ? invalidUrl(url) : error;
    }
  },
  format: ported.format,
  /** @param {string} relative */
  resolve(relative) {
    return this.resolveObject(relative).format();
  },
  /** @param {unknown} relative */
  resolveObject(relative) {
    return Object.assign(emptyUrl(), ported.resolveObject.call(this, parse(relative, false, true)));
  },
  parseHost: ported.parseHost,
};
Object.assign(Url.prototype, methods);

/** @param {unknown} url @param {boolean} [parseQuery] @param {boolean} [slashesDenoteHost] @returns {any} */
export function parse(url, parseQuery, slashesDenoteHost) {
  return url instanceof Url ? url : emptyUrl().parse(url, parseQuery, slashesDenoteHost);
}

/** @param {import("node:url").URL} url @param {import("node:url").URLFormatOptions} options */
function formatWebUrl(url, { fragment, search, auth, unicode }) {
  const copy = new URL(url.href);
  if (!(fragment ?? true)) copy.hash = "";
  if (!(search ?? true)) copy.search = "";
  if (!(auth ?? true)) Object.assign(copy, { username: "", password: "" });
  if (!unicode || !copy.hostname.includes("xn--")) return copy.href;
  const at = copy.href.indexOf(copy.username || copy.password ? "@" : "//");
  return (
    copy.href.slice(0, at) +
    copy.href.slice(at).replace(copy.hostname, () => domainToUnicode(copy.hostname))
  );
}

/** @param {any} url @param {import("node:url").URLFormatOptions} [options] @returns {string} */
export function format(url, options) {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null)
    throw invalidArgType("urlObject", ["Object", "string"], url);
  if (!(url instanceof URL)) return ported.format.call(url);
  if (options) validateObject(options, "options");
  return formatWebUrl(url, options || {});
}

/** @param {string} from @param {string} to @returns {string} */
export const resolve = (from, to) => parse(from, false, true).resolve(to);

/** @param {string} from @param {string} to */
export const resolveObject = (from, to) => (from ? parse(from, false, true).resolveObject(to) : to);
