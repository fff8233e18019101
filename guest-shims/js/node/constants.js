// `node:constants`: those of `os`, `fs` and `crypto` in one table.

import port from "unenv/node/constants";

// Those that describe a TLS library are only placeholders in the port.
export default Object.fromEntries(Object.entries(port).filter(([name]) => !/^(?:TLS1|OPENSSL_V|default)/.test(name)));
