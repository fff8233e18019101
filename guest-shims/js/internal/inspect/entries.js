// The entries between an object's brackets: properties, elements and the contents of collections.

import { native } from "../../core/native.js";
import { unsupported } from "../../core/unsupported.js";
import { isIndex } from "../own-keys.js";
import { isTypedArray } from "../types.js";
import { show } from "./inspect.js";
import { layOut } from "./layout.js";
import { escapeText, more, quote, showPrimitive } from "./primitives.js";
import { widthOf } from "./styles.js";

/** @import { Context } from "./inspect.js" */
/** @typedef {(context: Context, value: any, level: number) => string[]} Entries */

const IDENTIFIER = /^[a-zA-Z_]\w*$/;

/** @param {Context} context @param {unknown} value @param {number} level @param {number} [by] */
export function showIndented(context, value, level, by = 2) {
  context.indentation += by;
  const text = show(context, value, level);
  context.indentation -= by;
  return text;
}

/** @param {Context} context @param {PropertyDescriptor} property @param {object} receiver @param {number} level */
function showAccessor(context, { get, set }, receiver, level) {
  const { stylize, getters } = context;
  if (!get) return set ? stylize("[Setter]", "special") : stylize("undefined", "undefined");
  const kind = set ? "Getter/Setter" : "Getter";
  if (getters !== true && getters !== (set ? "set" : "get")) return stylize(`[${kind}]`, "special");
  let shown;
  try {
    const value = get.call(receiver);
    shown = showIndented(context, value, level);
    if (typeof value === "object" && value !== null)
      return `${stylize(`[${kind}]`, "special")} ${shown}`;
  } catch (error) {
    shown = `<Inspection threw (${showIndented(context, error, level)})>`;
  }
  return `${stylize(`[${kind}:`, "special")} ${shown}${stylize("]", "special")}`;
}

/** @param {Context} context @param {string | symbol} key @param {boolean | undefined} enumerable */
function showKey({ stylize }, key, enumerable) {
  let name;
  if (typeof key === "symbol") name = stylize(escapeText(key.toString()), "symbol");
  else if (key === "__proto__") name = "['__proto__']";
  else name = IDENTIFIER.test(key) ? stylize(key, "name") : stylize(quote(key), "string");
  return enumerable ? name : `[${name}]`;
}

/**
 * What an array buffer or a view holds apart from its properties, such as `byteLength`.
 * @param {Context} context @param {any} value @param {string} key @param {number} level
 */
export function showSlot(context, value, key, level) {
  context.viewed = isTypedArray(value) ? value.buffer : undefined;
  const shown = showIndented(context, value[key], level);
  context.viewed = undefined;
  return `${context.stylize(`[${key}]`, "string")}: ${shown}`;
}

/**
 * @param {Context} context
 * @param {any} owner
 * @param {string | symbol} key
 * @param {number} level
 * @param {boolean} [inList]
 * @param {object} [receiver] what a getter is called on
 */
export function showProperty(context, owner, key, level, inList, receiver = owner) {
  const property = Object.getOwnPropertyDescriptor(owner, key) ?? {
    value: owner[key],
    enumerable: true,
  };
  const name = showKey(context, key, property.enumerable);
  if (property.value === undefined)
    return `${name}: ${showAccessor(context, property, receiver, level)}`;
  const hanging = context.compact === true && !inList;
  const text = showIndented(context, property.value, level, hanging ? 3 : 2);
  const wraps = hanging && widthOf(text) > context.breakLength;
  return `${name}:${wraps ? `\n${" ".repeat(context.indentation + 3)}` : " "}${text}`;
}

/** @param {Context} context @param {string[]} entries @param {number} total */
function withRest(context, entries, total) {
  if (total > Math.max(0, context.maxArrayLength)) entries.push(more(total - entries.length));
  return entries;
}

/** @type {Entries} */
export function arrayEntries(context, array, level) {
  const entries = [];
  /** @type {number[] | undefined} Indices that are present, highest first; listed only once a hole is met. */
  let present;
  let at = 0;
  while (at < array.length && entries.length < context.maxArrayLength) {
    const element = Object.getOwnPropertyDescriptor(array, at);
    if (element) {
      const { value } = element;
      entries.push(
        value === undefined
          ? showAccessor(context, element, array, level)
          : showIndented(context, value, level),
      );
      at++;
      continue;
    }
    present ??= Object.keys(array).filter(isIndex).map(Number).reverse();
    while (present.length > 0 && present[present.length - 1] <= at) present.pop();
    const holes = (present.at(-1) ?? array.length) - at;
    entries.push(context.stylize(`<${holes} empty item${holes > 1 ? "s" : ""}>`, "undefined"));
    at += holes;
  }
  if (at < array.length) entries.push(more(array.length - at));
  return entries;
}

/**
 * Works whatever the array's prototype has become.
 * @param {unknown} typedArray @returns {number}
 */
export const lengthOf = (typedArray) => Reflect.get(Uint8Array.prototype, "length", typedArray);

/** @type {Entries} */
export function typedArrayEntries(context, array) {
  const entries = [];
  const length = lengthOf(array);
  for (let i = 0; i < length && i < context.maxArrayLength; i++)
    entries.push(showPrimitive(context, array[i]));
  return withRest(context, entries, length);
}

/** @param {Uint8Array} bytes @param {number} limit */
export function showBytes(bytes, limit) {
  const length = Math.max(0, Math.min(limit, bytes.length));
  const hex = new Uint8Array(bytes.buffer, bytes.byteOffset, length)
    .toHex()
    .replace(/..(?!$)/g, "$& ");
  return bytes.length > length ? `${hex} ${more(bytes.length - length, "byte")}` : hex;
}

/** @type {Entries} */
export function arrayBufferEntries(context, buffer) {
  if (buffer.detached) return [context.stylize("(detached)", "special")];
  return [
    `${context.stylize("[Uint8Contents]", "special")}: <${showBytes(new Uint8Array(buffer), context.maxArrayLength)}>`,
  ];
}

/** @type {Entries} */
export function setEntries(context, set, level) {
  const entries = [];
  for (const member of Set.prototype.values.call(set)) {
    if (entries.length >= context.maxArrayLength) break;
    entries.push(showIndented(context, member, level));
  }
  return withRest(context, entries, Reflect.get(Set.prototype, "size", set));
}

/** @type {Entries} */
export function mapEntries(context, map, level) {
  const entries = [];
  for (const [key, value] of Map.prototype.entries.call(map)) {
    if (entries.length >= context.maxArrayLength) break;
    entries.push(`${showIndented(context, key, level)} => ${showIndented(context, value, level)}`);
  }
  return withRest(context, entries, Reflect.get(Map.prototype, "size", map));
}

/** @type {Entries} */
export function iteratorEntries(context, iterator, level) {
  const [items, paired] = native.previewEntries(iterator);
  const total = paired ? items.length / 2 : items.length;
  const entries = [];
  context.indentation += 2;
  for (let i = 0; i < total && i < context.maxArrayLength; i++) {
    const pair = paired && [
      show(context, items[2 * i], level),
      show(context, items[2 * i + 1], level),
    ];
    entries.push(
      pair
        ? layOut(context, pair, { base: "", open: "[", close: "]" }, level)
        : show(context, items[i], level),
    );
  }
  context.indentation -= 2;
  return withRest(context, entries, total);
}

/** @type {Entries} */
export function weakEntries(context, collection) {
  if (context.showHidden) throw unsupported(`showHidden on a ${native.classOf(collection)}`);
  return [context.stylize("<items unknown>", "special")];
}

/** @type {Entries} */
export function promiseEntries(context, promise, level) {
  const [state, result] = native.promiseState(promise);
  if (state === 0) return [context.stylize("<pending>", "special")];
  const shown = showIndented(context, result, level);
  return [state === 2 ? `${context.stylize("<rejected>", "special")} ${shown}` : shown];
}

/** @type {Entries} */
export function moduleEntries(context, namespace, level) {
  return Object.getOwnPropertyNames(namespace).map((name) => {
    try {
      namespace[name];
    } catch {
      return `${showKey(context, name, true)}: ${context.stylize("<uninitialized>", "special")}`;
    }
    return showProperty(context, namespace, name, level);
  });
}
