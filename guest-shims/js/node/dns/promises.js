// `node:dns/promises`: `lookup`. The loader stubs the queries.

import {
  getDefaultResultOrder,
  lookUp,
  resolverThatFails,
  setDefaultResultOrder,
} from "../../net/lookup.js";

/** @param {unknown} hostname @param {unknown} [options] */
const lookup = (hostname, options) => lookUp(hostname, options);
const Resolver = resolverThatFails((error) => Promise.reject(error));

export default { lookup, Resolver, getDefaultResultOrder, setDefaultResultOrder };
