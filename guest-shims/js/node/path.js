// `node:path`.

import port from "port:path/mod.ts";

/** @type {typeof import("node:path")} */
const path = port;

export const { posix, win32 } = path;
export default path;
