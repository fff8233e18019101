// `util.inspect`, with Node's output.

import { native } from "../../core/native.js";
import { invalidArgType } from "../errors.js";
import { ownKeys } from "../own-keys.js";
import { showIndented, showProperty, showSlot } from "./entries.js";
import { layOut } from "./layout.js";
import { showPrimitive } from "./primitives.js";
import { labelOf, namingOf, shapeOf } from "./shapes.js";
import { colors, styles } from "./styles.js";

/** @typedef {(text: string, style: string) => string} Stylize */

/**
 * The options, and the state of one walk.
 * @typedef {typeof defaults & State} Context
 * @typedef {object} State
 * @property {Stylize} stylize
 * @property {number} limit `depth` as a number
 * @property {number} indentation
 * @property {number} lastLevel the level of the object that was opened last
 * @property {object[]} path the objects that are open
 * @property {object[]} cycles the objects that turned out to contain themselves
 * @property {number[]} spent how much text has been made at each indentation
 * @property {object} [given] the caller's options, which custom inspectors get back
 * @property {object} [viewed] a buffer whose bytes have just been shown through a view
 */

export const inspectSymbol = Symbol.for("nodejs.util.inspect.custom");

export const defaults = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: /** @type {number | boolean} */ (3),
  sorted: /** @type {boolean | ((a: string, b: string) => number)} */ (false),
  getters: /** @type {boolean | string} */ (false),
  numericSeparator: false,
});

/** Past this much text at one indentation, Node opens no more objects. */
const TEXT_BUDGET = 2 ** 27;

const OPTIONS = Object.keys(defaults);

/** The language's own classes, whose prototypes `showHidden` does not list. */
export const BUILT_IN =
  /^(?:Object|Function|Array|Number|Boolean|String|Symbol|Date|Promise|RegExp|(?:Aggregate|Eval|Range|Reference|Syntax|Type|URI)?Error|(?:Shared)?ArrayBuffer|(?:Big)?(?:Int|Uint|Float)\d+(?:Clamped)?Array|DataView|(?:Weak)?(?:Map|Set)|BigInt|WeakRef|Iterator|FinalizationRegistry)$/;

/** @type {Stylize} */
export const plain = (text) => text;

/** @type {Stylize} */
function colored(text, style) {
  const codes = inspect.colors[inspect.styles[style]];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

/**
 * @param {unknown} value
 * @param {any} [options] or, as of old, `showHidden`, followed by `depth` and `colors`
 * @param {any[]} legacy
 * @returns {string}
 */
export function inspect(value, options, ...legacy) {
  /** @type {Context & Record<string, any>} */
  const context = {
    ...defaults,
    stylize: plain,
    limit: 0,
    indentation: 0,
    lastLevel: 0,
    path: [],
    cycles: [],
    spent: [],
  };
  if (legacy[0] !== undefined) context.depth = legacy[0];
  if (legacy[1] !== undefined) context.colors = legacy[1];
  if (typeof options === "boolean") context.showHidden = options;
  else if (options) {
    for (const key of ownKeys(options)) {
      if (typeof key === "symbol") continue;
      if (key === "stylize" || Object.hasOwn(defaults, key)) context[key] = options[key];
      else context.given = options;
    }
  }
  if (context.colors) context.stylize = colored;
  if (context.maxArrayLength === null) context.maxArrayLength = Infinity;
  if (context.maxStringLength === null) context.maxStringLength = Infinity;
  context.limit = context.depth ?? Infinity;
  return show(context, value, 0);
}

inspect.custom = inspectSymbol;
Object.defineProperty(inspect, "defaultOptions", {
  get: () => defaults,
  set(options) {
    if (options === null || typeof options !== "object")
      throw invalidArgType("options", "Object", options);
    Object.assign(defaults, options);
  },
});
inspect.colors = colors;
inspect.styles = styles;

/** @param {Context & Record<string, any>} context */
function optionsOf(context) {
  const options = Object.fromEntries(OPTIONS.map((name) => [name, context[name]]));
  return { stylize: context.stylize, ...options, ...context.given };
}

/** @param {Context} context @param {object[]} parts @param {number} level */
function showProxy(context, parts, level) {
  if (level > context.limit) return context.stylize("Proxy [Array]", "special");
  const shown = parts.map((part) => showIndented(context, part, level + 1));
  return layOut(context, shown, { base: "", open: "Proxy [", close: "]" }, level + 1);
}

/** @param {object} value */
const isPrototype = (value) =>
  Object.getOwnPropertyDescriptor(value, "constructor")?.value?.prototype === value;

/** @param {Context} context @param {any} original @param {number} level @returns {string} */
export function show(context, original, level) {
  if (original === null || (typeof original !== "object" && typeof original !== "function")) {
    return showPrimitive(context, original);
  }
  let value = original;
  // Looking at a proxy's target runs none of its traps.
  for (let parts = native.proxyParts(value); parts; parts = native.proxyParts(value)) {
    if (!parts[0]) return context.stylize("<Revoked Proxy>", "special");
    if (context.showProxy) return showProxy(context, parts, level);
    [value] = parts;
  }

  const custom = context.customInspect && value[inspectSymbol];
  if (typeof custom === "function" && custom !== inspect && !isPrototype(value)) {
    const result = custom.call(
      original,
      context.depth === null ? null : context.limit - level,
      optionsOf(context),
      inspect,
    );
    if (typeof result === "string")
      return result.replaceAll("\n", `\n${" ".repeat(context.indentation)}`);
    if (result !== original) return show(context, result, level);
  }

  if (!context.path.includes(value)) return showObject(context, value, level);
  if (!context.cycles.includes(value)) context.cycles.push(value);
  return context.stylize(`[Circular *${context.cycles.indexOf(value) + 1}]`, "special");
}

/**
 * What `showHidden` adds: the data and accessors on up to three prototypes that the script made.
 * @param {Context} context @param {object} value @param {number} level
 */
function inheritedEntries(context, value, level) {
  const entries = [];
  const met = new Set(["constructor", ...Reflect.ownKeys(value)]);
  let prototype = Object.getPrototypeOf(value);
  for (
    let step = 0;
    step < 3 && prototype !== null;
    step++, prototype = Object.getPrototypeOf(prototype)
  ) {
    if (BUILT_IN.test(Object.getOwnPropertyDescriptor(prototype, "constructor")?.value?.name))
      break;
    for (const key of ownKeys(prototype, true)) {
      if (met.has(key)) continue;
      met.add(key);
      if (typeof Object.getOwnPropertyDescriptor(prototype, key)?.value === "function") continue;
      const entry = showProperty(context, prototype, key, level, false, value);
      entries.push(context.colors ? `\x1b[2m${entry}\x1b[22m` : entry);
    }
  }
  return entries;
}

/** @param {Context} context @param {object} value @param {number} level */
function showObject(context, value, level) {
  const naming = namingOf(context, value, level);
  const shape = shapeOf(context, value, naming);
  const { keys = [] } = shape;
  const { path } = context;

  path.push(value);
  const inherited =
    context.showHidden && level <= context.limit ? inheritedEntries(context, value, level) : [];
  path.pop();
  if (keys.length === 0 && !shape.entries && !shape.slots && inherited.length === 0)
    return shape.bare ?? shape.open + shape.close;

  if (level > context.limit) {
    const kind = native.classOf(value);
    if (kind === "RegExp" && shape.bare) return shape.bare;
    const label = labelOf(naming, kind);
    return context.stylize(naming.className === null ? label : `[${label}]`, "special");
  }

  path.push(value);
  context.lastLevel = level;
  const entries = shape.entries?.(context, value, level + 1) ?? [];
  for (const key of shape.slots ?? []) entries.push(showSlot(context, value, key, level + 1));
  const elements = shape.isList ? entries.length : 0;
  for (let i = 0; i < keys.length; i++)
    entries.push(showProperty(context, value, keys[i], level + 1, shape.isList));
  entries.push(...inherited);
  path.pop();

  if (context.sorted) {
    const sorted = entries
      .splice(elements)
      .sort(context.sorted === true ? undefined : context.sorted);
    for (const entry of sorted) entries.push(entry);
  }
  if (context.cycles.includes(value)) {
    const reference = context.stylize(`<ref *${context.cycles.indexOf(value) + 1}>`, "special");
    if (context.compact === true) shape.open = `${reference} ${shape.open}`;
    else shape.base = shape.base ? `${reference} ${shape.base}` : reference;
  }
  const text = layOut(context, entries, shape, level, value);
  context.spent[context.indentation] = (context.spent[context.indentation] ?? 0) + text.length;
  if (context.spent[context.indentation] > TEXT_BUDGET) context.limit = -1;
  return text;
}
