// Lays an object's entries out on one line, in columns, or one to a line.

import { widthOf, withoutColors } from "./styles.js";

/** @import { Context } from "./inspect.js" */
/** @import { Shape } from "./shapes.js" */

const SEPARATOR_WIDTH = 2;
const MAX_COLUMNS = 15;
/** How much taller than wide a character is taken to be, when aiming for a square block. */
const CHARACTER_ASPECT = 2.5;

/**
 * Joins a list's short entries into rows. Returns `entries` itself where columns would not help.
 * @param {Context} context
 * @param {string[]} entries
 * @param {any} list
 */
function inColumns(context, entries, list) {
  // The entry that says how many were left out is not aligned with the rest.
  const cells = context.maxArrayLength < entries.length ? entries.slice(0, -1) : entries;
  const widths = cells.map((cell) => widthOf(cell));
  const total = widths.reduce((sum, width) => sum + width + SEPARATOR_WIDTH, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0);
  const slot = widest + SEPARATOR_WIDTH;
  if (slot * 3 + context.indentation >= context.breakLength || (total / slot <= 5 && widest > 6))
    return entries;

  const typicalSlot = Math.max(slot - 3 - Math.sqrt(slot - total / entries.length), 1);
  const count = Math.min(
    Math.round(Math.sqrt(CHARACTER_ASPECT * typicalSlot * cells.length) / typicalSlot),
    Math.floor((context.breakLength - context.indentation) / slot),
    Number(context.compact) * 4,
    MAX_COLUMNS,
  );
  if (count <= 1) return entries;

  const columns = new Array(count).fill(0);
  for (let i = 0; i < cells.length; i++)
    columns[i % count] = Math.max(columns[i % count], widths[i]);
  const numeric = entries.every(
    (_, i) => typeof list[i] === "number" || typeof list[i] === "bigint",
  );
  const rows = [];
  let row = "";
  for (let i = 0; i < cells.length; i++) {
    const padding = " ".repeat(columns[i % count] - widths[i]);
    row += numeric ? padding + cells[i] : cells[i];
    if (i % count === count - 1 || i === cells.length - 1) {
      rows.push(row);
      row = "";
    } else row += numeric ? ", " : `, ${padding}`;
  }
  return rows.concat(entries.slice(cells.length));
}

/** @param {Context} context @param {string[]} entries @param {number} used @param {string} base */
function fitsOnOneLine(context, entries, used, base) {
  let length = entries.length + used;
  if (length + entries.length > context.breakLength) return false;
  for (let i = 0; i < entries.length; i++)
    length += (context.colors ? withoutColors(entries[i]) : entries[i]).length;
  return length <= context.breakLength && !base.includes("\n");
}

/**
 * The layout for `compact: true`.
 * @param {Context} context @param {string[]} entries @param {Shape} shape
 */
function packed(context, entries, { base, open, close }) {
  const head = base ? ` ${base}` : "";
  if (fitsOnOneLine(context, entries, 0, base))
    return `${open}${head} ${entries.join(", ")} ${close}`;
  const newLine = `\n${" ".repeat(context.indentation)}  `;
  return `${open}${base === "" && open.length === 1 ? " " : head + newLine}${entries.join(`,${newLine}`)} ${close}`;
}

/**
 * @param {Context} context
 * @param {string[]} entries
 * @param {Shape} shape
 * @param {number} level how deep the object lies
 * @param {unknown} [value]
 */
export function layOut(context, entries, shape, level, value) {
  const { compact, indentation } = context;
  if (compact === true) return packed(context, entries, shape);
  const { base, open, close } = shape;
  const head = base ? `${base} ${open}` : open;
  let lines = entries;
  if (typeof compact === "number" && compact >= 1) {
    if (shape.isList && entries.length > 6) lines = inColumns(context, entries, value);
    const used = entries.length + indentation + open.length + base.length + 10;
    const shallow = context.lastLevel - level < compact;
    if (shallow && lines.length === entries.length && fitsOnOneLine(context, lines, used, base)) {
      const line = lines.join(", ");
      if (!line.includes("\n")) return `${head} ${line} ${close}`;
    }
  }
  const newLine = `\n${" ".repeat(indentation)}`;
  return `${head}${newLine}  ${lines.join(`,${newLine}  `)}${newLine}${close}`;
}
