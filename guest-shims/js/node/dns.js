// `node:dns`: `lookup`. The loader stubs the queries.

import {
  getDefaultResultOrder,
  lookup,
  resolverThatFails,
  setDefaultResultOrder,
} from "../net/lookup.js";
import promises from "./dns/promises.js";

const Resolver = resolverThatFails((error, args) => process.nextTick(args.at(-1), error));

export default { lookup, Resolver, getDefaultResultOrder, setDefaultResultOrder, promises };
