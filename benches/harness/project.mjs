// A scratch project, and the binary under test.

import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execute } from "./timing.mjs";

/** @param {string} path */
export const beside = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const ONLY_FOR_THE_HARNESS =
  /node_modules\/(?:\.bin|@esbuild|@jitl|esbuild|isolated-vm|quickjs-[a-z-]+)$/;

export class Project {
  #home = realpathSync(mkdtempSync(join(tmpdir(), "stepwell-bench-")));
  root = join(this.#home, "project");

  /** @param {string} binary */
  constructor(binary) {
    this.binary = binary;
    cpSync(beside("workloads"), this.root, { recursive: true });
    /** @param {string} path */
    const filter = (path) => !ONLY_FOR_THE_HARNESS.test(path);
    cpSync(beside("node_modules"), join(this.root, "node_modules"), {
      recursive: true,
      dereference: true,
      filter,
    });
  }

  /**
   * For every process that is timed. The environment is clean, since `NODE_EXTRA_CA_CERTS` alone
   * can triple Node's start-up, and the Node backend finds the same Node as the bare process.
   */
  options(env = {}) {
    const PATH = dirname(process.execPath) + delimiter + process.env.PATH;
    return {
      cwd: this.root,
      env: { PATH, HOME: this.#home, DENO_NO_UPDATE_CHECK: "1", ...env },
      maxBuffer: 1 << 29,
    };
  }

  /** @param {string} name @param {string} text */
  write(name, text) {
    mkdirSync(dirname(join(this.root, name)), { recursive: true });
    writeFileSync(join(this.root, name), text);
    return name;
  }

  /** @param {string} name @param {object[]} steps */
  writeFlow(name, steps) {
    return this.write(
      name,
      `steps:\n${steps.map((step) => `  - ${JSON.stringify(step)}\n`).join("")}`,
    );
  }

  /** The report of a command that must pass. @param {string[]} args @param {Variables} [env] */
  async report(args, env) {
    try {
      return JSON.parse(
        (await execute(this.binary, [...args, "--json"], this.options(env))).stdout,
      );
    } catch (error) {
      const said = `${error.stderr ?? ""}${error.stdout?.match(/"(?:reason|message)": ?".*?[^\\]"/)?.[0] ?? ""}`;
      throw new Error(`stepwell ${args.join(" ")} failed: ${said || error.message}`);
    }
  }

  /** @param {string} backend @param {object[]} steps @param {Variables} [env] */
  replay(backend, steps, env) {
    return this.report(["run", this.writeFlow("flow.yaml", steps), "--backend", backend], env);
  }

  remove() {
    rmSync(this.#home, { recursive: true, force: true });
  }
}

/** @param {number} count @param {object[]} steps */
export const repeated = (count, ...steps) => Array.from({ length: count }, () => steps).flat();
