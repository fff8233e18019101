// Ties a sandbox step's clock and randomness to its tape. The host tapes its requests and calls by
// itself.

import { call } from "../core/host.js";
import crypto from "../node/crypto.js";
import { tapeChance } from "./chance.js";

const { parse } = JSON;

export function useTape() {
  /** @type {import("./chance.js").Line} */
  const line = {
    load: () => parse(call("tape.chance") ?? "null"),
    noteClock: (time, reads) => void call("tape.clock", time, reads),
    noteDraw: (kind, value) => void call("tape.drew", kind, value),
    // The shims do not use what is replaced: bundle.mjs gives them a clock of their own.
    isRuntime: () => false,
  };
  tapeChance(line, crypto);
}
