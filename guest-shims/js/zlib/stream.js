// What the stream classes of node:zlib share.

import { unsupported } from "../core/unsupported.js";
import { coded } from "../internal/errors.js";
import { Buffer } from "../node/buffer.js";
import streamModule from "../node/stream.js";
import { Coder } from "./coder.js";
import { constants } from "./constants.js";
import { numberOption, settingsOf } from "./options.js";

const { Transform, finished } = /** @type {typeof import("node:stream")} */ (
  /** @type {unknown} */ (streamModule)
);
const { Z_NO_FLUSH, Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH } = constants;

const MAX_BUFFER_LENGTH = Number.MAX_SAFE_INTEGER;
/** From the mode that flushes least to the one that flushes most. */
const FLUSH_ORDER = [Z_NO_FLUSH, Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH];
/** @type {Record<string, { last: number, full: number } | undefined>} Of the formats that have their own. */
const FLUSH_MODES = {
  brotli: {
    last: constants.BROTLI_OPERATION_EMIT_METADATA,
    full: constants.BROTLI_OPERATION_FLUSH,
  },
  zstd: { last: constants.ZSTD_e_end, full: constants.ZSTD_e_flush },
};
/**
 * A flush waits its turn among the writes as an empty chunk, known by its identity. Indexed by
 * mode.
 */
const flushChunks = FLUSH_ORDER.map(() => Buffer.alloc(0));

/** @param {number} limit */
export const tooLarge = (limit) =>
  coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${limit} bytes`);

/**
 * Makes `new` give back an object that exists already, so that a subclass's private fields are
 * added to that one.
 */
const Adopter =
  /** @type {new (stream: object, options: object) => import("node:stream").Transform} */ (
    /** @type {unknown} */ (adopt)
  );

/** @param {object} stream @param {object} options */
function adopt(stream, options) {
  Reflect.apply(Transform, stream, [options]);
  return stream;
}
Object.setPrototypeOf(adopt, Transform);
adopt.prototype = Transform.prototype;

export class ZlibBase extends Adopter {
  /** @type {(() => void) | undefined} */
  #onDemand;
  #settings;
  /** @type {Buffer | undefined} */
  #outBuffer;

  /**
   * @param {object} stream What becomes the stream. An old-style subclass brings its own, by `zlib.Inflate.call(this)`.
   * @param {import("./coder.js").Settings["format"]} format
   * @param {boolean} compress
   * @param {any} given
   */
  constructor(stream, format, compress, given) {
    const options = given || {};
    const settings = settingsOf(format, compress, options);
    super(stream, {
      autoDestroy: true,
      ...options,
      flush: undefined,
      encoding: null,
      objectMode: false,
      writableObjectMode: false,
    });
    const coder = new Coder(settings);
    const { last: lastMode, full: fullMode } = FLUSH_MODES[format] ?? {
      last: Z_BLOCK,
      full: Z_FULL_FLUSH,
    };
    this.#settings = settings;
    // Packages such as tar and pngjs rely on Node's names for these fields.
    /** @type {Coder | null} */
    this._handle = coder;
    this._writeState = coder.left;
    this._outOffset = 0;
    this._chunkSize = numberOption(
      options.chunkSize,
      "options.chunkSize",
      64,
      Infinity,
      constants.Z_DEFAULT_CHUNK,
    );
    this._defaultFlushFlag = numberOption(options.flush, "options.flush", 0, lastMode, Z_NO_FLUSH);
    this._finishFlushFlag = numberOption(
      options.finishFlush,
      "options.finishFlush",
      0,
      lastMode,
      coder.finish,
    );
    this._defaultFullFlushFlag = fullMode;
    const limit = options.maxOutputLength;
    this._maxOutputLength = numberOption(
      limit,
      "options.maxOutputLength",
      1,
      MAX_BUFFER_LENGTH,
      MAX_BUFFER_LENGTH,
    );
    this._info = options.info;
    this._level = settings.level;
    this._strategy = settings.strategy;
    this.bytesWritten = 0;
  }

  get _outBuffer() {
    this.#outBuffer ??= Buffer.alloc(this._chunkSize);
    return this.#outBuffer;
  }

  get _closed() {
    return !this._handle;
  }

  #coder() {
    if (!this._handle) throw coded(Error, "ERR_INTERNAL_ASSERTION", "zlib binding closed");
    return this._handle;
  }

  #release() {
    this._handle?.close();
    this._handle = null;
  }

  reset() {
    this.#coder().close();
  }

  /** @param {any} [kind] @param {any} [callback] */
  flush(kind, callback) {
    if (typeof kind === "function" || (kind === undefined && !callback)) {
      [kind, callback] = [this._defaultFullFlushFlag, kind];
    }
    const mode = numberOption(kind, "kind", 0, Z_BLOCK, this._defaultFullFlushFlag);
    if (!this.writableEnded) this.write(flushChunks[mode], callback);
    else if (callback && this.writableFinished) process.nextTick(callback);
    else if (callback) this.once("end", callback);
  }

  /** @param {number} level @param {number} strategy @param {() => void} callback */
  params(level, strategy, callback) {
    const settings = this.#settings;
    const newLevel = numberOption(level, "level", -1, 9, -1);
    const newStrategy = numberOption(strategy, "strategy", 0, 4, 0);
    if (!settings.compress || (newLevel === settings.level && newStrategy === settings.strategy)) {
      process.nextTick(callback);
      return;
    }
    if (newStrategy !== constants.Z_DEFAULT_STRATEGY)
      throw unsupported("Changing to another zlib strategy");
    this.flush(Z_SYNC_FLUSH, () => {
      if (!this._handle) return;
      this._handle.setLevel(newLevel);
      this._level = settings.level = newLevel;
      this._strategy = settings.strategy = newStrategy;
      callback?.();
    });
  }

  /** @param {(error?: Error | null) => void} [callback] */
  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  }

  /** @param {Error | null} error @param {(error: Error | null) => void} callback */
  _destroy(error, callback) {
    this.#release();
    this.#onDemand?.();
    callback(error);
  }

  /** @param {number} size */
  _read(size) {
    const resume = this.#onDemand;
    this.#onDemand = undefined;
    if (resume) resume();
    else super._read(size);
  }

  /** @param {Buffer} chunk @param {string} _encoding @param {(error?: Error) => void} callback */
  _transform(chunk, _encoding, callback) {
    const asked = flushChunks.indexOf(/** @type {any} */ (chunk));
    let flush = asked < 0 ? this._defaultFlushFlag : asked;
    const last = this.writableEnded && this.writableLength === chunk.byteLength;
    if (last && FLUSH_ORDER.indexOf(this._finishFlushFlag) > FLUSH_ORDER.indexOf(flush))
      flush = this._finishFlushFlag;
    this._processChunk(chunk, flush, callback);
  }

  /** @param {(error?: Error) => void} callback */
  _flush(callback) {
    this._processChunk(Buffer.alloc(0), this._finishFlushFlag, callback);
  }

  /**
   * Without a callback, returns all the output and closes the stream.
   * @param {Uint8Array} chunk @param {number} flush @param {(error?: Error) => void} [callback]
   */
  _processChunk(chunk, flush, callback) {
    if (!callback) return this.#processSync(chunk, flush);
    // A listener's exception must not be taken for a fault in the data, or become a rejection.
    this.#process(chunk, flush).then(
      () => process.nextTick(callback),
      (error) => process.nextTick(callback, error),
    );
    return undefined;
  }

  /** @param {Uint8Array} chunk @param {number} flush */
  #processSync(chunk, flush) {
    const coder = this.#coder();
    try {
      const pieces = [];
      let length = 0;
      for (const piece of coder.runSync(chunk, flush)) {
        length += piece.length;
        if (length > this._maxOutputLength) throw tooLarge(this._maxOutputLength);
        pieces.push(Buffer.from(piece.buffer, piece.byteOffset, piece.length));
      }
      this.bytesWritten = coder.read;
      return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces, length);
    } finally {
      this.#release();
    }
  }

  /** @param {Uint8Array} chunk @param {number} flush */
  async #process(chunk, flush) {
    const coder = this._handle;
    if (!coder || coder.hasExcess) return;
    for await (const piece of coder.run(chunk, flush)) {
      this.bytesWritten = coder.read;
      await new Promise((resume) => process.nextTick(() => this.#deliver(piece, resume)));
    }
    this.bytesWritten = coder.read;
    if (coder.hasExcess) this.push(null);
  }

  /**
   * A full piece may have much more behind it, so only then does the stream wait for its reader.
   * @param {Uint8Array<ArrayBuffer>} piece @param {(value?: unknown) => void} resume
   */
  #deliver(piece, resume) {
    let wanted = true;
    for (let at = 0; at < piece.length && !this.destroyed; at += this._chunkSize) {
      const length = Math.min(this._chunkSize, piece.length - at);
      wanted = this.push(Buffer.from(piece.buffer, piece.byteOffset + at, length));
    }
    if (wanted || this.destroyed || piece.length < constants.Z_DEFAULT_CHUNK) resume();
    else this.#onDemand = resume;
  }
}
