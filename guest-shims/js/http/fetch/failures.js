// How `fetch` fails: a TypeError whose cause is what Node's client, undici, would give.

import { blames } from "../../core/host.js";

/**
 * @param {string} name
 * @param {string | undefined} code
 * @param {string} message
 */
export const clientError = (name, code, message) =>
  Object.assign(new Error(message), { name, code });

/** @param {string} header */
export const invalidHeader = (header) =>
  clientError("InvalidArgumentError", "UND_ERR_INVALID_ARG", `invalid ${header} header`);

export const lengthMismatch = () =>
  clientError(
    "RequestContentLengthMismatchError",
    "UND_ERR_REQ_CONTENT_LENGTH_MISMATCH",
    "Request body length does not match content-length header",
  );

/**
 * The host speaks of failures as `node:http` does.
 * @param {any} error
 */
function asUndici(error) {
  const code = error?.code;
  if (code === "ECONNRESET" && error.message === "socket hang up") {
    return clientError("SocketError", "UND_ERR_SOCKET", "other side closed");
  }
  if (code === "UND_ERR_CONNECT_TIMEOUT")
    return clientError("ConnectTimeoutError", code, error.message);
  if (code === "HPE_HEADER_OVERFLOW") {
    return clientError(
      "HeadersOverflowError",
      "UND_ERR_HEADERS_OVERFLOW",
      "Headers Overflow Error",
    );
  }
  if (typeof code === "string" && code.startsWith("HPE_")) {
    // Node gives these no code.
    return clientError(
      "HTTPParserError",
      undefined,
      `Response does not match the HTTP/1.1 protocol (${error.reason})`,
    );
  }
  return error;
}

/**
 * A denial, or the use of something unsupported, is no network failure and is not dressed as one.
 * @param {"fetch failed" | "terminated"} message
 * @param {any} cause
 */
export const networkError = (message, cause) =>
  blames.has(cause) ? cause : new TypeError(message, { cause: asUndici(cause) });
