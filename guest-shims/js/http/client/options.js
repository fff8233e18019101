// The arguments of `http.request`, checked as Node checks them.

import { unsupported } from "../../core/unsupported.js";
import {
  coded,
  describeType,
  invalidArgType,
  validateNumber,
  validateString,
} from "../../internal/errors.js";
import { isUrl, URL, urlToHttpOptions } from "../../node/url.js";
import { validateHeaderName } from "./outgoing.js";

/** The host's bound on a reply's status line and headers, which is Node's. */
export const MAX_HEADER_SIZE = 16_384;

/**
 * @param {any[]} args a URL, options and a listener, each optional
 * @returns {[options: any, listener: Function | undefined]}
 */
export function readArguments(args) {
  const url = typeof args[0] === "string" ? new URL(args[0]) : isUrl(args[0]) ? args[0] : undefined;
  const options = args.slice(url ? 1 : 0).find((each) => typeof each === "object");
  return [
    { ...(url && urlToHttpOptions(url)), ...options },
    args.find((each) => typeof each === "function"),
  ];
}

/**
 * @param {any} options
 * @param {any} usual the module's global agent
 */
function agentIn({ agent, createConnection }, usual) {
  if (agent === false) return new usual.constructor();
  if (agent == null && typeof createConnection === "function") return undefined;
  if (agent == null || typeof agent.addRequest === "function") return agent ?? usual;
  throw invalidArgType("options.agent", ["Agent-like Object", "undefined", "false"], agent);
}

/** @param {any} options @param {string} name */
function hostIn(options, name) {
  const host = options[name];
  if (host != null && typeof host !== "string")
    throw invalidArgType(`options.${name}`, ["string", "undefined", "null"], host);
  return host;
}

/**
 * @param {any} options
 * @param {any} usualAgent
 */
export function settle(options, usualAgent) {
  const agent = agentIn(options, usualAgent);
  const protocol = options.protocol || usualAgent.protocol;
  const expected = agent?.protocol ?? usualAgent.protocol;
  const path = `${options.path || "/"}`;
  if (/[^\u0021-\u00ff]/.test(path)) {
    throw coded(
      TypeError,
      "ERR_UNESCAPED_CHARACTERS",
      "Request path contains unescaped characters",
    );
  }
  if (protocol !== expected) {
    throw coded(
      TypeError,
      "ERR_INVALID_PROTOCOL",
      `Protocol "${protocol}" not supported. Expected "${expected}"`,
    );
  }
  const defaultPort = options.defaultPort || agent?.defaultPort;
  const port = options.port || defaultPort || 80;
  if (!Number.isInteger(Number(port)) || port < 0 || port > 0xffff) {
    throw coded(
      RangeError,
      "ERR_SOCKET_BAD_PORT",
      `Port should be >= 0 and < 65536. Received ${describeType(port)}.`,
    );
  }
  const host = hostIn(options, "hostname") || hostIn(options, "host") || "localhost";
  if (options.timeout !== undefined) validateNumber(options.timeout, "timeout", 0);
  if (options.method != null) validateString(options.method, "options.method");
  if (options.method) validateHeaderName(options.method, "Method");
  if (options.insecureHTTPParser) throw unsupported("The request option insecureHTTPParser");
  if (options.maxHeaderSize && options.maxHeaderSize !== MAX_HEADER_SIZE)
    throw unsupported("The request option maxHeaderSize");

  const bracketed = host.split(":").length > 2 && !host.startsWith("[") ? `[${host}]` : host;
  const authority = Number(port) === defaultPort ? bracketed : `${bracketed}:${port}`;
  return {
    agent,
    protocol,
    path,
    host,
    port,
    authority,
    method: options.method?.toUpperCase() || "GET",
  };
}

/**
 * Headers given as a list, of pairs or of names and values in turn.
 * @param {any[]} list
 * @returns {[string, unknown][]}
 */
export function pairsIn(list) {
  return Array.isArray(list[0])
    ? list
    : list.flatMap((name, index) => (index % 2 ? [] : [[name, list[index + 1]]]));
}
