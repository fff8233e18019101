// Formats a grid of locales, options and values on both backends, and lists the answers that
// differ.
// Usage: node locales/sweep.mjs PATH_TO_STEPWELL [LOCALE...]

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { LOCALES } from "./list.mjs";

const SHOWN_PER_LOCALE = 5;

const [binary, ...chosen] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "stepwell-sweep-"));
copyFileSync(new URL("grid.mjs", import.meta.url), join(scratch, "grid.mjs"));

/** @param {string} locale @param {string} backend @returns {Record<string, string | null>} null where it is unsupported */
function answers(locale, backend) {
  const args = [
    "exec",
    "grid.mjs",
    "--backend",
    backend,
    "--allow-write",
    ".",
    "--timeout",
    "600000",
  ];
  execFileSync(resolve(binary), [...args, "--input", JSON.stringify({ locale })], { cwd: scratch });
  return JSON.parse(readFileSync(join(scratch, "answers.json"), "utf8"));
}

const totals = { same: 0, unsupported: 0, different: 0 };
for (const locale of chosen.length > 0 ? chosen : LOCALES) {
  const [node, sandbox] = [answers(locale, "node"), answers(locale, "sandbox")];
  const keys = Object.keys(node);
  const different = keys.filter((key) => sandbox[key] !== null && sandbox[key] !== node[key]);
  const unsupported = keys.filter((key) => sandbox[key] === null).length;
  totals.same += keys.length - different.length - unsupported;
  totals.unsupported += unsupported;
  totals.different += different.length;
  console.log(
    `${locale}: ${different.length} differ and ${unsupported} are unsupported, of ${keys.length}`,
  );
  for (const key of different.filter(
    (_, index) => index % Math.ceil(different.length / SHOWN_PER_LOCALE) === 0,
  )) {
    const [theirs, ours] = [node, sandbox].map((all) => `${all[key]}`.split("\n"));
    const line = theirs.findIndex((text, index) => text !== ours[index]);
    console.log(`  ${key}\n    node     ${theirs[line]}\n    sandbox  ${ours[line]}`);
  }
}
rmSync(scratch, { recursive: true });
console.log(totals);
process.exitCode = totals.different > 0 ? 1 : 0;
