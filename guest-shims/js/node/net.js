// `node:net`: the client. A sandboxed script cannot listen, so the loader stubs the server.

import { validateBoolean, validateInt32 } from "../internal/errors.js";
import { isIP, isIPv4, isIPv6 } from "../net/address.js";
import { connect, Socket } from "../net/socket.js";

// The host tries each address of a name in turn whatever these say. Packages read and set them as
// they load.
let autoSelectFamily = true;
let attemptTimeout = 250;

export default {
  connect,
  createConnection: connect,
  isIP,
  isIPv4,
  isIPv6,
  Socket,
  Stream: Socket,
  getDefaultAutoSelectFamily: () => autoSelectFamily,
  /** @param {boolean} value */
  setDefaultAutoSelectFamily(value) {
    validateBoolean(value, "value");
    autoSelectFamily = value;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => attemptTimeout,
  /** @param {number} value */
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    validateInt32(value, "value", 1);
    attemptTimeout = Math.max(value, 10);
  },
};
