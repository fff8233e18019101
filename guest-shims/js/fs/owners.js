// chown. A script cannot give a file away, but packages often set the owner that a file already
// has.

import { unsupported } from "../core/unsupported.js";
import { validateInteger } from "../internal/errors.js";
import { toPath } from "./arguments.js";
import { fstat } from "./descriptors.js";
import { statToWrite } from "./paths.js";

/** Like -1, this leaves an id as it is. */
const UNCHANGED = 2 ** 32 - 1;

/**
 * @param {string} syscall
 * @param {(file: unknown) => import("./drive.js").Work<import("node:fs").Stats>} look
 * @returns {import("./drive.js").Operation}
 */
function keepingOwner(syscall, look) {
  return function* (file, uid, gid) {
    validateInteger(uid, "uid", -1, UNCHANGED);
    validateInteger(gid, "gid", -1, UNCHANGED);
    let found;
    try {
      found = yield* look(file);
    } catch (error) {
      if (!error.syscall) throw error;
      throw Object.assign(error, {
        syscall,
        message: error.message.replace(`, ${error.syscall}`, `, ${syscall}`),
      });
    }
    if (![-1, UNCHANGED, found.uid].includes(uid) || ![-1, UNCHANGED, found.gid].includes(gid)) {
      throw unsupported("changing a file's owner");
    }
  };
}

export const chown = keepingOwner("chown", (path) => statToWrite(toPath(path), true));
export const lchown = keepingOwner("lchown", (path) => statToWrite(toPath(path), false));
export const fchown = keepingOwner("fchown", fstat);
