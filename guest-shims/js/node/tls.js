// `node:tls`: the client. The handshake and the encryption are the host's.

import { checkServerIdentity } from "../net/certificate.js";
import { connect, TLSSocket } from "../net/tls-socket.js";
import { defaults, SecureContext } from "../net/trust.js";

/** @param {object} [options] */
const createSecureContext = (options) => new SecureContext(options);

export default Object.assign(defaults, {
  checkServerIdentity,
  connect,
  createSecureContext,
  SecureContext,
  TLSSocket,
});
