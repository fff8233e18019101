// `console.table`.

import { native } from "../../core/native.js";
import { Buffer } from "../buffer/buffer.js";
import { inspect } from "../inspect/inspect.js";
import { widthOf } from "../inspect/styles.js";
import { isMap, isMapIterator, isSet, isSetIterator, isTypedArray } from "../types.js";

/** @typedef {[heading: string, cells: (string | undefined)[]]} Column */

/** @param {any} value @param {object | undefined} options */
function cell(value, options) {
  const isList = Array.isArray(value) || isTypedArray(value) || Buffer.isBuffer(value);
  const isWide =
    typeof value === "object" && value !== null && !isList && Object.keys(value).length > 2;
  return inspect(value, {
    depth: isWide ? -1 : 0,
    maxArrayLength: 3,
    breakLength: Infinity,
    ...options,
  });
}

/** @param {any} data @returns {Record<string, unknown[]> | undefined} the columns of a Map, a Set or an iterator of one */
function collectionColumns(data) {
  if (isSet(data)) return { Values: [...data] };
  if (isMap(data)) return { Key: [...data.keys()], Values: [...data.values()] };
  if (!isMapIterator(data) && !isSetIterator(data)) return undefined;
  const [items, paired] = native.previewEntries(data);
  if (!paired || isSetIterator(data)) return { Values: items };
  return { Key: items.filter((_, i) => i % 2 === 0), Values: items.filter((_, i) => i % 2 === 1) };
}

/** @param {any} data @param {string[] | undefined} properties @param {object | undefined} options @returns {Column[]} */
function columnsOf(data, properties, options) {
  const collection = collectionColumns(data);
  if (collection) {
    /** @type {[string, unknown[]][]} */
    const columns = [
      ["(iteration index)", [...collection.Values.keys()]],
      ...Object.entries(collection),
    ];
    return columns.map(([heading, values]) => [
      heading,
      values.map((value) => cell(value, options)),
    ]);
  }
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const byProperty = Object.create(null);
  /** @type {string[]} */
  const primitives = [];
  for (const [row, key] of index.entries()) {
    const item = data[key];
    const isPrimitive = Object(item) !== item;
    if (isPrimitive && properties === undefined) primitives[row] = cell(item, options);
    for (const property of properties ?? (isPrimitive ? [] : Object.keys(item))) {
      byProperty[property] ??= [];
      if (!isPrimitive && Object.hasOwn(item, property))
        byProperty[property][row] = cell(item[property], options);
    }
  }
  /** @type {Column[]} */
  const columns = [["(index)", index], ...Object.entries(byProperty)];
  return primitives.length > 0 ? [...columns, ["Values", primitives]] : columns;
}

/** @param {object} data @param {string[] | undefined} properties @param {object | undefined} options */
export function drawTable(data, properties, options) {
  const columns = columnsOf(data, properties, options);
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((most, text = "") => Math.max(most, widthOf(text)), widthOf(heading)),
  );
  /** @param {(string | undefined)[]} cells */
  const row = (cells) =>
    `│ ${cells.map((text = "", i) => text + " ".repeat(widths[i] - widthOf(text))).join(" │ ")} │`;
  /** @param {string} joints left, middle and right */
  const rule = (joints) =>
    joints[0] + widths.map((width) => "─".repeat(width + 2)).join(joints[1]) + joints[2];
  const body = columns[0][1].map((_, at) => row(columns.map(([, cells]) => cells[at])));
  return [
    rule("┌┬┐"),
    row(columns.map(([heading]) => heading)),
    rule("├┼┤"),
    ...body,
    rule("└┴┘"),
  ].join("\n");
}
