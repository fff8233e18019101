// `dns.lookup`. The host answers only for names that the step may connect to, and only with
// addresses that it may use.

import { start } from "../core/host.js";
import { unsupported } from "../core/unsupported.js";
import {
  invalidArgType,
  invalidArgValue,
  validateBoolean,
  validateFunction,
  validateOneOf,
  validateString,
} from "../internal/errors.js";

/** @typedef {{ address: string, family: number }} Found */

const ORDERS = ["verbatim", "ipv4first", "ipv6first"];
const QUERIES =
  `resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr resolveNs
  resolvePtr resolveSoa resolveSrv resolveTlsa resolveTxt reverse`.split(/\s+/);

let defaultOrder = "verbatim";

export const getDefaultResultOrder = () => defaultOrder;

/** @param {string} order */
export function setDefaultResultOrder(order) {
  validateOneOf(order, "dnsOrder", ORDERS);
  defaultOrder = order;
}

/**
 * Checks its arguments at once, as Node does.
 * @param {unknown} hostname
 * @param {any} [given] options, or a family
 * @returns {Promise<Found | Found[]>}
 */
export function lookUp(hostname, given) {
  if (hostname) validateString(hostname, "hostname");
  if (given !== undefined && typeof given !== "number" && typeof given !== "object") {
    throw invalidArgType("options", ["integer", "object"], given);
  }
  const options = typeof given === "number" ? { family: given } : (given ?? {});
  const family = [4, 6].find((each) => options.family === `IPv${each}`) ?? options.family ?? 0;
  validateOneOf(family, typeof given === "number" ? "family" : "options.family", [0, 4, 6]);
  if (options.all != null) validateBoolean(options.all, "options.all");
  const order =
    options.order ?? (options.verbatim == null ? defaultOrder : ORDERS[options.verbatim ? 0 : 1]);
  validateOneOf(order, "options.order", ORDERS);
  if (!hostname) throw invalidArgValue("hostname", hostname, "must be a non-empty string");

  return start("socket.lookup", `${hostname}`, family || null).then(
    (/** @type {string[]} */ addresses) => {
      const found = addresses.map((address) => ({
        address,
        family: address.includes(":") ? 6 : 4,
      }));
      if (order !== "verbatim")
        found.sort((a, b) => (order === "ipv4first" ? a.family - b.family : b.family - a.family));
      return options.all ? found : found[0];
    },
  );
}

/**
 * @param {unknown} hostname
 * @param {any} options
 * @param {any} [callback]
 */
export function lookup(hostname, options, callback) {
  const [given, done] = typeof options === "function" ? [undefined, options] : [options, callback];
  validateFunction(done, "callback");
  lookUp(hostname, given).then(
    (found) =>
      process.nextTick(
        done,
        null,
        ...(Array.isArray(found) ? [found] : [found.address, found.family]),
      ),
    (error) => process.nextTick(done, error),
  );
  return {};
}
Object.defineProperty(lookup, Symbol.for("nodejs.util.promisify.custom"), { value: lookUp });

/**
 * A `Resolver` can be made, and its queries fail as others do, because mail clients then fall back
 * on `lookup`.
 * @param {(error: Error, args: any[]) => unknown} fail
 */
export function resolverThatFails(fail) {
  class Resolver {
    cancel() {}
  }
  for (const name of QUERIES) {
    const value = (/** @type {unknown[]} */ ...args) =>
      fail(unsupported(`dns.Resolver.${name}`), args);
    Object.defineProperty(Resolver.prototype, name, { value, writable: true, configurable: true });
  }
  for (const name of ["getServers", "setLocalAddress", "setServers"]) {
    const value = () => {
      throw unsupported(`dns.Resolver.${name}`);
    };
    Object.defineProperty(Resolver.prototype, name, { value, writable: true, configurable: true });
  }
  return Resolver;
}
