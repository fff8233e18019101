// fetch: schemes, redirects and integrity. The host checks each hop against the step's grants.

import { native } from "../../core/native.js";
import { URL } from "../../node/url.js";
import { Body } from "./body.js";
import { contentOfBytes, readContent } from "./content.js";
import { readDataUrl } from "./data-url.js";
import { networkError } from "./failures.js";
import { HeaderList } from "./headers.js";
import { Hop } from "./hop.js";
import { describeRequest } from "./request.js";
import { finalResponse, NO_BODY_STATUSES, REDIRECT_STATUSES } from "./response.js";

/** @typedef {import("./request.js").RequestState} RequestState */
/** @typedef {Partial<import("./response.js").ResponseState>} Outcome */

const { captureStackTrace } = Error;

const MAX_REDIRECTS = 20;
const BODY_HEADERS = [
  "content-encoding",
  "content-language",
  "content-location",
  "content-type",
  "content-length",
];
const CREDENTIAL_HEADERS = ["authorization", "proxy-authorization", "cookie"];

/** The ports of other protocols, which the Fetch standard blocks. */
const BAD_PORTS = new Set(
  `1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115 117 119 123 135
  137 139 143 161 179 389 427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 990 993 995 1719
  1720 1723 2049 3659 4045 4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080`.split(
    /\s+/,
  ),
);

/** @type {Record<string, string>} */
const SCHEME_FAILURES = {
  "about:": "about scheme is not supported",
  "file:": "not implemented... yet...",
};

/** @param {URL} url */
const isHttp = (url) => url.protocol === "http:" || url.protocol === "https:";

/**
 * Servers send UTF-8 in a reason phrase and in a `Location`, whatever the standard says.
 * @param {string} latin1
 */
const asUtf8 = (latin1) => native.decodeUtf8(native.encodeLatin1(latin1));

/** @param {URL} url */
const withoutFragment = (url) => url.href.split("#", 1)[0];

/**
 * @param {unknown} input
 * @param {object} [init]
 */
export async function fetch(input, init = undefined) {
  const request = describeRequest(input, init);
  const { signal } = request;
  if (signal?.aborted) throw signal.reason;
  // The engine keeps no stack across a wait, and a failure should point to the script's line.
  const caller = { stack: "" };
  captureStackTrace(caller, fetch);
  try {
    const outcome = isHttp(request.url) ? await followRedirects(request) : fetchLocally(request);
    if (request.integrity) outcome.body = await checkIntegrity(outcome.body, request.integrity);
    return finalResponse(outcome);
  } catch (error) {
    if (signal?.aborted) throw signal.reason;
    const failure = networkError("fetch failed", error);
    if (typeof caller.stack === "string")
      failure.stack = caller.stack.replace(/.*/, () => `${failure}`);
    throw failure;
  }
}

/**
 * @param {RequestState} request
 * @returns {Outcome}
 */
function fetchLocally({ url, method }) {
  if (url.protocol !== "data:") throw new Error(SCHEME_FAILURES[url.protocol] ?? "unknown scheme");
  const { type, bytes } = readDataUrl(withoutFragment(url));
  const body = method === "HEAD" ? null : new Body(contentOfBytes(bytes));
  const headers = new HeaderList([["content-type", type]]);
  return { type: "basic", url: withoutFragment(url), statusText: "OK", headers, body };
}

/**
 * @param {RequestState} request which is changed as it goes
 * @returns {Promise<Outcome>}
 */
async function followRedirects(request) {
  const first = request.url;
  let content = request.body?.take();
  let type = "basic";
  let diverted = false;
  for (let redirects = 0; ; redirects++) {
    if (request.signal?.aborted) throw request.signal.reason;
    if (BAD_PORTS.has(request.url.port)) throw new Error("bad port");
    const hop = new Hop(request.signal);
    const { status, reason, headers: fields } = await hop.send(request, content, diverted);
    const headers = new HeaderList(fields);
    const location = REDIRECT_STATUSES.includes(status) ? headers.get("location") : null;
    const refused =
      status === 407 || (request.redirect === "error" && REDIRECT_STATUSES.includes(status));

    if (!refused && (location === null || request.redirect === "manual")) {
      const hasBody = request.method !== "HEAD" && !NO_BODY_STATUSES.includes(status);
      if (!hasBody) hop.cancel();
      const body = hasBody ? new Body({ length: null, open: () => hop }) : null;
      const url = withoutFragment(request.url);
      return {
        type,
        url,
        redirected: redirects > 0,
        status,
        statusText: asUtf8(reason),
        headers,
        body,
      };
    }

    hop.cancel();
    if (refused || location === null) throw new Error(status === 407 ? "" : "unexpected redirect");
    const next = redirectTarget(location, request.url);
    if (redirects === MAX_REDIRECTS) throw new Error("redirect count exceeded");
    if (status !== 303 && content?.length === null) throw new Error("");
    if (
      status === 303
        ? !/^(GET|HEAD)$/.test(request.method)
        : status < 303 && request.method === "POST"
    ) {
      request.method = "GET";
      content = undefined;
      for (const name of BODY_HEADERS) request.headers.delete(name);
    }
    if (next.origin !== request.url.origin) {
      if (request.mode === "same-origin") throw new Error('request mode cannot be "same-origin"');
      for (const name of CREDENTIAL_HEADERS) request.headers.delete(name);
      type = "cors";
    }
    diverted ||=
      next.host !== first.host || (first.protocol === "https:" && next.protocol === "http:");
    request.url = next;
  }
}

/**
 * @param {string} location
 * @param {URL} base
 */
function redirectTarget(location, base) {
  const url = new URL(asUtf8(location), base);
  if (!isHttp(url)) throw new Error("URL scheme must be a HTTP(S) scheme");
  if (url.username || url.password)
    throw new Error('cross origin not allowed for request mode "cors"');
  return url;
}

/**
 * Reads the whole body. Only the strongest algorithm in the list counts, and a list with none
 * passes.
 * @param {Body | null | undefined} body
 * @param {string} integrity
 */
async function checkIntegrity(body, integrity) {
  if (!body) throw new Error("");
  const bytes = await readContent(body.take());
  const listed = [...integrity.matchAll(/sha(256|384|512)-([\w+/-]*)/gi)];
  const bits = Math.max(...listed.map((entry) => Number(entry[1])));
  if (listed.length > 0) {
    const digest = Buffer.from(await crypto.subtle.digest(`SHA-${bits}`, bytes));
    const matches = listed.some(
      ([, size, hash]) => Number(size) === bits && digest.equals(Buffer.from(hash, "base64")),
    );
    if (!matches) throw new Error("integrity mismatch");
  }
  return new Body(contentOfBytes(bytes));
}
