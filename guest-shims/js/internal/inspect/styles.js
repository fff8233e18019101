// Terminal colours, and how wide text is on a terminal.

/** @type {Record<string, number[]>} */
export const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
});

const HUES = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];
for (const [i, hue] of HUES.entries()) colors[hue.toLowerCase()] = [30 + i, 39];
for (const [i, hue] of HUES.entries()) colors[`bg${hue}`] = [40 + i, 49];
Object.assign(colors, { framed: [51, 54], overlined: [53, 55] });
for (const [i, hue] of HUES.entries())
  colors[i ? `${hue.toLowerCase()}Bright` : "gray"] = [90 + i, 39];
for (const [i, hue] of HUES.entries()) colors[i ? `bg${hue}Bright` : "bgGray"] = [100 + i, 49];

for (const [alias, name] of Object.entries({
  grey: "gray",
  blackBright: "gray",
  bgGrey: "bgGray",
  bgBlackBright: "bgGray",
  faint: "dim",
  crossedout: "strikethrough",
  strikeThrough: "strikethrough",
  crossedOut: "strikethrough",
  conceal: "hidden",
  swapColors: "inverse",
  swapcolors: "inverse",
  doubleUnderline: "doubleunderline",
})) {
  Object.defineProperty(colors, alias, {
    get: () => colors[name],
    set: (codes) => Reflect.set(colors, name, codes),
    configurable: true,
  });
}

/** @type {Record<string, string>} */
export const styles = Object.assign(Object.create(null), {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
});

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: terminal escapes are what these match
const COLOR = /\x1b\[\d\d?m/g;
const OPERATING_SYSTEM_COMMAND =
  /(?:(?:;[-\w/#&.:=?%@~]+)*|[a-zA-Z\d]+(?:;[-\w/#&.:=?%@~]*)*)(?:\x07|\x1b\\|\x9c)/;
const CONTROL_SEQUENCE = /(?:\d{1,4}(?:;\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]/;
const ESCAPE = new RegExp(
  `[\x1b\x9b][[\\]()#;?]*(?:${OPERATING_SYSTEM_COMMAND.source}|${CONTROL_SEQUENCE.source})`,
  "g",
);
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above

const ZERO_WIDTH = /(?!\xad)[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\u3247\u3250-\u4dbf\u4e00-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{16fe0}-\u{1b2ff}\u{1f200}-\u{1f265}\u{20000}-\u{3fffd}]/u;

/** @param {string} text */
export const withoutColors = (text) => text.replace(COLOR, "");

/** @param {string} text */
export const withoutEscapes = (text) => text.replace(ESCAPE, "");

/**
 * How many terminal columns `text` takes.
 * @param {string} text
 */
export function widthOf(text) {
  if (!/[^ -~]/.test(text)) return text.length;
  let width = 0;
  for (const character of withoutEscapes(text).normalize()) {
    if (!ZERO_WIDTH.test(character)) width += DOUBLE_WIDTH.test(character) ? 2 : 1;
  }
  return width;
}
