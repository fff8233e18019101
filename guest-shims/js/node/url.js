// `node:url`.

import { validateObject } from "../internal/errors.js";
import { fileURLToPath, fileURLToPathBuffer, pathToFileURL } from "../internal/url/file.js";
import { format, parse, resolve, resolveObject, Url } from "../internal/url/legacy.js";
import { URLPattern } from "../internal/url/pattern.js";
import { URLSearchParams as Params } from "../internal/url/search-params.js";
import { domainToAscii, domainToUnicode, isUrl, URL } from "../internal/url/url.js";

/** @type {typeof import("node:url").URLSearchParams} */
const URLSearchParams = /** @type {any} */ (Params);

/** @param {import("node:url").URL} url @returns {Record<string, any>} */
function urlToHttpOptions(url) {
  validateObject(url, "url");
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return Object.assign(
    Object.create(null),
    url,
    {
      protocol,
      hostname: hostname?.startsWith("[") ? hostname.slice(1, -1) : hostname,
      hash,
      search,
      pathname,
    },
    { path: `${pathname || ""}${search || ""}`, href },
    port !== "" && { port: Number(port) },
    (username || password) && {
      auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}`,
    },
  );
}

export { fileURLToPath, isUrl, pathToFileURL, URL, URLPattern, URLSearchParams, urlToHttpOptions };
export default {
  Url,
  parse,
  resolve,
  resolveObject,
  format,
  URL,
  URLPattern,
  URLSearchParams,
  domainToASCII: domainToAscii,
  domainToUnicode,
  pathToFileURL,
  fileURLToPath,
  fileURLToPathBuffer,
  urlToHttpOptions,
};
