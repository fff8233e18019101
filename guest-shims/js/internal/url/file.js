// Paths as `file:` URLs, and back.

import { posix, win32 } from "../../node/path.js";
import { coded, invalidArgType, invalidArgValue, validateString } from "../errors.js";
import { domainToAscii, domainToUnicode, isUrl, URL } from "./url.js";

/** @typedef {{ windows?: boolean }} Options */

/** @param {string} problem */
const badPath = (problem) => coded(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${problem}`);

/** @param {import("node:url").URL} url */
function toWindowsPath({ hostname, pathname }) {
  if (/%2f|%5c/i.test(pathname)) throw badPath("must not include encoded \\ or / characters");
  const path = decodeURIComponent(pathname.replaceAll("/", "\\"));
  if (hostname !== "") return `\\\\${domainToUnicode(hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw badPath("must be absolute");
  return path.slice(1);
}

/** @param {any} location @param {Options} [options] @returns {string} */
export function fileURLToPath(location, options) {
  if (typeof location !== "string" && !isUrl(location)) throw invalidArgType("path", ["string", "URL"], location);
  const url = typeof location === "string" ? new URL(location) : location;
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (options?.windows) return toWindowsPath(url);
  if (url.hostname !== "") {
    throw coded(
      TypeError,
      "ERR_INVALID_FILE_URL_HOST",
      `File URL host must be "localhost" or empty on ${process.platform}`,
    );
  }
  if (/%2f/i.test(url.pathname)) throw badPath("must not include encoded / characters");
  return decodeURIComponent(url.pathname);
}

/** @param {string} host @param {string} path with forward slashes */
function fileUrl(host, path) {
  const escaped = path.replace(
    /[\0- %\\#?[\]^|~]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
  return new URL(`file://${host}${escaped[0] === "/" ? "" : "/"}${escaped}`);
}

/** @param {string} path @param {Options} [options] */
export function pathToFileURL(path, options) {
  validateString(path, "path");
  if (!options?.windows) {
    const resolved = posix.resolve(path);
    return fileUrl("", path.endsWith("/") && resolved !== "/" ? `${resolved}/` : resolved);
  }
  if (path.startsWith("\\\\")) {
    const [, host, rest] = /^\\\\(?:\?\\UNC\\)?([^\\]*)(.*)$/s.exec(path) ?? [];
    if (!rest || !host)
      throw invalidArgValue("path", path, rest ? "Empty UNC servername" : "Missing UNC resource path");
    return fileUrl(domainToAscii(host), rest.replaceAll("\\", "/"));
  }
  const resolved = win32.resolve(path).replaceAll("\\", "/");
  return fileUrl("", /[\\/]$/.test(path) && !resolved.endsWith("/") ? `${resolved}/` : resolved);
}
