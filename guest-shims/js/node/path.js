// `node:path`: a port of Node's own, which lacks the argument checks.

import port from "@frida/path";
import { unsupportedFunction } from "../core/unsupported.js";
import { validateObject, validateString } from "../internal/errors.js";

/** @param {any} flavour @returns {any} */
function checked(flavour) {
  /** @param {string} name */
  const ofOnePath = (name) => (/** @type {string} */ path) => {
    validateString(path, "path");
    return flavour[name](path);
  };
  return {
    /** @param {string[]} paths */
    resolve(...paths) {
      for (let i = paths.length - 1; i >= 0; i--) {
        if (typeof paths[i] !== "string") validateString(paths[i], `paths[${i}]`);
        // What comes before an absolute path is never looked at.
        if (flavour.sep === "/" && paths[i][0] === "/") break;
      }
      return flavour.resolve(...paths);
    },
    normalize: ofOnePath("normalize"),
    isAbsolute: ofOnePath("isAbsolute"),
    /** @param {string[]} paths */
    join(...paths) {
      for (const path of paths) validateString(path, "path");
      return flavour.join(...paths);
    },
    /** @param {string} from @param {string} to */
    relative(from, to) {
      validateString(from, "from");
      validateString(to, "to");
      return flavour.relative(from, to);
    },
    toNamespacedPath: flavour.toNamespacedPath,
    dirname: ofOnePath("dirname"),
    /** @param {string} path @param {string} [suffix] */
    basename(path, suffix) {
      if (suffix !== undefined) validateString(suffix, "suffix");
      validateString(path, "path");
      return flavour.basename(path, suffix);
    },
    extname: ofOnePath("extname"),
    /** @param {import("node:path").FormatInputPathObject} parts */
    format(parts) {
      validateObject(parts, "pathObject");
      const { root, dir, base, name, ext } = parts;
      return flavour.format({ root, dir, base, name, ext: ext && ext[0] !== "." ? `.${ext}` : ext });
    },
    parse: ofOnePath("parse"),
    matchesGlob: unsupportedFunction("path.matchesGlob"),
    sep: flavour.sep,
    delimiter: flavour.delimiter,
    _makeLong: flavour.toNamespacedPath,
  };
}

/** @type {typeof import("node:path")} */
export const posix = checked(port.posix);
/** @type {typeof import("node:path")} */
export const win32 = checked(port.win32);

// A relative path such as `./C:/x` keeps its dot, or it would become a drive's.
const { normalize, join } = win32;
/** @param {string} given @param {string} result */
function keptRelative(given, result) {
  return !/^(?:[\\/]|[a-z]:)/i.test(given) && (/^[a-z]:/i.test(result) || /:(?:[\\/]|$)/.test(given))
    ? `.\\${result}`
    : result;
}
win32.normalize = (path) => keptRelative(path, normalize(path));
win32.join = (...paths) => keptRelative(paths.filter(Boolean).join("\\"), join(...paths));

for (const flavour of [posix, win32]) Object.assign(flavour, { win32, posix });

export default posix;
