// `node:tls`. The loader stubs it all, but for one thing that HTTP clients do as they load.

import { unsupportedFunction } from "../core/unsupported.js";

/**
 * http2-wrapper, which got imports, makes one only to find the class of its inner stream. So one can be made, and
 * every use of it throws.
 */
class TLSSocket {
  _handle = { _parentWrap: { constructor: unsupportedFunction("tls.TLSSocket") } };
}

for (const name of ["connect", "destroy", "end", "on", "once", "pipe", "read", "write"]) {
  const value = unsupportedFunction(`tls.TLSSocket.${name}`);
  Object.defineProperty(TLSSocket.prototype, name, { value, writable: true, configurable: true });
}

export default { TLSSocket };
