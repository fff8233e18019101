// What the harness and the suites hand one another.

type Project = import("./project.mjs").Project;
type Variables = Record<string, string>;

interface Workload {
  file: string;
  input?: object;
  allow?: object;
}

interface Contender {
  name: string;
  ours?: boolean;
  output(workload: Workload): Promise<unknown>;
  time(workload: Workload, runs: number): Promise<number>;
}

/** What each benchmark is given. */
interface Bench {
  project: Project;
  contenders: Record<"sandbox" | "child" | "node", Contender> &
    Partial<Record<"deno" | "isolate" | "quickjs" | "restored", Contender>>;
  quick: boolean;
  rounds: number;
}

interface Figure {
  measure: string;
  value: number;
  basis: string;
  atMost?: number;
  atLeast?: number;
  met?: boolean;
}

interface Timings {
  workload: string;
  times: { name: string; ours?: boolean; ms: number }[];
}

interface Service {
  pid: number;
  connect(): ServiceClient;
}

/** The parts of a step's report that the benchmarks read. */
interface Step {
  kind: string;
  status: string;
  durationMs: number;
  scriptLog?: string;
  output?: Record<string, number>;
  failure?: { kind?: string };
}

interface ServiceClient {
  execute(request: object): Promise<{ status: number; step: Step }>;
  close(): void;
}

/** What a peer's script can call in Node. */
interface Bridge {
  log(line: string): void;
  fetch(url: string): Promise<string>;
}
