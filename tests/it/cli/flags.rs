//! Flags: what they do, and the rejection that a wrong one gets.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Finished, Project};

fn project() -> Project {
    Project::with(&[
        ("s.mjs", "output.got = input;"),
        ("flow.yaml", "steps: [{ script: { path: s.mjs } }]"),
    ])
}

/// Runs a command line of words without spaces, under `--json`.
fn answer(project: &Project, line: &str, code: i32) -> Value {
    Finished::from_command(project.command(&line.split(' ').collect::<Vec<_>>()).arg("--json"))
        .exits(code)
        .json()
}

#[test]
fn a_wrong_command_line_gets_a_rejection() {
    let project = project();
    for (line, code, detail) in [
        ("rnu flow.yaml", "unknown_command", json!({ "suggestion": "run" })),
        ("run flow.yaml --bakend node", "unknown_flag", json!({ "suggestion": "--backend" })),
        (
            "--backend node run flow.yaml",
            "unknown_flag",
            json!({ "field": "--backend", "suggestion": null }),
        ),
        ("exec - --input @-", "flag_invalid", json!({ "field": "SCRIPT" })),
        ("exec .", "script_not_found", json!({})),
        ("exec s.mjs stray", "unknown_flag", json!({})),
        ("run", "missing_argument", json!({ "field": "<FLOW>..." })),
        ("run flow.yaml --junit", "missing_argument", json!({ "field": "--junit" })),
        (
            "run flow.yaml --backend sandbx",
            "backend_invalid",
            json!({ "admitted": ["sandbox", "node"] }),
        ),
        ("run flow.yaml --jobs 0", "flag_invalid", json!({ "field": "--jobs", "given": "0" })),
        ("run flow.yaml --json-stream", "flag_invalid", json!({ "field": "--json-stream" })),
        ("run flow.yaml --restart", "flag_invalid", json!({})),
        ("run s.mjs", "flag_invalid", json!({ "field": "FLOW" })),
        (
            "run flow.yaml --input {qty:3}",
            "json_invalid",
            json!({ "field": "--input", "line": 1, "column": 2 }),
        ),
        ("run flow.yaml --input @gone.json", "flag_invalid", json!({ "field": "--input" })),
        ("run flow.yaml --project gone", "project_not_found", json!({})),
        ("run flow.yaml --policy stric", "policy_not_found", json!({})),
        ("exec gone.mjs", "script_not_found", json!({})),
        (
            "exec s.mjs --timeout 5s",
            "timeout_invalid",
            json!({ "field": "--timeout", "given": "5s" }),
        ),
        ("exec s.mjs --timeout -1", "timeout_invalid", json!({ "given": "-1" })),
        (
            "exec s.mjs --timeout 900000",
            "timeout_over_cap",
            json!({ "max": 600000, "given": 900000 }),
        ),
        ("exec s.mjs --memory 0", "memory_invalid", json!({ "field": "--memory" })),
        ("exec s.mjs --env hunter2", "env_invalid", json!({ "given": null })),
        ("exec s.mjs --allow-net http://a.example/b", "allow_invalid", json!({})),
        ("schema flwo", "flag_invalid", json!({ "suggestion": "flow" })),
    ] {
        let rejection = answer(&project, line, 2);
        assert_eq!(
            [&rejection["status"], &rejection["error_code"]],
            ["invalid_request", code],
            "{line}: {rejection}"
        );
        assert_eq!(rejection["disposition"], "fix_request", "{line}");
        for (key, wanted) in detail.as_object().unwrap() {
            assert_eq!(&rejection["detail"][key], wanted, "{line}: {rejection}");
        }
    }
}

#[test]
fn a_person_gets_the_rejection_on_stderr() {
    let done = project().stepwell(&["run", "flow.yaml", "--backend", "sandbx"]).exits(2);
    assert_eq!(done.stdout, "");
    insta::assert_snapshot!(done.stderr);
}

#[test]
fn input_from_a_file_or_stdin_is_plain_data() {
    let project = project();
    project.write(".stepwell/secrets.env", "KEY=hunter2hunter2");
    project.write("length.mjs", "output.length = input.text.length;");
    project.write("in.json", "\u{feff}{\"text\": \"{{secret:KEY}}!\"}\r\n");
    assert_eq!(
        answer(&project, "exec length.mjs --input @in.json", 0)["output"]["length"],
        "{{secret:KEY}}!".len()
    );
    assert_eq!(
        answer(&project, r#"exec length.mjs --input {"text":"{{secret:KEY}}{{secret:KEY}}"}"#, 0)["output"]
            ["length"],
        28
    );

    project.write("in.json", "[1]");
    let mut piped = project.command(&["exec", "s.mjs", "--input", "@-", "--json"]);
    let done =
        Finished::from_command(piped.stdin(File::open(project.path("in.json")).unwrap())).exits(0);
    assert_eq!(done.json()["output"], json!({ "got": [1] }));
}

#[test]
fn exec_takes_code_on_stdin() {
    let project = project();
    let mut piped = project.command(&["exec", "-", "--input", "7", "--json"]);
    let done =
        Finished::from_command(piped.stdin(File::open(project.path("s.mjs")).unwrap())).exits(0);
    assert_eq!(done.json()["output"], json!({ "got": 7 }));
}

#[test]
fn an_empty_backend_is_the_default_and_is_reported() {
    let report = answer(&project(), "exec s.mjs --backend=", 0);
    assert_eq!(
        report["steps"][0]["normalized"],
        json!([{ "field": "backend", "from": "", "to": "sandbox" }])
    );
}

#[test]
fn a_denial_names_a_flag_that_a_shell_can_take() {
    let name = "it's $(touch made).txt";
    let project = Project::with(&[
        ("s.mjs", &format!("import fs from 'node:fs'; fs.readFileSync({name:?});")),
        (name, ""),
    ]);
    let shown = project.stepwell(&["exec", "s.mjs"]).exits(1).stdout;
    let (_, flag) =
        shown.lines().find_map(|line| line.split_once("With `exec`, that is ")).expect(&shown);
    let mut pasted = project.program("sh");
    Finished::from_command(pasted.args([
        "-c",
        &format!("\"$0\" exec s.mjs {flag}"),
        env!("CARGO_BIN_EXE_stepwell"),
    ]))
    .exits(0);
    assert!(!project.path("made").exists());
}

#[test]
fn a_missing_input_is_found_before_anything_runs() {
    let project =
        Project::with(&[("flow.yaml", "steps: [{ echo: first }, { echo: '{{input:qty}}' }]")]);
    assert_eq!(answer(&project, "run flow.yaml", 2)["error_code"], "reference_not_found");
}

#[test]
fn grants_are_relative_to_the_project_and_paths_to_the_current_folder() {
    let script = "import fs from 'node:fs'; fs.writeFileSync('out/b', fs.readFileSync('in/a'));";
    let project = Project::with(&[
        ("copy.mjs", script),
        ("app/in/a", "text"),
        ("app/out/.keep", ""),
        ("app/own.mjs", ""),
    ]);
    let denied = answer(&project, "exec copy.mjs --project app --allow-read in", 1);
    assert_eq!(denied["steps"][0]["failure"]["error_code"], "permission_denied");
    answer(&project, "exec copy.mjs --project app --allow-read in --allow-write out", 0);
    assert_eq!(project.read("app/out/b"), "text");
    answer(&project, "exec own.mjs --project app", 0);
}

#[test]
fn the_policy_is_the_ceiling_for_every_command() {
    let project = project();
    project.write("policy.yaml", "backends: [sandbox, node]\nscripts: { maxTimeoutMs: 60000 }");
    for command in ["run flow.yaml", "check flow.yaml", "exec s.mjs"] {
        answer(&project, &format!("{command} --policy strict"), 0);
        answer(&project, &format!("{command} --backend node --policy policy.yaml"), 0);
        assert_eq!(
            answer(&project, &format!("{command} --backend node --policy strict"), 2)["error_code"],
            "policy_denied"
        );
    }
    assert_eq!(
        answer(&project, "exec s.mjs --timeout 60001 --policy policy.yaml", 2)["detail"]["max"],
        60000
    );
}

#[test]
fn limits_come_from_the_users_config_and_never_from_the_project() {
    let project = project();
    project.write(".stepwell/config.yaml", "scripts: { heapLimitMb: 4096 }");
    assert_eq!(answer(&project, "exec s.mjs --memory 1024", 2)["detail"]["max"], 512);
    project.write("../config/stepwell/config.yaml", "scripts: { heapLimitMb: 1024 }");
    answer(&project, "exec s.mjs --memory 1024", 0);
}
