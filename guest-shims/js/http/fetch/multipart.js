// multipart/form-data, written and read.

import { fillRandom } from "../../crypto/random.js";
import { native } from "../../core/native.js";
import { decodeText, File } from "../../web/blob.js";
import { FormData } from "../../web/form-data.js";

/** @param {string} text */
const withCrLf = (text) => text.replace(/\r\n?|\n/g, "\r\n");

/** @param {string} name */
const escapeName = (name) => name.replace(/[\n\r"]/g, encodeURIComponent);

/** @param {string} name */
const unescapeName = (name) => name.replace(/%(0A|0D|22)/gi, decodeURIComponent);

/**
 * @param {Iterable<[string, any]>} form
 * @returns {{ type: string, parts: any[] }} each part is bytes or a blob
 */
export function writeMultipart(form) {
  const digits = fillRandom(new Uint8Array(11)).map((byte) => byte % 10);
  const boundary = `----formdata-undici-0${digits.join("")}`;
  /** @type {any[]} */
  const parts = [];
  for (const [name, value] of form) {
    const start = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCrLf(name))}"`;
    if (typeof value === "string") {
      parts.push(`${start}\r\n\r\n${withCrLf(value)}\r\n`);
    } else {
      const filename = value.name ? `; filename="${escapeName(value.name)}"` : "";
      parts.push(
        `${start}${filename}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`,
        value,
        "\r\n",
      );
    }
  }
  parts.push(`--${boundary}--\r\n`);
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    parts: parts.map((part) => (typeof part === "string" ? native.encodeUtf8(part) : part)),
  };
}

const malformed = () => new TypeError("Failed to parse body as FormData.");

/**
 * @param {Uint8Array} bytes
 * @param {string | null} boundary
 */
export function readMultipart(bytes, boundary) {
  if (!boundary) throw malformed();
  const find = (/** @type {string} */ text, /** @type {number} */ from) => {
    const at = native.findBytes(bytes, native.encodeLatin1(text), from);
    if (at < 0) throw malformed();
    return at;
  };
  const form = new FormData();
  let at = find(`--${boundary}`, 0) + boundary.length + 2;
  for (;;) {
    const after = native.decodeLatin1(bytes.subarray(at, at + 2));
    if (after === "--") return form;
    if (after !== "\r\n") throw malformed();
    const headEnd = find("\r\n\r\n", at);
    const end = find(`\r\n--${boundary}`, headEnd + 2);
    addPart(form, native.decodeUtf8(bytes.subarray(at, headEnd)), bytes.subarray(headEnd + 4, end));
    at = end + boundary.length + 4;
  }
}

/**
 * @param {FormData} form
 * @param {string} head
 * @param {Uint8Array} body
 */
function addPart(form, head, body) {
  const header = (/** @type {string} */ name) =>
    new RegExp(`\r\n${name}:([^\r]*)`, "i").exec(head)?.[1].trim();
  const [, name, filename] =
    /^form-data; name="([^"]*)"(?:; filename\*?="([^"]*)")?/.exec(
      header("content-disposition") ?? "",
    ) ?? [];
  if (name === undefined) throw malformed();
  const isBase64 = header("content-transfer-encoding") === "base64";
  const content = isBase64 ? Buffer.from(native.decodeLatin1(body), "base64") : body;
  const type = header("content-type") ?? "text/plain";
  const value =
    filename === undefined
      ? decodeText(content)
      : new File([content], unescapeName(filename), { type });
  form.append(unescapeName(name), value);
}
