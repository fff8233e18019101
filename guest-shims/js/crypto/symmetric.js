// One encryption or decryption in progress on the host, with the padding that block modes need.

import { call } from "../core/host.js";
import { joinBytes } from "../web/idl.js";
import { EMPTY, PIECE, copyOf, piecesOf } from "./bytes.js";
import { providerError } from "./errors.js";

/** @typedef {"ecb" | "cbc" | "ctr" | "gcm" | "chacha"} Mode */

const BLOCK = 16;

/** @type {FinalizationRegistry<number>} */
const abandoned = new FinalizationRegistry((id) => call("crypto.cipherClose", id));

const wrongLength = () =>
  providerError("ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", "1C80006B", "wrong final block length");

export class Symmetric {
  #id;
  /** The engine holds this strongly, so it must not be the object itself. */
  #registration = {};
  #inBlocks;
  #encrypt;
  /**
   * Less than a block; or, when decrypting, up to a block, since the last one holds the padding.
   */
  #waiting = EMPTY;
  padded = true;
  /** Set by `finish`, in an authenticated mode. @type {Uint8Array | undefined} */
  tag;

  /** @param {Mode} mode @param {Uint8Array} key @param {Uint8Array} iv @param {boolean} encrypt */
  constructor(mode, key, iv, encrypt) {
    this.#id = call("crypto.cipherOpen", mode, key, iv, encrypt);
    abandoned.register(this, this.#id, this.#registration);
    this.#inBlocks = mode === "ecb" || mode === "cbc";
    this.#encrypt = encrypt;
  }

  /** @param {Uint8Array} bytes @returns {Uint8Array} */
  #apply(bytes) {
    if (bytes.length <= PIECE) return call("crypto.cipherUpdate", this.#id, bytes);
    const result = new Uint8Array(bytes.length);
    for (const piece of piecesOf(bytes))
      result.set(this.#apply(piece), piece.byteOffset - bytes.byteOffset);
    return result;
  }

  /** @param {Uint8Array} bytes */
  associate(bytes) {
    for (const piece of piecesOf(bytes)) call("crypto.cipherAssociate", this.#id, piece);
  }

  /** @param {Uint8Array} bytes */
  update(bytes) {
    if (!this.#inBlocks) return this.#apply(bytes);
    const all = this.#waiting.length > 0 ? joinBytes([this.#waiting, bytes]) : bytes;
    const kept =
      all.length % BLOCK || (this.padded && !this.#encrypt ? Math.min(BLOCK, all.length) : 0);
    this.#waiting = copyOf(all.subarray(all.length - kept));
    return this.#apply(all.subarray(0, all.length - kept));
  }

  #lastBlock() {
    const waiting = this.#waiting;
    if (!this.padded) {
      if (waiting.length % BLOCK !== 0) throw wrongLength();
      return this.#apply(waiting);
    }
    if (this.#encrypt) {
      const block = new Uint8Array(BLOCK).fill(BLOCK - waiting.length);
      block.set(waiting);
      return this.#apply(block);
    }
    if (waiting.length !== BLOCK) throw wrongLength();
    const block = this.#apply(waiting);
    const count = block[BLOCK - 1];
    if (count < 1 || count > BLOCK || block.subarray(-count).some((byte) => byte !== count)) {
      throw providerError("ERR_OSSL_BAD_DECRYPT", "1C800064", "bad decrypt");
    }
    return block.slice(0, -count);
  }

  /** @returns {Uint8Array} */
  finish() {
    try {
      return this.#inBlocks ? this.#lastBlock() : copyOf(EMPTY);
    } finally {
      abandoned.unregister(this.#registration);
      this.tag = call("crypto.cipherClose", this.#id) ?? undefined;
    }
  }
}
