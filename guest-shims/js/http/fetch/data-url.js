// `data:` URLs.

import { native } from "../../core/native.js";
import { atob } from "../../internal/buffer/base64.js";
import { parseMediaType } from "./body.js";

const unusable = () => new Error("failed to fetch the data URL");

/**
 * @param {string} href without a fragment
 * @returns {{ type: string, bytes: Uint8Array }}
 */
export function readDataUrl(href) {
  const [, label, data] = /^data:([^,]*),(.*)$/s.exec(href) ?? [];
  if (data === undefined) throw unusable();
  const type = label.trim().replace(/; *base64$/i, "");
  let text = data.replace(/%([0-9a-f]{2})/gi, (_, digits) =>
    String.fromCharCode(Number.parseInt(digits, 16)),
  );
  try {
    if (type !== label.trim()) text = atob(text);
  } catch {
    throw unusable();
  }
  const parsed = parseMediaType(type.startsWith(";") ? `text/plain${type}` : type);
  return { type: `${parsed ?? "text/plain;charset=US-ASCII"}`, bytes: native.encodeLatin1(text) };
}
