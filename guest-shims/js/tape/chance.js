// Puts a script's clock and randomness on a tape, and takes them from one. Both backends load this,
// so that a tape from either means the same to the other.

/**
 * @typedef {object} Chance `Chance` in runner/src/tape/model.rs.
 * @property {[time: number, reads: number][]} clock
 * @property {Record<string, (string | null)[]>} draws
 */

/**
 * @typedef {object} Line
 * @property {() => Chance | null} load What is to be replayed, or null while recording.
 * @property {(time: number, reads: number) => void} noteClock
 * @property {(kind: string, value: string) => void} noteDraw
 * @property {(callee: Function) => boolean} isRuntime Whether it was the runtime that called, and not the script.
 */

/**
 * How many readings of one time are noted one by one. Those of a busy loop are noted when the time
 * changes.
 */
const PROMPT_READS = 64;
const PIECE = 64 << 10;

const { apply, construct } = Reflect;
const RealDate = Date;
const { now: realNow } = Date;

/** @type {Line} */
let line;
/** @type {Chance | null | undefined} */
let loaded;
/** It is asked for on first use, so that a step which uses neither can still start warm. */
function taped() {
  if (loaded === undefined) loaded = line.load();
  return loaded;
}

const clock = { time: Number.NaN, reads: 0, place: 0, offset: Number.NaN };

function recordTime() {
  const time = realNow();
  if (time !== clock.time) {
    if (clock.reads > PROMPT_READS) line.noteClock(clock.time, clock.reads - PROMPT_READS);
    clock.time = time;
    clock.reads = 0;
  }
  if (++clock.reads <= PROMPT_READS) line.noteClock(time, 1);
  return time;
}

/**
 * Past the last reading, the clock runs on from it.
 * @param {Chance["clock"]} readings
 */
function replayTime(readings) {
  if (clock.place < readings.length) {
    const [time, reads] = readings[clock.place];
    if (++clock.reads >= reads) {
      clock.place++;
      clock.reads = 0;
    }
    return time;
  }
  if (Number.isNaN(clock.offset))
    clock.offset = readings.length > 0 ? readings[readings.length - 1][0] - realNow() : 0;
  return realNow() + clock.offset;
}

/** @param {Function} callee */
function readClock(callee) {
  if (line.isRuntime(callee)) return realNow();
  const chance = taped();
  return chance ? replayTime(chance.clock) : recordTime();
}

/** @type {Map<string, number>} */
const places = new Map();

/**
 * A live run keeps the value that it drew. So does a replay that has run out of this kind.
 * @param {string} kind
 * @param {string} drawn
 */
function draw(kind, drawn) {
  const chance = taped();
  if (!chance) line.noteDraw(kind, drawn);
  const place = places.get(kind) ?? 0;
  places.set(kind, place + 1);
  return chance?.draws[kind]?.[place] ?? drawn;
}

/**
 * @param {ArrayBufferView | ArrayBuffer} filled
 * @param {number} [offset]
 * @param {number} [length]
 */
function drawBytes(filled, offset = 0, length = filled.byteLength - offset) {
  const [buffer, start] = ArrayBuffer.isView(filled)
    ? [filled.buffer, filled.byteOffset]
    : [filled, 0];
  for (let at = 0; at < length; at += PIECE) {
    const piece = Buffer.from(buffer, start + offset + at, Math.min(PIECE, length - at));
    piece.write(draw(`bytes:${piece.length}`, piece.toString("hex")), "hex");
  }
}

/**
 * xoshiro128**. An engine's own `Math.random` is such a generator too, and each engine has a
 * different one.
 * @param {string} seed 32 hexadecimal digits
 */
function generator(seed) {
  let [a, b, c, d] = [0, 8, 16, 24].map((at) => Number.parseInt(seed.slice(at, at + 8), 16) | 0);
  const next = () => {
    const scaled = Math.imul(b, 5);
    const shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = (d << 11) | (d >>> 21);
    return Math.imul((scaled << 7) | (scaled >>> 25), 9);
  };
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/**
 * @param {any} holder
 * @param {string} name
 * @param {Function} replacement
 */
function replace(holder, name, replacement) {
  const { length } = holder[name];
  Object.defineProperties(replacement, { name: { value: name }, length: { value: length } });
  Object.defineProperty(holder, name, { value: replacement });
}

/**
 * Has a function's result pass through `tape`. The real function still checks the arguments and
 * draws the value.
 * @param {any} holder
 * @param {string} name
 * @param {(result: any, args: any[]) => unknown} tape
 * @param {Function} [real] what gives the result at once, for a function that may be given a callback
 */
function wrap(holder, name, tape, real = undefined) {
  const original = holder[name];
  /** @type {(this: unknown, ...args: any[]) => unknown} */
  function wrapped(...args) {
    if (line.isRuntime(wrapped)) return apply(original, this, args);
    if (!real || typeof args.at(-1) !== "function") return tape(apply(original, this, args), args);
    const callback = args.pop();
    return void setImmediate(callback, null, tape(apply(real, this, args), args));
  }
  replace(holder, name, wrapped);
}

function tapeClock() {
  const now = () => readClock(now);
  replace(RealDate, "now", now);
  /** @type {ProxyHandler<DateConstructor>} */
  const traps = {
    apply: () => `${new RealDate(readClock(/** @type {Function} */ (traps.apply)))}`,
    construct: (_, args, target) =>
      construct(
        RealDate,
        args.length > 0 ? args : [readClock(/** @type {Function} */ (traps.construct))],
        target,
      ),
  };
  const TapedDate = new Proxy(RealDate, traps);
  Object.defineProperty(RealDate.prototype, "constructor", { value: TapedDate });
  Object.defineProperty(globalThis, "Date", { value: TapedDate });
}

/** @param {any} crypto */
function tapeRandomness(crypto) {
  const { randomBytes, randomFillSync, randomInt } = crypto;
  /** @type {(() => number) | undefined} */
  let random;
  replace(Math, "random", () => {
    random ??= generator(draw("seed", randomBytes(16).toString("hex")));
    return random();
  });

  /** @param {any} filled */
  const whole = (filled) => {
    drawBytes(filled);
    return filled;
  };
  /** @param {any} filled @param {any[]} args */
  const part = (filled, [, offset = 0, size]) => {
    const scale = filled.BYTES_PER_ELEMENT ?? 1;
    drawBytes(
      filled,
      Math.floor(offset * scale),
      size === undefined ? undefined : Math.floor(size * scale),
    );
    return filled;
  };
  const web = Object.getPrototypeOf(crypto.webcrypto);
  for (const holder of [web, crypto]) {
    wrap(holder, "randomUUID", (uuid) => draw("uuid", uuid));
    // Node's `crypto.getRandomValues` is fixed, and calls the other.
    if (Object.getOwnPropertyDescriptor(holder, "getRandomValues")?.writable)
      wrap(holder, "getRandomValues", whole);
  }
  wrap(crypto, "randomBytes", whole, randomBytes);
  wrap(crypto, "randomFillSync", part);
  wrap(crypto, "randomFill", part, randomFillSync);
  wrap(
    crypto,
    "randomInt",
    (value, bounds) => Number(draw(`int:${bounds.join(":")}`, `${value}`)),
    randomInt,
  );
}

/**
 * @param {Line} own
 * @param {unknown} crypto `node:crypto`
 */
export function tapeChance(own, crypto) {
  line = own;
  tapeClock();
  tapeRandomness(crypto);
}
