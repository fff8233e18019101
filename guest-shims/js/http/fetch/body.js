// What Request and Response share: a body that can be used once.

import { MIMEType } from "../../internal/util/mime.js";
import { URLSearchParams } from "../../node/url.js";
import { Blob, decodeText } from "../../web/blob.js";
import { FormData } from "../../web/form-data.js";
import { isDisturbed } from "../../web/streams.js";
import { contentOfBytes, contentOfStream, readContent, streamOfContent } from "./content.js";
import { readMultipart } from "./multipart.js";

/** @typedef {import("./content.js").Content} Content */
/** @typedef {import("./headers.js").HeaderList} HeaderList */

const { parse } = JSON;

export class Body {
  #content;
  /** Made when a script first asks for it. */
  #stream;
  #taken = false;

  /** @param {Content} content */
  constructor(content) {
    this.#content = content;
    this.#stream = content.stream;
  }

  get stream() {
    if (!this.#stream) {
      this.#stream = streamOfContent(
        this.#taken ? contentOfBytes(new Uint8Array()) : this.#content,
      );
      if (this.#taken) this.#stream.getReader().read();
    }
    return this.#stream;
  }

  get isUsed() {
    return this.#taken || (this.#stream !== undefined && isDisturbed(this.#stream));
  }

  get isUnusable() {
    return this.isUsed || Boolean(this.#stream?.locked);
  }

  /** Whether its length is unknown until it has been read. */
  get isStreamed() {
    return this.#content.length === null;
  }

  /** Uses the body up. */
  take() {
    const content = this.#content;
    this.#taken = true;
    if (!this.#stream) return content;
    if (this.isStreamed) return contentOfStream(this.#stream);
    this.#stream.getReader().cancel();
    return content;
  }

  clone() {
    if (!this.isStreamed) return new Body(this.#content);
    const [kept, given] = this.stream.tee();
    this.#stream = kept;
    return new Body(contentOfStream(given));
  }
}

/**
 * @param {string | null} text
 * @returns {MIMEType | undefined}
 */
export function parseMediaType(text) {
  try {
    return new MIMEType(text ?? "");
  } catch {
    return undefined;
  }
}

/**
 * @param {Uint8Array} bytes
 * @param {HeaderList} headers
 */
function toFormData(bytes, headers) {
  const type = parseMediaType(headers.get("content-type"));
  if (type?.essence === "multipart/form-data")
    return readMultipart(bytes, type.params.get("boundary"));
  if (type?.essence !== "application/x-www-form-urlencoded") {
    throw new TypeError(
      'Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".',
    );
  }
  const form = new FormData();
  for (const [name, value] of /** @type {any} */ (new URLSearchParams(decodeText(bytes))))
    form.append(name, value);
  return form;
}

/** @type {Record<string, (bytes: Uint8Array, headers: HeaderList, shared: boolean) => unknown>} */
const READERS = {
  blob: (bytes, headers) =>
    new Blob([bytes], { type: `${parseMediaType(headers.get("content-type")) ?? ""}` }),
  arrayBuffer: (bytes, _headers, shared) => (shared ? bytes.slice() : bytes).buffer,
  text: decodeText,
  json: (bytes) => parse(decodeText(bytes)),
  formData: toFormData,
  bytes: (bytes, _headers, shared) => (shared ? bytes.slice() : bytes),
};

/**
 * Adds `text`, `json` and the other methods that read a whole body.
 * @param {Function} Class
 * @param {(self: any) => { body: Body | null, headers: HeaderList }} stateOf
 */
export function defineBodyReaders(Class, stateOf) {
  for (const [name, convert] of Object.entries(READERS)) {
    Class.prototype[name] = {
      async [name]() {
        const { body, headers } = stateOf(this);
        if (body?.isUnusable) throw new TypeError("Body is unusable: Body has already been read");
        const content = body?.take() ?? contentOfBytes(new Uint8Array());
        return convert(await readContent(content), headers, content.bytes !== undefined);
      },
    }[name];
  }
}
