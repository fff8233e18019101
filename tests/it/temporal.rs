//! Workers and callers around a real Temporal server. `scripts/test-temporal` installs it and runs
//! these.

mod cluster;

use rustix::process::Signal;
use serde_json::{Value, json};

use self::cluster::{Cluster, SECRET, Worker};
use crate::support::{Finished, Project};

/// Notes that it has begun, and goes on until there is an `out/go`.
const HELD: &str = r#"import fs from "node:fs";
fs.mkdirSync("out", { recursive: true });
fs.appendFileSync("out/ran", `${input.name}\n`);
while (input.held && !fs.existsSync("out/go")) await new Promise((done) => setTimeout(done, 20));
output.name = input.name;"#;

fn step(name: &str, held: bool) -> String {
    format!(
        "[{{ script: {{ path: held.mjs, timeout: 600000, input: {{ name: {name}, held: {held} }}, allow: {{ write: [out] }} }} }}]"
    )
}

fn cluster_with(workers: usize, flow: &str) -> Cluster {
    Cluster::start(workers, &[("held.mjs", HELD), ("flow.yaml", flow)])
}

fn without_measurements(mut value: Value) -> Value {
    match &mut value {
        Value::Object(keys) => {
            keys.retain(|key, _| {
                !["durationMs", "peakMemoryBytes", "cpuMs"].contains(&key.as_str())
            });
            keys.values_mut().for_each(|inner| *inner = without_measurements(inner.take()));
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|inner| *inner = without_measurements(inner.take()))
        }
        _ => {}
    }
    value
}

#[test]
fn two_hundred_flows_each_run_once_across_two_workers() {
    let names: Vec<_> = (0..200).map(|number| format!("n{number:03}")).collect();
    let flows: Vec<_> = names
        .iter()
        .map(|name| (format!("flows/{name}.yaml"), format!("steps: {}", step(name, false))))
        .collect();
    let files: Vec<_> = flows
        .iter()
        .map(|(path, text)| (&**path, &**text))
        .chain([("flows/held.mjs", HELD)])
        .collect();
    let cluster = Cluster::start(2, &files);
    let batch =
        cluster.send(&["run", "flows", "--json", "--junit", "junit.xml"]).finish().exits(0).json();

    let reported: Vec<_> = batch["flows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|flow| flow["output"]["name"].clone())
        .collect();
    assert_eq!(reported, names);
    assert_eq!(cluster.project.read("junit.xml").matches("<testcase ").count(), 200);
    let ran: Vec<_> = cluster.workers.iter().map(Worker::ran).collect();
    assert!(ran.iter().all(|share| !share.is_empty()), "one worker did it all");
    let mut ran = ran.concat();
    ran.sort();
    assert_eq!(ran, names);
}

#[test]
fn reports_and_exit_codes_are_those_of_a_local_run() {
    let cluster = Cluster::start(
        1,
        &[
            (
                "deep.mjs",
                "console.log('é', input); let o = output; for (let i = 0; i < 500; i++) o = o.n = {};",
            ),
            ("bad.mjs", "throw new Error('boom');"),
            (
                "flow.yaml",
                "steps: [{ script: { path: deep.mjs, input: ['{{input:text}}'] } }, { run: shared/inner }, { echo: never }]",
            ),
            (
                "shared/inner.yaml",
                "steps: [{ script: { path: ../bad.mjs, backend: node } }]\ncleanup: [{ echo: '{{input:text}}' }]",
            ),
        ],
    );
    let input = r#"{"text": "{{secret:KEY}}"}"#;
    let commands: [(&[&str], i32); 4] = [
        (&["run", "flow.yaml", "--json", "--input", input], 1),
        (&["exec", "deep.mjs", "--json", "--input", "[1]"], 0),
        (&["exec", "bad.mjs", "--json"], 1),
        (&["exec", "bad.mjs", "--json", "--timeout", "900000"], 2),
    ];
    for (args, code) in commands {
        let [here, there] = [cluster.project.stepwell(args), cluster.send(args).finish()]
            .map(|ended| without_measurements(ended.exits(code).json()));
        assert!(here == there, "{args:?}:\n{here}\n{there}");
    }
    let told = cluster.send(&["run", "flow.yaml", "--input", input]).finish().exits(1).stdout;
    assert_eq!(told.matches("throw new Error('boom');").count(), 1, "{told}");

    let alias = cluster.project.path("../alias");
    std::os::unix::fs::symlink(cluster.project.path("."), &alias).unwrap();
    for path in [alias.join("deep.mjs").to_str().unwrap(), "../alias/deep.mjs"] {
        assert_eq!(
            cluster.send(&["exec", path, "--json"]).finish().exits(0).json()["steps"][0]["target"],
            "deep.mjs"
        );
    }
}

#[test]
fn items_and_attempts_come_back_from_a_worker_whose_file_of_items_is_the_callers() {
    let flow = "name: Rows
steps: [{ each: { file: rows.csv }, steps: [{ retry: { times: 2 }, steps: [{ assert: { value: '{{item:n}}', equals: 1 } }] }] }]";
    let cluster = Cluster::start(1, &[("flow.yaml", flow), ("rows.csv", "n\n1\n2\n")]);
    let here = cluster.project.stepwell(&["run", "flow.yaml", "--json"]).exits(1).json();
    let there = cluster.send(&["run", "flow.yaml", "--json"]).finish().exits(1).json();
    assert_eq!(without_measurements(there), without_measurements(here));
    cluster.project.write("rows.csv", "n\n1\n");
    assert_eq!(
        cluster.send(&["run", "flow.yaml", "--json"]).finish().exits(2).json()["error_code"],
        "worker_stale"
    );
}

#[test]
fn a_lost_workers_run_is_reported_and_not_repeated() {
    let mut cluster = cluster_with(2, &format!("steps: {}", step("once", true)));
    let caller = cluster.send(&["run", "flow.yaml", "--json"]);
    cluster.busy_worker().process.signal(Signal::KILL);
    let failure = &caller.finish().exits(1).json()["steps"][0]["failure"];
    assert_eq!(
        [&failure["error_code"], &failure["ran"], &failure["disposition"]],
        ["worker_lost", "unknown", "inspect"]
    );
    assert_eq!(cluster.workers[0].ran(), [""; 0]);
}

#[test]
fn a_lost_workers_idempotent_run_goes_to_another() {
    let mut cluster = cluster_with(2, &format!("idempotent: true\nsteps: {}", step("again", true)));
    let caller = cluster.send(&["run", "flow.yaml", "--json"]);
    cluster.busy_worker().process.signal(Signal::KILL);
    cluster.workers[0].project.write("out/go", "");
    assert_eq!(caller.finish().exits(0).json()["output"], json!({ "name": "again" }));
    assert_eq!(cluster.workers[0].ran(), ["again"]);
}

#[test]
fn a_run_says_that_it_has_no_worker_although_a_killed_one_is_still_listed() {
    let mut cluster = cluster_with(1, &format!("steps: {}", step("a", false)));
    assert_eq!(cluster.send(&["run", "flow.yaml"]).finish().exits(0).stderr, "");
    cluster.workers.clear();
    let caller = cluster.send(&["run", "flow.yaml"]);
    crate::support::wait_until("the caller warns", || {
        caller.stderr().contains("no worker is polling")
    });
    let listed = cluster
        .temporal(&["task-queue", "describe", "--task-queue", "stepwell", "--output", "json"])
        .json();
    assert!(listed["pollers"][0].is_object(), "{listed}");
    cluster.add_worker(&[]);
    caller.finish().exits(0);
}

#[test]
fn ctrl_c_stops_the_script_and_runs_cleanup() {
    let mut cluster = cluster_with(
        2,
        &format!("steps: {}\ncleanup: {}", step("main", true), step("cleanup", false)),
    );
    let caller = cluster.send(&["run", "flow.yaml", "--json"]);
    let worker = cluster.busy_worker();
    caller.signal(Signal::INT);
    let report = caller.finish().exits(130).json();
    assert_eq!(
        [&report["steps"][0]["failure"]["kind"], &report["steps"][1]["status"]],
        ["cancelled", "pass"]
    );
    assert_eq!(worker.ran(), ["main", "cleanup"]);
}

#[test]
fn sigterm_lets_a_workers_runs_end() {
    let mut cluster = cluster_with(1, &format!("steps: {}", step("main", true)));
    let caller = cluster.send(&["run", "flow.yaml", "--json"]);
    let worker = cluster.busy_worker();
    worker.process.signal(Signal::TERM);
    worker.project.write("out/go", "");
    worker.process.finish().exits(0);
    cluster.add_worker(&[]);
    assert_eq!(caller.finish().exits(0).json()["output"], json!({ "name": "main" }));
}

#[test]
fn only_what_ran_nothing_is_retried() {
    let flow = format!("steps: {}", step("main", false));
    let files = [
        ("held.mjs", HELD),
        ("flow.yaml", &*flow),
        ("bad.mjs", "throw 1;"),
        (
            "../node",
            "#!/bin/sh\necho >> \"$0.tries\"\n[ $(wc -l < \"$0.tries\") -gt 2 ] && exec node \"$@\"\nkill -9 $$",
        ),
    ];
    let mut cluster = Cluster::start(0, &files);
    let node = cluster.project.path("../node");
    std::fs::set_permissions(&node, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    cluster.add_worker(&[("STEPWELL_NODE", node.to_str().unwrap())]);
    cluster.send(&["run", "flow.yaml", "--backend", "node"]).finish().exits(0);
    assert_eq!(cluster.workers[0].ran(), ["main"]);
    let attempts = |cluster: &Cluster| {
        let history = cluster.history();
        history["events"]
            .as_array()
            .unwrap()
            .iter()
            .find_map(|event| event["activityTaskStartedEventAttributes"]["attempt"].as_u64())
    };
    assert!(attempts(&cluster).unwrap() > 1);

    let cluster = Cluster::start(1, &files);
    cluster.send(&["exec", "bad.mjs"]).finish().exits(1);
    assert_eq!(attempts(&cluster), Some(1));
}

#[test]
fn no_secret_reaches_the_history() {
    let script =
        "const key = process.env.KEY; console.log(key, btoa(key)); output[key] = key.length;";
    let steps = "[{ script: { path: s.mjs, env: &env { KEY: '{{secret:KEY}}' } } }, { script: { path: bad.mjs, env: *env } }]";
    let cluster = Cluster::start(
        2,
        &[
            ("s.mjs", script),
            ("bad.mjs", "throw new Error(process.env.KEY);"),
            ("flow.yaml", &format!("steps: {steps}")),
        ],
    );
    let report = cluster.send(&["run", "flow.yaml", "--json"]).finish().exits(1).json();
    assert_eq!(report["output"], json!({ "{{secret:KEY}}": SECRET.len() }));

    // The export holds each payload in base64.
    cluster.project.write("history.json", cluster.history().to_string());
    let decode = r#"const text = fs.readFileSync("history.json", "utf8");
        console.log(text, ...[...text.matchAll(/"data":"(.*?)"/g)].map((found) => atob(found[1])));"#;
    let decoded = Finished::from_command(cluster.project.program("node").args(["-e", decode]))
        .exits(0)
        .stdout;
    assert!(decoded.contains("Error: {{secret:KEY}}"), "{decoded}");
    assert!(!decoded.contains(&SECRET[4..]), "{decoded}");
}

#[test]
fn what_a_worker_cannot_do_is_refused_with_the_reason() {
    let cluster = cluster_with(1, &format!("steps: {}", step("main", false)));
    cluster.project.write("phases.yaml", "phases: [{ id: a, name: A }]");
    cluster.project.write("../outside.mjs", "");
    let code = |args: &[&str]| {
        cluster.send(&[args, &["--json"]].concat()).finish().exits(2).json()["error_code"].clone()
    };
    assert_eq!(code(&["exec", "held.mjs", "--allow-read", "."]), "policy_denied");
    assert_eq!(code(&["run", "phases.yaml"]), "phases_not_supported");
    assert_eq!(code(&["exec", "../outside.mjs"]), "flag_invalid");
    cluster.project.write("held.mjs", format!("{HELD}\n// edited"));
    assert_eq!([code(&["run", "flow.yaml"]), code(&["exec", "held.mjs"])], ["worker_stale"; 2]);
    assert_eq!(cluster.workers[0].ran(), [""; 0]);
}

#[test]
fn a_worker_is_stale_if_what_a_script_imports_differs() {
    let files = [
        ("s.mjs", "import { rate } from './lib/rate.mjs'; output.rate = rate;"),
        ("lib/rate.mjs", "export { rate } from './base.cjs';"),
        ("lib/base.cjs", "exports.rate = 3;"),
    ];
    let cluster = Cluster::start(1, &files);
    let exec = || cluster.send(&["exec", "s.mjs", "--json"]).finish().json();
    cluster.project.write("lib/unused.mjs", "");
    assert_eq!(exec()["output"], json!({ "rate": 3 }));
    for (name, text) in &files[1..] {
        cluster.project.write(name, format!("{text} "));
        assert_eq!(exec()["error_code"], "worker_stale", "{name}");
        cluster.project.write(name, text);
    }
}

#[test]
fn a_server_that_is_not_there_is_a_rejection() {
    let closed =
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let refusal = Project::with(&[("s.mjs", "")])
        .stepwell(&["exec", "s.mjs", "--json", "--temporal", &closed])
        .exits(2)
        .json();
    assert_eq!(refusal["error_code"], "temporal_unreachable");
}

#[test]
fn a_report_that_is_too_large_says_what_was_cut() {
    let steps = |keys: &[&str]| {
        keys.iter()
            .map(|key| json!({ "script": { "path": "big.mjs", "input": key } }))
            .collect::<Vec<_>>()
    };
    let (one, many) = (
        json!({ "steps": steps(&["a"]) }).to_string(),
        json!({ "steps": steps(&["a", "b", "c"]) }).to_string(),
    );
    let cluster = Cluster::start(
        1,
        &[
            ("big.mjs", "output[input] = 'x'.repeat(1e6);"),
            ("one.yaml", &one),
            ("many.yaml", &many),
        ],
    );
    let report = cluster.send(&["run", "one.yaml", "--json"]).finish().exits(0).json();
    assert_eq!(
        (&report["cut"], report["output"]["a"].as_str().unwrap().len()),
        (&json!(["steps[].output"]), 1_000_000)
    );
    let report = cluster.send(&["run", "many.yaml", "--json"]).finish().exits(0).json();
    assert_eq!(
        [&report["cut"], &report["passed"], &report["output"]],
        [&json!(["steps[].output", "output"]), &json!(3), &json!({})]
    );
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("too large"));
}

#[test]
fn any_temporal_client_can_send_inline_code_with_a_scope_and_no_secret_s_value() {
    let cluster = Cluster::start(1, &[("s.mjs", "output.length = process.env.K.length;")]);
    let execute = |secret: Value| {
        let code = "import n from './n.mjs'; return { twice: n * input.by, key: process.env.K };";
        let files = json!({ "n.mjs": "export default 21;" });
        let request = json!({ "code": code, "input": { "by": 2 }, "files": files, "secrets": { "K": secret } });
        let words =
            ["workflow", "execute", "--type", "stepwell.execute", "--task-queue", "stepwell"];
        let input = ["--output", "json", "--input", &request.to_string()];
        cluster.temporal(&[&words[..], &input].concat()).exits(0).json()["result"].take()
    };
    assert_eq!(
        execute(json!({ "name": "KEY" }))["output"],
        json!({ "twice": 42, "key": "{{secret:KEY}}" })
    );
    assert_eq!(execute(json!({ "value": "made-up" }))["detail"]["field"], "secrets.K.value");

    let typed = cluster.send(&["exec", "s.mjs", "--json", "--env", "K={{secret:KEY}}"]).finish();
    assert_eq!(typed.exits(0).json()["output"]["length"], SECRET.len());
}
