// Response.

import {
  defineInterface,
  pick,
  requireArguments,
  showAs,
  toByteString,
  toUsvString,
} from "../../web/idl.js";
import { NOT_FIELD_TEXT } from "../syntax.js";
import { Body, defineBodyReaders } from "./body.js";
import { extractContent } from "./content.js";
import { HeaderList, headersOver, toHeaderList } from "./headers.js";
import { parseUrl } from "./request.js";

export const NO_BODY_STATUSES = [101, 204, 205, 304];
export const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

/**
 * @typedef {object} ResponseState
 * @property {string} type
 * @property {string} url
 * @property {boolean} redirected
 * @property {number} status
 * @property {string} statusText
 * @property {HeaderList} headers
 * @property {Body | null} body
 */

const { stringify } = JSON;

/**
 * @param {[content: import("./content.js").Content, type: string] | null} body
 * @param {any} init
 * @returns {ResponseState}
 */
function describeResponse(body, init) {
  if (init != null && Object(init) !== init) {
    throw new TypeError(
      `Response constructor: Expected ${init} to be one of: Null, Undefined, Object.`,
    );
  }
  const status = init?.status === undefined ? 200 : init.status & 0xffff;
  if (status < 200 || status > 599)
    throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  const statusText = init?.statusText === undefined ? "" : toByteString(init.statusText);
  if (NOT_FIELD_TEXT.test(statusText)) throw new TypeError("Invalid statusText");
  const headers = toHeaderList(init?.headers);
  if (body && NO_BODY_STATUSES.includes(status)) {
    throw new TypeError(`Response constructor: Invalid response status code ${status}`);
  }
  if (body?.[1]) headers.setDefault("content-type", body[1]);
  return {
    type: "default",
    url: "",
    redirected: false,
    status,
    statusText,
    headers,
    body: body && new Body(body[0]),
  };
}

/**
 * A response whose headers cannot be changed.
 * @type {(state: Partial<ResponseState>) => Response}
 */
export let finalResponse;

export class Response {
  #state;
  /** @type {ReturnType<typeof headersOver> | undefined} */
  #headers;

  /**
   * @param {unknown} [body]
   * @param {object} [init]
   */
  constructor(body = null, init = undefined) {
    this.#state = describeResponse(body === null ? null : extractContent(body), init);
  }

  static error() {
    return finalResponse({ type: "error", status: 0 });
  }

  /** @param {[data: unknown, init?: object]} args */
  static json(...args) {
    requireArguments(args.length, 1, "Response.json");
    const text = stringify(args[0]);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const response = new Response();
    response.#state = describeResponse([extractContent(text)[0], "application/json"], args[1]);
    return response;
  }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    const headers = new HeaderList([["location", parseUrl(toUsvString(url)).href]]);
    if (!REDIRECT_STATUSES.includes(Number(status)))
      throw new RangeError(`Invalid status code ${status}`);
    return finalResponse({ status: Number(status), headers });
  }

  get type() {
    return this.#state.type;
  }
  get url() {
    return this.#state.url;
  }
  get redirected() {
    return this.#state.redirected;
  }
  get status() {
    return this.#state.status;
  }
  get ok() {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }
  get statusText() {
    return this.#state.statusText;
  }
  get headers() {
    this.#headers ??= headersOver(this.#state.headers);
    return this.#headers;
  }
  get body() {
    return this.#state.body?.stream ?? null;
  }
  get bodyUsed() {
    return this.#state.body?.isUsed ?? false;
  }

  clone() {
    const { body, headers } = this.#state;
    if (body?.isUnusable) throw new TypeError("Response.clone: Body has already been consumed.");
    const copy = new Response();
    copy.#state = {
      ...this.#state,
      headers: headers.immutable ? headers : headers.copy(),
      body: body?.clone() ?? null,
    };
    return copy;
  }

  static {
    finalResponse = (state) => {
      const response = new Response();
      Object.assign(response.#state, state).headers.immutable = true;
      return response;
    };
    defineBodyReaders(Response, (/** @type {Response} */ response) => response.#state);
  }
}

defineInterface(Response);
showAs(Response, (response) =>
  pick(response, [
    "status",
    "statusText",
    "headers",
    "body",
    "bodyUsed",
    "ok",
    "redirected",
    "type",
    "url",
  ]),
);
