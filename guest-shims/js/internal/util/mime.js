// `util.MIMEType`, which `fetch` uses too.

import * as port from "port:internal/mime.ts";

/** @type {Pick<typeof import("node:util"), "MIMEParams" | "MIMEType">} */
export const { MIMEParams, MIMEType } = port;
/** @typedef {import("node:util").MIMEType} MIMEType */
