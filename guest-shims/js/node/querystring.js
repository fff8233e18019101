// `node:querystring`: a port of Node's own, which looks for the global `Buffer` when it meets a bad escape.

import querystring from "unenv/node/querystring";

export const { parse, stringify } = querystring;
export default querystring;
