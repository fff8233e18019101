// `node:querystring`: a port of Node's own, which looks for the global `Buffer` when it meets a bad
// escape.

import untyped from "unenv/node/querystring";

const port = /** @type {typeof import("node:querystring")} */ (untyped);

// A script may replace `escape` and `unescape`, which the port would not notice.

/** @type {typeof port.parse} */
export const parse = (text, separator, equals, options) =>
  port.parse(text, separator, equals, {
    ...options,
    decodeURIComponent: options?.decodeURIComponent ?? querystring.unescape,
  });

/** @type {typeof port.stringify} */
export const stringify = (object, separator, equals, options) =>
  port.stringify(object, separator, equals, {
    encodeURIComponent: options?.encodeURIComponent ?? querystring.escape,
  });

/** @type {typeof port} */
const querystring = { ...port, parse, decode: parse, stringify, encode: stringify };

export default querystring;
