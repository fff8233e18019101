//! `stepwell compare`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Finished, Project, Server, wait_until};

/// Only a Node child inherits `PATH`, so this is a real difference that a script can branch on.
const ON_NODE: &str = "const onNode = 'PATH' in process.env;\n";

fn script(source: &str) -> Project {
    Project::with(&[("s.mjs", &format!("{ON_NODE}{source}"))])
}

/// The one step of a script's comparison.
#[track_caller]
fn compared(source: &str, agree: bool) -> Value {
    let found = script(source)
        .stepwell(&["compare", "s.mjs", "--runs", "3", "--live", "--json"])
        .exits(i32::from(!agree))
        .json();
    assert_eq!(found["agree"], agree);
    found["steps"][0].clone()
}

fn aspects(step: &Value) -> [&str; 3] {
    ["verdict", "document", "log"].map(|aspect| step[aspect].as_str().unwrap())
}

#[test]
fn a_script_that_agrees_has_figures_for_both_backends() {
    let step =
        compared("console.log('hi'); output.length = Buffer.alloc(16 << 20, 1).length;", true);
    assert_eq!(aspects(&step), ["same", "same", "same"]);
    for side in [&step["sandbox"], &step["node"]] {
        assert_eq!(side["verdicts"], json!([{ "status": "pass", "runs": 3 }]));
        assert_eq!([&side["medianMs"], &side["p99Ms"]], [&side["timesMs"][1], &side["timesMs"][2]]);
        assert!(side["peakMemoryBytes"].as_u64().unwrap() > 8 << 20, "{side}");
    }
}

#[test]
fn documents_differ_by_path() {
    let step = compared(
        "output = { same: 1, user: { 'is node': onNode, list: [0, Number(onNode)] }, order: onNode ? { a: 1, b: 2 } : { b: 2, a: 1 } };
         if (onNode) output.extra = null;",
        false,
    );
    assert_eq!(aspects(&step), ["same", "differs", "same"]);
    assert_eq!(
        step["differences"],
        json!([
            { "path": "output.user[\"is node\"]", "sandbox": false, "node": true },
            { "path": "output.user.list[1]", "sandbox": 0, "node": 1 },
            { "path": "output.order (key order)", "sandbox": ["b", "a"], "node": ["a", "b"] },
            { "path": "output.extra", "node": null },
        ])
    );
}

#[test]
fn what_varies_between_runs_is_set_apart() {
    let step = compared(
        "output = { id: Math.random(), n: 1 }; console.log('made', Math.random(), 'today');",
        true,
    );
    assert_eq!(aspects(&step), ["same", "varies", "varies"]);
    assert_eq!(step["varying"], json!(["output.id"]));
    assert_eq!(compared("output = { [Math.random()]: 1 };", true)["document"], "varies");
}

#[test]
fn a_varying_value_hides_no_difference_beside_it() {
    let step = compared(
        "output = { id: Math.random(), typed: onNode ? Math.random() : String(Math.random()), onNode };
         console.log('same'); console.log(Math.random()); console.log('id', Math.random(), onNode);",
        false,
    );
    let paths: Vec<_> = step["differences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|difference| &difference["path"])
        .collect();
    assert_eq!(paths, ["output.typed", "output.onNode"]);
    let lines: Vec<_> = step["logDiff"].as_str().unwrap().lines().map(|line| &line[..7]).collect();
    assert_eq!(lines, ["- 3: id", "+ 3: id"]);
}

#[test]
fn a_missing_log_line_is_a_difference() {
    let step = compared("console.log('a'); if (onNode) console.log('b'); console.log('c');", false);
    assert_eq!(step["logDiff"], "+ 2: b\n");
}

#[test]
fn verdicts_are_compared_by_code_and_not_by_wording() {
    assert_eq!(aspects(&compared("null.x;", true)), ["same", "absent", "same"]);
    let step = compared("import { execSync } from 'node:child_process'; execSync('true');", false);
    assert_eq!(step["verdict"], "differs");
    assert_eq!(step["sandbox"]["verdicts"][0]["error_code"], "unsupported_api");
    assert_eq!(step["node"]["verdicts"][0]["status"], "pass");
}

#[test]
fn each_run_is_a_whole_flow_and_a_named_backend_is_kept() {
    let server = Server::start();
    let host = server.host();
    let project = script(&format!(
        "await fetch(`http://{host}/${{input.name}}/${{onNode ? 'node' : 'sandbox'}}`);"
    ));
    let step = |name: &str, more: &str| {
        format!(
            "  - script: {{ path: s.mjs, input: {{ name: {name} }}, allow: {{ net: ['{host}'] }}{more} }}\n"
        )
    };
    let (free, fixed, tidy) =
        (step("free", ""), step("fixed", ", backend: node"), step("tidy", ""));
    project.write("flow.yaml", format!("steps:\n{free}{fixed}  - echo: hi\ncleanup:\n{tidy}"));

    let found = project
        .stepwell(&["compare", "flow.yaml", "--runs", "2", "--live", "--json"])
        .exits(0)
        .json();
    let indices: Vec<_> =
        found["steps"].as_array().unwrap().iter().map(|step| &step["index"]).collect();
    assert_eq!(indices, [0, 3]);
    let round = [
        "/free/sandbox",
        "/fixed/node",
        "/tidy/sandbox",
        "/free/node",
        "/fixed/node",
        "/tidy/node",
    ];
    assert_eq!(
        server.seen().iter().map(|request| &request["url"]).collect::<Vec<_>>(),
        round.repeat(2)
    );
}

#[test]
fn nothing_runs_unless_both_backends_can() {
    let project = script("import fs from 'node:fs'; fs.writeFileSync('made', '');");
    project.write("policy.yaml", "allow: { write: [.] }");
    project.write("fixed.yaml", "steps: [{ script: { path: s.mjs, backend: node } }]");
    let code = |done: Finished| done.exits(2).json()["error_code"].clone();
    let compare = ["compare", "s.mjs", "--allow-write", ".", "--json"];

    assert_eq!(
        code(Finished::from_command(project.command(&compare).args(["--policy", "policy.yaml"]))),
        "policy_denied"
    );
    let without_node =
        Finished::from_command(project.command(&compare).env("PATH", "")).exits(2).json();
    assert_eq!(without_node["disposition"], "unavailable");
    assert_eq!(code(project.stepwell(&["compare", "fixed.yaml", "--json"])), "not_comparable");
    assert_eq!(
        code(project.stepwell(&["compare", "fixed.yaml", "--timeout", "5", "--json"])),
        "flag_invalid"
    );
    assert_eq!(
        code(Finished::from_command(project.command(&compare).args(["--html", "s.mjs/page.html"]))),
        "io_error"
    );
    assert!(!project.path("made").exists());
}

#[test]
fn an_interrupted_comparison_reports_the_rounds_that_ended() {
    let server = Server::start();
    let project = script(&format!("await fetch('http://{}/');", server.host()));
    let running = project.start(&[
        "compare",
        "s.mjs",
        "--runs",
        "10000",
        "--live",
        "--allow-net",
        server.host(),
        "--json",
    ]);
    wait_until("a second round has begun", || server.seen().len() > 2);
    running.signal(Signal::INT);
    let found = running.finish().exits(130).json();
    assert_eq!([&found["interrupted"], &found["agree"]], [true, true]);
    assert_eq!(
        found["steps"][0]["node"]["verdicts"],
        json!([{ "status": "pass", "runs": found["runs"] }])
    );
}

#[test]
fn a_person_is_warned_first_and_shown_the_differences() {
    let project =
        script("output = { at: Math.random(), onNode }; console.log('\\x1b[2J', onNode);");
    let shown = project.stepwell(&["compare", "s.mjs", "--runs", "2", "--live"]).exits(1).stdout;
    let filters = vec![
        (r" +(< )?[\d.]+ (ms|s|[KM]iB)\b", " [figure]"),
        (r"(?m)^    .*(as fast|is faster)$", "    [speed]"),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(shown) });
}

#[test]
fn the_page_stands_alone_and_a_scripts_text_stays_text() {
    let markup = "</pre><script>alert(1)</script><img src=x>";
    let project = Project::with(&[(
        "<i>.mjs",
        &format!("{ON_NODE}output[{markup:?}] = onNode; console.log({markup:?}, onNode);"),
    )]);
    project.stepwell(&["compare", "<i>.mjs", "--runs", "2", "--html", "out/page.html"]).exits(1);
    let page = project.read("out/page.html");
    assert_eq!(page.matches("&#60;script&#62;alert(1)").count(), 3, "{page}");
    assert_eq!(page.matches("<circle").count(), 4);
    for absent in ["<script", "<img", "<i>", "<link", "http://", "https://", "url("] {
        assert!(!page.contains(absent), "the page holds {absent}");
    }
}

fn compare_taped(server: &Server, source: &str) -> Finished {
    let project = script(&format!("const base = 'http://{}';\n{source}", server.host()));
    let grants = ["--allow-net", server.host(), "--allow-connect", server.host()];
    Finished::from_command(
        project.command(&["compare", "s.mjs", "--runs", "3", "--json"]).args(grants),
    )
}

#[test]
fn each_request_happens_once_and_chance_is_the_same_in_every_run() {
    let server = Server::start();
    let source = "output = await (await fetch(base, { method: 'POST', body: `${Date.now()} ${Math.random()}` })).json();";
    let done = compare_taped(&server, source).exits(0);
    assert!(done.stderr.contains("Changes to files repeat"), "{}", done.stderr);
    assert_eq!(
        (aspects(&done.json()["steps"][0]), &done.json()["live"]),
        (["same"; 3], &json!(false))
    );
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn a_request_that_only_one_backend_makes_is_a_difference() {
    let server = Server::start();
    let step = compare_taped(&server, "if (!onNode) await fetch(`${base}/sandbox`);")
        .exits(1)
        .json()["steps"][0]
        .take();
    assert_eq!(step["onlyInSandbox"], json!([format!("GET http://{}/sandbox", server.host())]));
    let step = compare_taped(&server, "if (onNode) await fetch(`${base}/node`).catch(() => {});")
        .exits(1)
        .json()["steps"][0]
        .take();
    assert_eq!(step["node"]["verdicts"][0]["error_code"], "tape_mismatch");
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn what_cannot_be_taped_runs_live_with_a_notice() {
    let server = Server::start();
    let source =
        "const socket = (await import('node:net')).connect(new URL(base).port, '127.0.0.1');
        socket.resume().write('GET / HTTP/1.0\\r\\n\\r\\n');";
    let done = compare_taped(&server, source).exits(0);
    assert!(
        done.stderr.contains("a raw socket to 127.0.0.1")
            && done.stderr.contains("every run is live"),
        "{}",
        done.stderr
    );
    assert_eq!((&done.json()["live"], server.seen().len()), (&json!(true), 6));
}

#[test]
fn each_item_is_compared_by_itself() {
    let project = script("output.n = input.n === 2 && onNode ? 1 : input.n;");
    project.write(
        "flow.yaml",
        "steps: [{ each: [1, 2], steps: [{ script: { path: s.mjs, input: { n: '{{item:}}' } } }] }]",
    );
    let found =
        project.stepwell(&["compare", "flow.yaml", "--runs", "2", "--json"]).exits(1).json();
    let steps: Vec<_> = found["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| json!([step["id"], step["document"]]))
        .collect();
    assert_eq!(steps, [json!(["0[0].0", "same"]), json!(["0[1].0", "differs"])]);
}
