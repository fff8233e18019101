// Reads what a module imports, declares and exports. The interpreter reads its code, and says
// whether it is valid.

import { native } from "../core/native.js";
import { TYPES } from "./interpreter.js";

const KINDS = /** @type {const} */ (["function", "table", "memory", "global"]);
const SECTIONS = {
  custom: 0,
  types: 1,
  imports: 2,
  functions: 3,
  tables: 4,
  memories: 5,
  globals: 6,
  exports: 7,
  start: 8,
  tags: 13,
};
const HEADER_LENGTH = 8;
const END = 0x0b;

/** @type {Record<number, number>} */
const TYPES_BY_CODE = {
  127: TYPES.i32,
  126: TYPES.i64,
  125: TYPES.f32,
  124: TYPES.f64,
  123: TYPES.v128,
  112: TYPES.anyfunc,
  111: TYPES.externref,
};

/** @typedef {{ params: number[], results: number[] }} Signature */
/** @typedef {{ initial: number, maximum: number | undefined }} Limits */
/** @typedef {(typeof KINDS)[number]} Kind */

/**
 * Each list of a kind holds the imported ones first.
 * @typedef {object} Outline
 * @property {Signature[]} function
 * @property {(Limits & { type: number })[]} table
 * @property {Limits[]} memory
 * @property {{ type: number, isMutable: boolean }[]} global
 * @property {{ module: string, name: string, kind: Kind, index: number }[]} imports
 * @property {{ name: string, kind: Kind, index: number }[]} exports
 * @property {{ name: string, content: Uint8Array }[]} custom
 * @property {number | undefined} start
 */

/** A module uses a feature that Node has and the interpreter lacks. The message names it. */
export class MissingFeature extends Error {}

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  byte() {
    return this.take(1)[0];
  }

  /** @param {number} length */
  take(length) {
    if (this.at + length > this.bytes.length) throw new RangeError("the module ends too soon");
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) throw new RangeError("the module ends too soon");
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  name() {
    return native.decodeUtf8(this.take(this.number()));
  }

  /**
   * @template T
   * @param {() => T} read
   */
  list(read) {
    const items = [];
    for (let count = this.number(); count > 0; count--) items.push(read());
    return items;
  }

  type() {
    const type = TYPES_BY_CODE[this.byte()];
    if (!type) throw new MissingFeature("typed references");
    return type;
  }

  kind() {
    const kind = KINDS[this.byte()];
    if (!kind) throw new MissingFeature("exceptions");
    return kind;
  }

  /** @returns {Limits} */
  limits() {
    const flags = this.byte();
    if (flags > 1) throw new MissingFeature(flags & 2 ? "shared memory" : "64-bit addresses");
    return { initial: this.number(), maximum: flags ? this.number() : undefined };
  }

  /** @returns {Signature} */
  signature() {
    if (this.byte() !== 0x60) throw new MissingFeature("garbage collection");
    return { params: this.list(() => this.type()), results: this.list(() => this.type()) };
  }

  skipConstant() {
    for (let opcode = this.byte(); opcode !== END; opcode = this.byte()) {
      if (opcode === 0xfd) throw new MissingFeature("SIMD");
      const isArithmetic = opcode >= 0x6a && opcode <= 0x7e;
      // The two kinds of float have a fixed length; any other operand is one number.
      if (opcode === 0x43 || opcode === 0x44) this.take(opcode === 0x43 ? 4 : 8);
      else if (!isArithmetic) this.number();
    }
  }
}

/**
 * @param {Uint8Array} bytes
 * @returns {Outline}
 */
export function outlineOf(bytes) {
  /** @type {Outline} */
  const outline = {
    function: [],
    table: [],
    memory: [],
    global: [],
    imports: [],
    exports: [],
    custom: [],
    start: undefined,
  };
  /** @type {Signature[]} */
  let signatures = [];

  /** @type {Record<Kind, (reader: Reader) => number>} */
  const add = {
    function: (reader) => outline.function.push(signatures[reader.number()]),
    table: (reader) => outline.table.push({ type: reader.type(), ...reader.limits() }),
    memory: (reader) => outline.memory.push(reader.limits()),
    global: (reader) =>
      outline.global.push({ type: reader.type(), isMutable: reader.byte() === 1 }),
  };

  const file = new Reader(bytes);
  if (file.take(HEADER_LENGTH).join() !== "0,97,115,109,1,0,0,0")
    throw new RangeError("expected magic word 00 61 73 6d, and version 1");
  while (file.at < bytes.length) {
    const id = file.byte();
    const section = new Reader(file.take(file.number()));
    switch (id) {
      case SECTIONS.custom:
        outline.custom.push({ name: section.name(), content: section.bytes.subarray(section.at) });
        break;
      case SECTIONS.types:
        signatures = section.list(() => section.signature());
        break;
      case SECTIONS.imports:
        outline.imports = section.list(() => {
          const entry = { module: section.name(), name: section.name(), kind: section.kind() };
          return { ...entry, index: add[entry.kind](section) - 1 };
        });
        break;
      case SECTIONS.functions:
        section.list(() => add.function(section));
        break;
      case SECTIONS.tables:
        section.list(() => add.table(section));
        break;
      case SECTIONS.memories:
        section.list(() => add.memory(section));
        break;
      case SECTIONS.globals:
        section.list(() => {
          add.global(section);
          section.skipConstant();
        });
        break;
      case SECTIONS.exports:
        outline.exports = section.list(() => ({
          name: section.name(),
          kind: section.kind(),
          index: section.number(),
        }));
        break;
      case SECTIONS.start:
        outline.start = section.number();
        break;
      case SECTIONS.tags:
        throw new MissingFeature("exceptions");
    }
  }
  if (outline.memory.length > 1) throw new MissingFeature("several memories");
  return outline;
}
