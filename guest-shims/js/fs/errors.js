// The errors that Node's `rm` and `cp` make themselves.

import { coded } from "../internal/errors.js";

const TITLES = {
  ERR_FS_CP_DIR_TO_NON_DIR: "Cannot overwrite non-directory with directory",
  ERR_FS_CP_EEXIST: "Target already exists",
  ERR_FS_CP_EINVAL: "Invalid src or dest",
  ERR_FS_CP_NON_DIR_TO_DIR: "Cannot overwrite directory with non-directory",
  ERR_FS_CP_SYMLINK_TO_SUBDIRECTORY: "Cannot overwrite symlink in subdirectory of self",
  ERR_FS_EISDIR: "Path is a directory",
};
const ERRNOS = { EEXIST: 17, ENOTDIR: 20, EISDIR: 21, EINVAL: 22 };

/**
 * @param {keyof typeof TITLES} code
 * @param {{ syscall: string, code: keyof typeof ERRNOS, message: string, path: string }} cause
 */
export function systemError(code, cause) {
  const { syscall, path } = cause;
  const errno = ERRNOS[cause.code];
  const message = `${TITLES[code]}: ${syscall} returned ${cause.code} (${cause.message}) ${path}`;
  const error = coded(Error, code, message, { info: { ...cause, errno }, errno, syscall, path });
  return Object.defineProperty(error, "name", {
    value: "SystemError",
    writable: true,
    configurable: true,
  });
}

/** What reading or writing the wrong standard stream gives. @param {string} syscall */
export function badDescriptor(syscall) {
  return Object.assign(new Error(`EBADF: bad file descriptor, ${syscall}`), {
    errno: -9,
    code: "EBADF",
    syscall,
  });
}
