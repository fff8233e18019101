// Paths as `file:` URLs, and back.

import { posix, win32 } from "../../node/path.js";
import { coded, invalidArgType, invalidArgValue, validateString } from "../errors.js";
import { domainToAscii, domainToUnicode, isUrl, URL } from "./url.js";

/** @typedef {{ windows?: boolean }} Options */

/** @param {string} problem @param {unknown} input */
const badPath = (problem, input) =>
  coded(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${problem}`, { input });

/** @param {import("node:url").URL} url @param {(text: string) => string} decode */
function toWindowsPath(url, decode) {
  const path = decode(url.pathname.replaceAll("/", "\\"));
  if (url.hostname !== "") return `\\\\${domainToUnicode(url.hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw badPath("must be absolute", url);
  return path.slice(1);
}

/** @param {any} location @param {Options} [options] @returns {import("node:url").URL} */
function toFileUrl(location, options) {
  if (typeof location !== "string" && !isUrl(location))
    throw invalidArgType("path", ["string", "URL"], location);
  const url = typeof location === "string" ? new URL(location) : location;
  if (url.protocol !== "file:")
    throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.hostname !== "" && !options?.windows) {
    const message = `File URL host must be "localhost" or empty on ${process.platform}`;
    throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", message);
  }
  return url;
}

/** @param {any} location @param {Options} [options] @returns {string} */
export function fileURLToPath(location, options) {
  const url = toFileUrl(location, options);
  if (!options?.windows) {
    if (/%2f/i.test(url.pathname)) throw badPath("must not include encoded / characters", url);
    return decodeURIComponent(url.pathname);
  }
  if (/%2f|%5c/i.test(url.pathname))
    throw badPath("must not include encoded \\ or / characters", url);
  return toWindowsPath(url, decodeURIComponent);
}

/** For a path that is not UTF-8. @param {any} location @param {Options} [options] */
export function fileURLToPathBuffer(location, options) {
  const url = toFileUrl(location, options);
  /** @type {(text: string) => string} */
  const decode = (text) =>
    text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(
    options?.windows ? toWindowsPath(url, decode) : decode(url.pathname),
    "latin1",
  );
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
      throw invalidArgValue(
        "path",
        path,
        rest ? "Empty UNC servername" : "Missing UNC resource path",
      );
    return fileUrl(domainToAscii(host), rest.replaceAll("\\", "/"));
  }
  const resolved = win32.resolve(path).replaceAll("\\", "/");
  return fileUrl("", /[\\/]$/.test(path) && !resolved.endsWith("/") ? `${resolved}/` : resolved);
}
