// A module is named by its path, and an ES module also by its URL.

import { fileURLToPath, pathToFileURL } from "../../node/url.js";

/** A path that is the same inside a URL. */
const PLAIN = /^[\w/.@+-]*$/;

/** @type {(path: string) => string} */
export const toUrl = (path) => (PLAIN.test(path) ? `file://${path}` : pathToFileURL(path).href);

/** @type {(name: string) => string} */
export const toPath = (name) => {
  if (!name.startsWith("file:")) return name;
  const path = name.slice("file://".length);
  return name.startsWith("file:///") && PLAIN.test(path) && !path.includes("/.")
    ? path
    : fileURLToPath(name);
};

/** @type {(path: string) => string} */
export const folderOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";
