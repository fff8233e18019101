//! `check`, `doctor`, `schema` and `completions`, and the page that documents the commands.

use std::fs;

use serde_json::json;

use crate::support::{Finished, Project, repository};

fn flows() -> Project {
    Project::with(&[
        (
            "made.mjs",
            "import fs from 'node:fs';\nimport 'node:child_process';\nfs.writeFileSync('made', '');",
        ),
        (
            "flows/good.yaml",
            "steps: [{ script: { path: ../made.mjs, allow: { write: [.] } } }, { echo: '{{input:n}}' }]",
        ),
        ("flows/lost.yaml", "steps: [{ script: { path: gone.mjs } }]"),
        ("flows/typo.yaml", "step: []"),
    ])
}

#[test]
fn check_warns_and_runs_nothing() {
    let project = flows();
    let found = project.stepwell(&["check", "flows/good.yaml", "--json"]).exits(0).json();
    assert_eq!((&found["ok"], &found["stepCount"]), (&json!(true), &json!(2)));
    assert_eq!(
        (&found["warnings"][0]["file"], &found["warnings"][0]["line"]),
        (&json!("made.mjs"), &json!(2))
    );
    assert!(
        project
            .stepwell(&["check", "flows/good.yaml"])
            .exits(0)
            .stdout
            .contains("warning: made.mjs:2: ")
    );
    assert!(!project.path("made").exists());
    project.stepwell(&["check", "flows/good.yaml", "--input", "{}"]).exits(2);
}

#[test]
fn check_reports_every_flow_of_a_folder() {
    let found = flows().stepwell(&["check", "flows", "--json"]).exits(2).json();
    assert_eq!(found["error_code"], "script_not_found");
    let codes: Vec<_> =
        found["flows"].as_array().unwrap().iter().map(|flow| flow["error_code"].as_str()).collect();
    assert_eq!(codes, [None, Some("script_not_found"), Some("unknown_field")]);
}

#[test]
fn doctor_tries_both_backends_and_needs_only_the_sandbox() {
    let project = Project::new();
    let ready = |done: Finished| {
        let found = done.exits(0).json();
        [0, 1].map(|place| {
            (found["backends"][place]["backend"].clone(), found["backends"][place]["ready"] == true)
        })
    };
    let doctor = || project.command(&["doctor", "--json"]);
    assert_eq!(
        ready(Finished::from_command(&mut doctor())),
        [(json!("sandbox"), true), (json!("node"), true)]
    );
    assert_eq!(
        ready(Finished::from_command(doctor().env("PATH", ""))),
        [(json!("sandbox"), true), (json!("node"), false)]
    );

    project.write("policy.yaml", "backends: [node]");
    let shown = Finished::from_command(
        project.command(&["doctor", "--policy", "policy.yaml"]).env("PATH", ""),
    )
    .exits(1)
    .stdout;
    assert!(shown.contains("✗ node") && shown.contains("the policy does not admit it"), "{shown}");
}

#[test]
fn each_schema_describes_its_subject() {
    let project = Project::new();
    assert!(project.stepwell(&["schema"]).exits(0).json()["properties"]["steps"].is_object());
    for (subject, key) in [
        ("policy", "backends"),
        ("config", "scripts"),
        ("report", "durationMs"),
        ("rejection", "error_code"),
    ] {
        assert!(
            project.stepwell(&["schema", subject]).exits(0).json()["properties"][key].is_object(),
            "{subject}"
        );
    }
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    project.write("complete.bash", project.stepwell(&["completions", "bash"]).exits(0).stdout);
    let ask = "source complete.bash; COMP_WORDS=(stepwell exec --allow-n); COMP_CWORD=2; _stepwell stepwell --allow-n exec; echo $COMPREPLY";
    assert_eq!(
        Finished::from_command(project.program("bash").args(["-c", ask])).exits(0).stdout,
        "--allow-net\n"
    );
}

#[test]
fn the_manual_names_every_flag() {
    let project = Project::new();
    let manual = ["docs/cli.md", "docs/compare.md"]
        .map(|page| fs::read_to_string(repository(page)).unwrap())
        .concat();
    for command in ["run", "exec", "check", "compare", "doctor"] {
        let help = project.stepwell(&[command, "--help"]).exits(0).stdout;
        let flags: Vec<_> = help.split_whitespace().filter(|word| word.starts_with("--")).collect();
        assert!(flags.contains(&"--policy"), "{help}");
        for flag in flags {
            assert!(manual.contains(&format!("`{flag}")), "the docs lack `{command} {flag}`");
        }
    }
}
