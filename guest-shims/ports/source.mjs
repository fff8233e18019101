// Finds the crate `deno_node`, which carries maintained ports of Node's own JavaScript.
//
// It is not in Cargo.lock, where it would bring 600 crates that are never built. `cargo info`
// fetches it alone.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

/** The last release that follows Node 24 and is written as ES modules. */
const VERSION = "0.185.0";
const SHA256 = "7d308f097e48d98ecbcd8cb1c4645c8a8d3947bbc0e030d9728f802501c245d2";

const CRATE = `deno_node-${VERSION}`;
const registry = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry");

/** @returns {string | undefined} the crate's folder, if cargo has unpacked the very archive that is pinned */
function findUnpacked() {
  if (!existsSync(join(registry, "cache"))) return undefined;
  for (const index of readdirSync(join(registry, "cache"))) {
    const [archive, folder] = [
      join(registry, "cache", index, `${CRATE}.crate`),
      join(registry, "src", index, CRATE),
    ];
    if (!existsSync(archive) || !existsSync(join(folder, ".cargo-ok"))) continue;
    if (createHash("sha256").update(readFileSync(archive)).digest("hex") === SHA256) return folder;
  }
  return undefined;
}

/** @returns {string} the crate's folder */
export function locatePorts() {
  if (!findUnpacked()) {
    // Outside the workspace, so that cargo leaves its lock file alone.
    execFileSync(process.env.CARGO ?? "cargo", ["info", "--quiet", `deno_node@${VERSION}`], {
      cwd: tmpdir(),
    });
  }
  const folder = findUnpacked();
  if (!folder) throw new Error(`cargo left no ${CRATE} with the SHA-256 ${SHA256} in ${registry}`);
  return folder;
}
