// One compressor or decompressor on the host, fed a bounded piece at a time.

import { call, start } from "../core/host.js";

/** The host's bound on one call's input. */
const INPUT_PIECE = 48 << 10;
/** Room for output starts small, since most data is, and grows to the host's bound. */
const FIRST_ROOM = 16 << 10;
const MAX_ROOM = 256 << 10;
const ZLIB_DEFAULTS = { level: -1, windowBits: 15, memLevel: 8, strategy: 0 };

/**
 * @typedef {object} Settings
 * @property {"raw" | "zlib" | "gzip" | "either" | "brotli" | "zstd"} format "either" reads zlib and gzip.
 * @property {boolean} compress
 * @property {number} [level]
 * @property {number} [windowBits]
 * @property {number} [memLevel]
 * @property {number} [strategy]
 * @property {Uint8Array} [dictionary]
 * @property {[number, number][]} [parameters] Brotli's or zstd's.
 * @property {number} [pledgedSize] How much input zstd is to expect.
 */

/** @typedef {{ output: Uint8Array<ArrayBuffer>, read: number, ended: boolean }} Piece */
/** @typedef {{ input: Uint8Array, flush: number, done: boolean }} Job */

/** @type {FinalizationRegistry<number>} */
const abandoned = new FinalizationRegistry((id) => call("zlib.close", id));

export class Coder {
  /** @type {number | undefined} */
  #id;
  /** The engine holds this strongly, so it must not be the object itself. */
  #registration = {};
  #settings;
  /** @type {"zlib.advance" | "zlib.advanceSlow"} */
  #operation;
  #room = FIRST_ROOM;
  /** The flush mode that ends the data. */
  finish;
  /** How many bytes of input have been used. */
  read = 0;
  /** Whether input was left over after the end of the compressed data. */
  hasExcess = false;

  /** @param {Settings} settings */
  constructor(settings) {
    const isDeflate = settings.format !== "brotli" && settings.format !== "zstd";
    this.#settings = settings;
    this.#operation = isDeflate ? "zlib.advance" : "zlib.advanceSlow";
    this.finish = isDeflate ? 4 : 2;
    // As in Node, a parameter that the library refuses fails at once.
    if (settings.parameters?.length) {
      this.#open();
      this.close();
    }
  }

  /**
   * Happens on first use, so that a stream that is never written to holds nothing on the host.
   * @param {Job} [job]
   */
  #open(job) {
    if (this.#id === undefined) {
      const { format, compress, parameters = [], dictionary } = this.#settings;
      let id;
      if (format === "zstd") {
        // The host sees the input in pieces, and a frame that is made in one go states its size.
        const pledgedSize =
          job?.flush === this.finish ? job.input.length : this.#settings.pledgedSize;
        id = call("zlib.openZstd", { compress, parameters, dictionary, pledgedSize });
      } else if (format === "brotli") id = call("zlib.openBrotli", compress, parameters);
      else id = call("zlib.open", { ...ZLIB_DEFAULTS, ...this.#settings });
      abandoned.register(this, id, this.#registration);
      this.#id = id;
    }
    return this.#id;
  }

  /** @param {Job} job @returns {import("../core/host.js").Args<"zlib.advance">} */
  #nextCall(job) {
    const { input, flush } = job;
    const last = input.length <= INPUT_PIECE;
    return [
      this.#open(job),
      last ? input : input.subarray(0, INPUT_PIECE),
      last ? flush : 0,
      this.#room,
    ];
  }

  /** @param {Job} job @param {Piece} piece */
  #accept(job, { output, read, ended }) {
    this.read += read;
    job.input = job.input.subarray(read);
    if (output.length === this.#room) {
      this.#room = Math.min(this.#room * 4, MAX_ROOM);
    } else if (job.input.length > 0) {
      job.done = this.hasExcess = read === 0 && output.length === 0;
    } else {
      job.done = true;
      const isEmptyZstd = this.#settings.format === "zstd" && this.read === 0;
      if (job.flush === this.finish && !ended && !isEmptyZstd) {
        throw Object.assign(new Error("unexpected end of file"), {
          errno: -5,
          code: "Z_BUF_ERROR",
        });
      }
    }
    return output;
  }

  /**
   * @param {Uint8Array} input
   * @param {number} flush 0, a flush mode of the format, or `finish`
   * @returns {Generator<Uint8Array<ArrayBuffer>>}
   */
  *runSync(input, flush) {
    for (const job = { input, flush, done: false }; !job.done; ) {
      const output = this.#accept(job, call(this.#operation, ...this.#nextCall(job)));
      if (output.length > 0) yield output;
    }
  }

  /**
   * @param {Uint8Array} input
   * @param {number} flush
   * @returns {AsyncGenerator<Uint8Array<ArrayBuffer>>}
   */
  async *run(input, flush) {
    for (const job = { input, flush, done: false }; !job.done; ) {
      const id = this.#open(job);
      const piece = await start(this.#operation, ...this.#nextCall(job));
      if (id !== this.#id) return;
      const output = this.#accept(job, piece);
      if (output.length > 0) yield output;
      if (id !== this.#id) return;
    }
  }

  /** The room and the input that `writeSync` left, which Node's streams hold as `_writeState`. */
  left = new Uint32Array(2);

  /**
   * The call of Node's own binding, which packages such as pngjs make. It stops when either side
   * runs out.
   * @param {number} flush
   * @param {Uint8Array} input @param {number} inputAt @param {number} inputLength
   * @param {Uint8Array} into @param {number} at @param {number} room
   */
  writeSync(flush, input, inputAt, inputLength, into, at, room) {
    const job = { input: input.subarray(inputAt, inputAt + inputLength), flush, done: false };
    let filled = 0;
    while (!job.done && filled < room) {
      this.#room = Math.min(room - filled, MAX_ROOM);
      const output = this.#accept(job, call(this.#operation, ...this.#nextCall(job)));
      into.set(output, at + filled);
      filled += output.length;
    }
    this.left.set([room - filled, job.input.length]);
  }

  /** @param {number} level */
  setLevel(level) {
    call("zlib.setLevel", this.#open(), level);
  }

  /** Frees the host's state. Any further input starts afresh. */
  close() {
    if (this.#id === undefined) return;
    abandoned.unregister(this.#registration);
    call("zlib.close", this.#id);
    this.#id = undefined;
  }
}
