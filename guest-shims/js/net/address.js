// Tests on addresses, and the arguments of `connect`.

import { unsupported } from "../core/unsupported.js";
import { coded, describeType, invalidArgType, validateString } from "../internal/errors.js";
import { lookup } from "./lookup.js";

/** @typedef {{ host: string, port: number, tls?: import("./trust.js").Trust, family?: number }} Route */

const BYTE = /^(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;

/** Options that the host cannot honour. */
const REFUSED = ["socketPath", "localAddress", "localPort", "blockList"];

/** @param {unknown} input */
export function isIPv4(input) {
  const bytes = `${input}`.split(".");
  return bytes.length === 4 && bytes.every((byte) => BYTE.test(byte));
}

/** @param {unknown} input */
export function isIPv6(input) {
  const address = `${input}`.replace(/%[\da-z.:-]+$/i, "");
  // An IPv4 address at the end stands for two groups.
  const halves = address.replace(/(?<=:)[\d.]+$/, (end) => (isIPv4(end) ? "0:0" : end)).split("::");
  const groups = halves.flatMap((half) => (half === "" ? [] : half.split(":")));
  const complete =
    halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return complete && groups.every((group) => /^[\da-f]{1,4}$/i.test(group));
}

/** @param {unknown} input */
export const isIP = (input) => (isIPv4(input) ? 4 : isIPv6(input) ? 6 : 0);

/**
 * @param {any[]} args options, or a port and a host, or a path; then a listener
 * @returns {[options: any, listener: (() => void) | undefined]}
 */
export function readConnectArguments(args) {
  const [first, second] = args;
  const listener = typeof args.at(-1) === "function" ? args.at(-1) : undefined;
  if (typeof first === "object" && first !== null) return [first, listener];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, listener];
  return [typeof second === "string" ? { port: first, host: second } : { port: first }, listener];
}

/**
 * @param {any} options
 * @returns {Route}
 */
export function routeIn(options) {
  if (options.path) throw unsupported("A Unix domain socket");
  const refused = REFUSED.find((name) => options[name]);
  if (refused) throw unsupported(`The connection option ${refused}`);
  if (options.lookup && options.lookup !== lookup)
    throw unsupported("The connection option lookup");
  const { port } = options;
  if (port === undefined) {
    throw coded(
      TypeError,
      "ERR_MISSING_ARGS",
      'The "options" or "port" or "path" argument must be specified',
    );
  }
  if (typeof port !== "number" && typeof port !== "string") {
    throw invalidArgType("options.port", ["number", "string"], port);
  }
  if (
    `${port}`.trim() === "" ||
    !Number.isInteger(Number(port)) ||
    Number(port) < 0 ||
    Number(port) > 0xffff
  ) {
    throw coded(
      RangeError,
      "ERR_SOCKET_BAD_PORT",
      `Port should be >= 0 and < 65536. Received ${describeType(port)}.`,
    );
  }
  const host = options.host || "localhost";
  validateString(host, "options.host");
  const family = [4, 6].find((each) => options.family === each || options.family === `IPv${each}`);
  return { host, port: Number(port), family };
}
