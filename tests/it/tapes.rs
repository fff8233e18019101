//! `--tape` and `--replay`. The server and the longer scripts are in `tests/tapes/`.

mod file;
mod mismatches;

use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::support::{Finished, Project, Running, repository};

const BACKENDS: [&str; 2] = ["sandbox", "node"];
const KEY: &str = "sk-live/7f3a+91c2e8";

/// A project whose flow has one script step, with a server that can be stopped.
struct Taped {
    project: Project,
    host: String,
    server: Option<Running>,
    /// Nothing listens at the near end of a connection.
    _refusing: (TcpListener, TcpStream),
}

impl Taped {
    fn new(script: &str) -> Self {
        let project = Project::copy_of("tests/tapes");
        let server = Running::start(project.program("node").arg("services.mjs"));
        let host = server.wait_for("\n").trim().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let env = json!({ "BASE": format!("http://{host}"), "REFUSING": format!("http://{}", near.local_addr().unwrap()), "KEY": "{{secret:KEY}}" });
        let allow = json!({ "net": ["127.0.0.1"], "connect": ["127.0.0.1"] });
        let flow = json!({ "defaults": { "env": env, "allow": allow, "timeout": 120_000 }, "steps": [{ "script": { "path": "s.mjs" } }] });
        project.write("flow.yaml", flow.to_string());
        let taped = Self { project, host, server: Some(server), _refusing: (listener, near) };
        taped.edit(script);
        taped
    }

    fn edit(&self, script: &str) {
        let lead = "const { BASE, KEY } = process.env;
            const post = async (path, body) => (await fetch(BASE + path, { method: 'POST', body })).text();\n";
        self.project.write("s.mjs", format!("{lead}{script}"));
    }

    fn set_steps(&self, steps: Value) {
        let mut flow: Value = serde_json::from_str(&self.project.read("flow.yaml")).unwrap();
        flow["steps"] = steps;
        self.project.write("flow.yaml", flow.to_string());
    }

    /// Records `BACKEND.har`.
    fn record(&self, backend: &str) -> Finished {
        let tape = format!("{backend}.har");
        let mut command = self.project.command(&[
            "run",
            "flow.yaml",
            "--json",
            "--backend",
            backend,
            "--tape",
            &tape,
        ]);
        Finished::from_command(command.env("STEPWELL_SECRET_KEY", KEY))
    }

    /// No secret is set for it.
    fn replay(&self, made_on: &str, backend: &str) -> Finished {
        self.project.stepwell(&[
            "run",
            "flow.yaml",
            "--json",
            "--backend",
            backend,
            "--replay",
            &format!("{made_on}.har"),
        ])
    }

    /// Records on each backend, stops the server, and checks each tape's replay on both. Gives the
    /// live reports.
    #[track_caller]
    fn replays_alike(&mut self, exit: i32) -> [Value; 2] {
        let live = BACKENDS.map(|backend| self.record(backend).exits(exit).json());
        self.server = None;
        for (made_on, live) in BACKENDS.iter().zip(&live) {
            for backend in BACKENDS {
                let replayed = self.replay(made_on, backend).json();
                assert_eq!(
                    essence(&replayed),
                    essence(live),
                    "made on {made_on}, replayed on {backend}: {replayed}"
                );
            }
        }
        live
    }

    #[track_caller]
    fn validate(&self, tape: &str) {
        Finished::from_command(self.project.program("node").args(["validate.mjs", tape])).exits(0);
    }
}

/// A report's verdicts and documents, and what it left unused on its tape.
fn essence(report: &Value) -> Value {
    let steps = report["steps"].as_array().unwrap_or_else(|| panic!("{report}")).iter();
    let steps: Vec<_> = steps
        .map(|step| {
            json!([step["id"], step["status"], step["failure"]["error_code"], step["output"]])
        })
        .collect();
    let warnings = report["warnings"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|warning| warning["message"].to_string());
    let unused: Vec<_> = warnings.filter(|message| message.contains("tape")).collect();
    json!({ "steps": steps, "output": report["output"], "unused": unused })
}

#[test]
fn requests_failures_the_clock_and_randomness_replay_on_either_backend() {
    let mut taped = Taped::new("await import('./world.mjs');");
    let [sandbox, node] = taped.replays_alike(0).map(|mut report| report["output"].take());
    assert_ne!(sandbox["before"][2], node["before"][2], "a live run's randomness is its own");
    assert_eq!(sandbox["failures"], node["failures"]);
    assert_eq!([&node["order"][0], &node["order"][2], &node["order"][4]], ["0", "300", "600"]);
    taped.project.add_packages();
    BACKENDS.iter().for_each(|backend| taped.validate(&format!("{backend}.har")));
}

#[test]
fn real_sdks_replay_on_either_backend() {
    let mut taped = Taped::new("await import('./sdks.mjs');");
    taped.project.add_packages();
    for report in taped.replays_alike(0) {
        let axios = json!({ "body": r#"{"key":"{{secret:KEY}}"}"#, "key": "{{secret:KEY}}" });
        assert_eq!(
            report["output"],
            json!({ "said": "Hello, żółw", "axios": axios, "object": "żółw", "missing": "NoSuchKey" })
        );
    }
}

#[test]
fn a_failing_run_replays_to_the_same_failure() {
    let mut taped = Taped::new(
        "(await import('node:http')).get(`${BASE}/v1/chat/completions`, (reply) => {
            let text = '';
            reply.on('data', (chunk) => (text += chunk)).on('end', () => { throw new Error(`got ${text.length}`); });
        });",
    );
    for (live, made_on) in taped.replays_alike(1).iter().zip(BACKENDS) {
        assert_eq!(
            taped.replay(made_on, "sandbox").json()["steps"][0]["reason"],
            live["steps"][0]["reason"]
        );
    }
}

#[test]
fn a_timeout_replays_as_a_timeout() {
    let mut taped = Taped::new("await post('/silent', crypto.randomUUID());");
    taped.set_steps(json!([{ "script": { "path": "s.mjs", "timeout": 4000 } }]));
    assert_eq!(taped.replays_alike(1)[1]["steps"][0]["failure"]["error_code"], "timed_out");
}

#[test]
fn the_shop_suite_replays_on_either_backend_with_the_shop_shut() {
    let project = Project::copy_of("examples");
    let shop = Running::start(project.program("node").args(["shop/server.mjs", "0"]));
    let host = shop.wait_for("\n").trim().split_once("SHOP_HOST=").unwrap().1.to_owned();
    let run = |backend: &str, flag: &str, made_on: &str| {
        let mut command = project.command(&[
            "run",
            "shop",
            "--json",
            "--backend",
            backend,
            flag,
            &format!("{made_on}.har"),
        ]);
        command
            .env("SHOP_HOST", &host)
            .envs((flag == "--tape").then_some(("STEPWELL_SECRET_SHOP_PASSWORD", "open-sesame")));
        Finished::from_command(&mut command).exits(0).json()["flows"]
            .as_array()
            .unwrap()
            .iter()
            .map(essence)
            .collect::<Vec<_>>()
    };
    let live = BACKENDS.map(|backend| run(backend, "--tape", backend));
    drop(shop);
    for (made_on, live) in BACKENDS.into_iter().zip(live) {
        assert!(!project.read(&format!("{made_on}.har")).contains("open-sesame"));
        for backend in BACKENDS {
            assert_eq!(
                run(backend, "--replay", made_on),
                live,
                "made on {made_on}, replayed on {backend}"
            );
        }
    }
}

#[test]
fn tools_are_replayed_with_no_server_and_pauses_are_skipped() {
    let mut taped = Taped::new("output.fromScript = await tools.t.greet({ who: KEY });");
    let configure = |command: &str| {
        let server = json!({ "command": command, "args": ["tool-server.mjs"] });
        taped.project.write(".mcp.json", json!({ "mcpServers": { "t": server } }).to_string());
    };
    configure("node");
    taped.project.add_packages();
    taped.project.write(
        "tool-server.mjs",
        std::fs::read(repository("tests/it/fixtures/tool-server.mjs")).unwrap(),
    );
    taped.set_steps(json!([
        { "tool": "t/greet", "args": { "who": "{{secret:KEY}}" }, "as": "fromStep" },
        { "wait": "{{env:PAUSE:-0}}" },
        { "script": { "path": "s.mjs", "allow": { "tools": ["t/*"] } } },
        { "tool": "t/refuse" },
    ]));
    let live = taped.replays_alike(1);
    assert_eq!(live[0]["output"]["fromStep"], live[0]["output"]["fromScript"], "{}", live[0]);

    taped
        .project
        .write(".mcp.json", r#"{ "mcpServers": { "t": { "command": "no-such-program" } } }"#);
    let mut replay = taped.project.command(&["run", "flow.yaml", "--json", "--replay", "node.har"]);
    assert_eq!(
        essence(&Finished::from_command(replay.env("PAUSE", "600000")).json()),
        essence(&live[1])
    );

    taped.set_steps(json!([{ "tool": "t/count" }]));
    assert_eq!(
        taped.replay("node", "node").exits(1).json()["steps"][0]["failure"]["error_code"],
        "tape_mismatch"
    );
}
