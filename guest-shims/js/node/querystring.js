// `node:querystring`: a port of Node's own, which looks for the global `Buffer` when it meets a bad escape.

import port from "unenv/node/querystring";

const querystring = /** @type {typeof import("node:querystring")} */ (port);

// The port of `url.parse` imports these by name.
export const { parse, stringify } = querystring;
export default querystring;
