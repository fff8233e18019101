// The escape sequences that move a terminal's cursor and clear its screen.

/** @param {number} x @param {number} [y] */
export const to = (x, y) => (typeof y === "number" ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`);

/** @param {number} distance @param {string} back @param {string} forth */
const along = (distance, back, forth) =>
  distance ? `\x1b[${Math.abs(distance)}${distance < 0 ? back : forth}` : "";

/** @param {number} dx @param {number} dy */
export const by = (dx, dy) => along(dx, "D", "C") + along(dy, "A", "B");

/** @param {number} direction to the left, to the right, or 0 for the whole line */
export const eraseLine = (direction) => `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`;

export const ERASE_DOWN = "\x1b[0J";
