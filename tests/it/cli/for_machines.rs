//! `--json`, `--json-stream` and `--junit`, and what happens when output cannot be written.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Finished, Project};

fn failing_flow() -> Project {
    Project::with(&[
        ("ok.mjs", "console.log('<b>&]]>\\x1b[31m\\0\\uffff'); output.n = 1;"),
        ("bad.mjs", "throw new Error('\"</failure>\\nsecond line');"),
        (
            "flow.yaml",
            "steps: [{ script: { path: ok.mjs } }, { echo: hi }, { script: { path: bad.mjs } }, { wait: 1 }]",
        ),
    ])
}

fn lines(done: &Finished) -> Vec<Value> {
    done.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn exec_prints_the_report_of_a_one_step_flow() {
    let project = Project::with(&[(
        "s.mjs",
        "console.log('hi'); output = { got: input, a: process.env.A };",
    )]);
    for backend in ["sandbox", "node"] {
        let args =
            ["exec", "s.mjs", "--json", "--backend", backend, "--input", "[1]", "--env", "A=b=c"];
        let done = project.stepwell(&args).exits(0);
        let report = done.json();
        assert_eq!(done.stderr, "");
        assert_eq!(
            [&report["flow"], &report["ok"], &report["passed"]],
            [&json!("s"), &json!(true), &json!(1)]
        );
        assert_eq!(report["output"], json!({ "got": [1], "a": "b=c" }));
        let step = &report["steps"][0];
        assert_eq!(
            [&step["target"], &step["backend"], &step["scriptLog"]],
            ["s.mjs", backend, "hi\n"]
        );
    }
}

#[test]
fn the_deepest_output_is_printed_in_every_format() {
    let project = Project::with(&[
        ("s.mjs", "let o = output; for (let i = 0; i < 511; i++) o = o.n = {};"),
        ("flow.yaml", "steps: [{ script: { path: s.mjs } }]"),
    ]);
    for args in
        ["exec s.mjs", "exec s.mjs --json", "run flow.yaml flow.yaml --jobs 2 --json-stream"]
    {
        let done = project.stepwell(&args.split(' ').collect::<Vec<_>>()).exits(0);
        assert!(done.stdout.matches("\"n\":").count() >= 511, "{args}");
    }
}

#[test]
fn the_stream_has_a_line_for_each_event_and_ends_with_the_report() {
    let lines = lines(&failing_flow().stepwell(&["run", "flow.yaml", "--json-stream"]).exits(1));
    let events: Vec<_> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    assert_eq!(
        events.join(" "),
        "flow_started step_started step_ended step_ended step_started step_ended step_ended result"
    );
    let (result, events) = lines.split_last().unwrap();
    assert!(events.iter().all(|line| line["flowFile"] == "flow.yaml"));
    assert_eq!([&result["passed"], &result["failed"], &result["skipped"]], [1, 1, 1]);
}

#[test]
fn the_stream_ends_with_a_rejection_too() {
    for args in [["run", "gone.yaml", "--json-stream"], ["run", "--nope", "--json-stream"]] {
        let lines = lines(&Project::new().stepwell(&args).exits(2));
        assert_eq!(lines.len(), 1);
        assert_eq!([&lines[0]["event"], &lines[0]["status"]], ["result", "invalid_request"]);
    }
}

#[test]
fn junit_keeps_a_scripts_text_as_text() {
    let project = failing_flow();
    project
        .stepwell(&["run", "flow.yaml", "--backend", "node", "--junit", "out/report.xml"])
        .exits(1);
    let xml = project.read("out/report.xml");
    insta::with_settings!({ filters => vec![(r#"time="[\d.]+""#, r#"time="""#)] }, { insta::assert_snapshot!(xml) });
}

#[test]
fn a_rejection_replaces_an_earlier_junit_report() {
    let project = Project::with(&[("report.xml", "stale")]);
    project.stepwell(&["run", "gone.yaml", "--junit", "report.xml"]).exits(2);
    assert!(project.read("report.xml").contains(r#"type="flow_not_found""#));
}

#[test]
fn a_bad_junit_path_is_refused_before_anything_runs() {
    let flow = "steps: [{ echo: ran }]";
    let project = Project::with(&[("a.yaml", flow), ("b.yaml", flow)]);
    for (path, code) in
        [("a.yaml", "flag_invalid"), ("a.yaml/report.xml", "io_error"), (".", "io_error")]
    {
        assert_eq!(
            project.stepwell(&["run", "--junit", path, "b.yaml", "--json"]).exits(2).json()["error_code"],
            code
        );
    }
    assert_eq!(project.read("a.yaml"), flow);
}

#[test]
fn a_reader_that_leaves_does_not_stop_the_cleanup() {
    let project = Project::with(&[
        ("tidy.mjs", "import fs from 'node:fs'; fs.appendFileSync('tidied', 'x');"),
        (
            "flow.yaml",
            "steps: [{ echo: hi }]\ncleanup: [{ script: { path: tidy.mjs, allow: { write: [.] } } }]",
        ),
    ]);
    for args in [
        "run flow.yaml",
        "run flow.yaml --json",
        "run flow.yaml --json-stream",
        "--help",
        "schema",
        "completions zsh",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done =
            project.command(&args.split(' ').collect::<Vec<_>>()).stdout(writer).output().unwrap();
        assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()), "{args}");
    }
    assert_eq!(project.read("tidied"), "xxx");
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_is_lost_is_a_failure() {
    let project = Project::with(&[("flow.yaml", "steps: [{ echo: hi }]")]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let done = project.command(&["run", "flow.yaml", "--json"]).stdout(full).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&done.stderr).contains("cannot write to stdout"));
    assert!(
        project
            .stepwell(&["run", "flow.yaml", "--junit", "/dev/full"])
            .exits(1)
            .stderr
            .contains("/dev/full")
    );
}
