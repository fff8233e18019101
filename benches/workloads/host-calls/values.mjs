// Awkward values of about `n` characters or bytes.

export const { call } = globalThis.native;

export const ascii = (n) => "a".repeat(n);
export const marks = (n) => "\u0f71".repeat(n);
/** As many marks on each letter as playful text has. */
export const zalgo = (n) => `α${"\u0301".repeat(19)}`.repeat(n / 20);
/** One character that stands for eighteen. */
export const expanding = (n) => "\ufdfa".repeat(n);
export const distinct = (n) =>
  Array.from({ length: n }, (_, at) => String.fromCharCode(0x4e00 + (at % 20000))).join("");
export const dots = (n) => `${ascii(n / 2)}${"/b/..".repeat(n / 10)}`;
export const bytes = (n) => new Uint8Array(n).fill(0xff);

/** Two letters in no order, which gives a compressor the most matches to try. */
export function twoLetters(n) {
  let seed = 1;
  return new Uint8Array(n).map(() => {
    seed = (seed * 16807) % 2147483647;
    return 97 + ((seed >> 8) & 1);
  });
}

export function nested(n) {
  let value = [];
  for (let depth = 0; depth < n; depth++) value = [value];
  return value;
}

let last = 0;
/** A path that no earlier round or step has used. */
export const newPath = () => `scratch/${Date.now()}-${last++}`;
