// Everything that can run a workload. `time` gives the mean milliseconds of `runs` fresh runs;
// `output` gives one's.

import { readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { build } from "esbuild";
import { beside, repeated } from "./project.mjs";
import { execute, timeProcess } from "./timing.mjs";

/** @param {Project} project @param {string} backend @returns {Contender} */
function stepwell(project, backend) {
  /** @param {Workload} workload @param {number} runs */
  const replay = ({ file, input, allow }, runs) => {
    const script = { path: file, allow };
    if (!input) return project.replay(backend, repeated(runs, { script }));
    // A large input comes from an earlier step, as it would in a real flow.
    const giver = {
      script: { path: project.write("give.mjs", `output.given = ${parsed(input)};`) },
    };
    return project.replay(backend, [
      giver,
      ...repeated(runs, { script: { ...script, input: "{{output:given}}" } }),
    ]);
  };
  return {
    name: `Stepwell, ${backend === "node" ? "Node" : backend}`,
    ours: true,
    output: async (workload) => (await replay(workload, 1)).steps.at(-1).output,
    async time(workload, runs) {
      const report = await replay(workload, runs);
      return (report.durationMs - (workload.input ? report.steps[0].durationMs : 0)) / runs;
    },
  };
}

/** @param {unknown} value */
const parsed = (value) => `JSON.parse(${JSON.stringify(JSON.stringify(value ?? {}))})`;

/** @param {Project} project @param {string} name @param {string[]} command @returns {Contender} */
function processPerRun(project, name, command) {
  /** @param {Workload} workload @param {string} ending */
  const script = ({ file, input }, ending) => {
    const source = readFileSync(join(project.root, file), "utf8");
    return project.write(
      `alone${extname(file)}`,
      `globalThis.input = ${parsed(input)}; globalThis.output = {};\n${source}${ending}`,
    );
  };
  return {
    name,
    async output(workload) {
      const file = script(workload, "console.log(JSON.stringify(output));");
      const { stdout } = await execute(command[0], [...command.slice(1), file], project.options());
      return JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
    },
    time: (workload, runs) =>
      timeProcess(project, [...command, script(workload, "JSON.stringify(output);")], runs),
  };
}

/** @param {Project} project @param {string} name @returns {Contender} */
function embedded(project, name) {
  /** @param {Workload} workload @param {number} runs */
  const run = async ({ file, input }, runs) => {
    // No library resolves packages, so each is handed a bundle. Bundling is not timed.
    const bundle = await build({
      entryPoints: [join(project.root, file)],
      bundle: true,
      format: "esm",
      write: false,
    });
    const task = project.write(
      "task.json",
      JSON.stringify({ code: bundle.outputFiles[0].text, input, runs }),
    );
    const args = ["--no-node-snapshot", beside("peers/main.mjs"), name, task];
    return JSON.parse((await execute(process.execPath, args, project.options())).stdout);
  };
  return {
    name,
    output: async (workload) => (await run(workload, 1)).output,
    time: async (workload, runs) => (await run(workload, runs)).ms,
  };
}

/** A peer that is not installed is `undefined`. @param {Project} project @returns {Promise<Bench["contenders"]>} */
export async function findContenders(project) {
  /** @param {Contender} contender */
  const ifItRuns = (contender) =>
    contender.output({ file: "trivial.mjs" }).then(
      () => contender,
      () =>
        void console.error(
          `${contender.name} is left out, since it is not installed or does not run here`,
        ),
    );
  project.write(
    "package.json",
    JSON.stringify({ type: "module", dependencies: { acorn: "*", "js-yaml": "*", zod: "*" } }),
  );
  return {
    sandbox: stepwell(project, "sandbox"),
    child: stepwell(project, "node"),
    node: processPerRun(project, "Node process", [process.execPath]),
    deno: await ifItRuns(
      processPerRun(project, "Deno process", ["deno", "run", "--allow-net=127.0.0.1"]),
    ),
    isolate: await ifItRuns(embedded(project, "isolated-vm")),
    quickjs: await ifItRuns(embedded(project, "quickjs-emscripten")),
    restored: await ifItRuns(embedded(project, "quickjs-wasi")),
  };
}
