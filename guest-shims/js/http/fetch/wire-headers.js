// The headers that go on the wire for one hop, in the order in which Node sends them.

import { URL } from "../../node/url.js";
import { NOT_FIELD_TEXT } from "../syntax.js";
import { clientError, invalidHeader, lengthMismatch } from "./failures.js";

/** @typedef {import("./request.js").RequestState} RequestState */

const CONDITIONALS = [
  "if-modified-since",
  "if-none-match",
  "if-unmodified-since",
  "if-match",
  "if-range",
];
const EXPECTS_BODY = /^(POST|PUT|PATCH|QUERY|PROPFIND|PROPPATCH)$/;

/** @param {URL} url */
const isTrustworthy = (url) =>
  url.protocol === "https:" || /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(url.hostname);

/**
 * @param {RequestState} request
 * @returns {string} empty for none
 */
function refererOf({ referrer, referrerPolicy, url }) {
  if (!referrer.startsWith("http")) return "";
  const from = new URL(referrer);
  const policy = referrerPolicy || "strict-origin-when-cross-origin";
  const sameOrigin = from.origin === url.origin;
  if (policy === "no-referrer" || (policy === "same-origin" && !sameOrigin)) return "";
  if (/^strict|downgrade$/.test(policy) && isTrustworthy(from) && !isTrustworthy(url)) return "";
  const originOnly =
    /^(strict-)?origin$/.test(policy) || (policy.endsWith("cross-origin") && !sameOrigin);
  return originOnly ? `${from.origin}/` : `${from.origin}${from.pathname}${from.search}`;
}

/**
 * @param {RequestState} request
 * @param {number | null} known the body's length, 0 with no body, or null if it is streamed
 * @returns {{ fields: import("../exchange.js").Fields, length: number | null }} with the length that they promise
 */
export function wireHeaders(request, known) {
  const { url, method } = request;
  const headers = request.headers.copy();
  for (const name of ["transfer-encoding", "keep-alive", "upgrade"])
    if (headers.has(name)) throw invalidHeader(name);
  if (headers.has("expect"))
    throw clientError("NotSupportedError", "UND_ERR_NOT_SUPPORTED", "expect header not supported");
  const connection = headers.get("connection")?.toLowerCase() ?? "keep-alive";
  if (connection !== "close" && connection !== "keep-alive") throw invalidHeader("connection");

  const stated = headers.get("content-length");
  const promised = stated === null ? null : Number.parseInt(stated, 10);
  if (Number.isNaN(promised)) throw invalidHeader("content-length");
  if (promised !== null && known && promised !== known) throw lengthMismatch();
  const length = known ?? promised;
  for (const name of ["host", "connection", "content-length"]) headers.delete(name);

  headers.setDefault("accept", "*/*");
  headers.setDefault("accept-language", "*");
  const referer = refererOf(request);
  if (referer) headers.append("referer", referer);
  headers.set("sec-fetch-mode", request.mode);
  headers.setDefault("user-agent", "node");
  const cache =
    request.cache === "default" && CONDITIONALS.some((name) => headers.has(name))
      ? "no-store"
      : request.cache;
  if (cache === "no-cache") headers.setDefault("cache-control", "max-age=0");
  if (cache === "no-store" || cache === "reload") {
    headers.setDefault("pragma", "no-cache");
    headers.setDefault("cache-control", "no-cache");
  }
  if (headers.has("range")) headers.append("accept-encoding", "identity");
  headers.setDefault(
    "accept-encoding",
    url.protocol === "https:" ? "br, gzip, deflate" : "gzip, deflate",
  );
  if (length === null) headers.set("transfer-encoding", "chunked");
  else if (length > 0 || EXPECTS_BODY.test(method)) headers.set("content-length", `${length}`);

  const fields = headers.fields();
  for (const [name, value] of fields) if (NOT_FIELD_TEXT.test(value)) throw invalidHeader(name);
  fields.unshift(["host", url.host], ["connection", method === "HEAD" ? "close" : connection]);
  return { fields, length };
}
