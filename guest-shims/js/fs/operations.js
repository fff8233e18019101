// The operations that `node:fs` and `node:fs/promises` both have, and that differ only in form.

import { copyFile, truncate } from "./contents.js";
import { cp } from "./cp.js";
import { opendir } from "./listing.js";
import { chown, lchown } from "./owners.js";
import * as paths from "./paths.js";

const { access, chmod, link, lstat, lutimes, mkdir, mkdtemp, readlink, rename, rm, rmdir, stat } =
  paths;
const { symlink, unlink, utimes } = paths;

/** @type {Record<string, import("./drive.js").Operation>} */
export const onPaths = {
  ...{ access, chmod, chown, copyFile, cp, lchown, link, lstat, lutimes, mkdir, mkdtemp, opendir },
  ...{ readlink, rename, rm, rmdir, stat, symlink, truncate, unlink, utimes },
};
