//! What the saved state holds, and that of an earlier release.

use serde_json::{Value, json};

use super::{Phased, each};
use crate::support::{Finished, Project};

const KEY: &str = "made-up-format-one";
const KEY_IN_BASE64: &str = "bWFkZS11cC1mb3JtYXQtb25l";

#[track_caller]
fn with_key(project: &Project, args: &[&str], exit: i32) -> Value {
    let mut command = project.command(&[args, &["--json"]].concat());
    Finished::from_command(command.env("STEPWELL_SECRET_KEY", KEY)).exits(exit).json()
}

fn state_holds(project: &Project, text: &str) -> bool {
    let files = std::fs::read_dir(project.path(".stepwell/state")).unwrap();
    files
        .map(|file| std::fs::read(file.unwrap().path()).unwrap())
        .any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

fn of_format_1() -> Project {
    let project = Project::copy_of("tests/it/fixtures/format-1");
    project.write(".stepwell/state/state.db", "");
    let database = rusqlite::Connection::open(project.path(".stepwell/state/state.db")).unwrap();
    database.execute_batch(&project.read("state.sql")).unwrap();
    assert!(state_holds(&project, KEY) && state_holds(&project, KEY_IN_BASE64));
    project
}

#[test]
fn a_run_and_a_recording_of_format_1_go_on_and_lose_their_plain_secrets() {
    // A reviewer, who has no secret to seal, may be the first to open it.
    for reviewer_first in [false, true] {
        let project = of_format_1();
        let show = ["phase", "show", "phased.yaml", "--json"];
        let status = if reviewer_first {
            project.stepwell(&show).exits(0).json()
        } else {
            with_key(&project, &show[..3], 0)
        };
        assert_eq!(
            (&status["phase"], each(&status["decisions"], "type")),
            (&json!("apply"), json!(["read", "phase_approved"]))
        );
        assert_eq!(state_holds(&project, KEY), reviewer_first);

        let stopped = with_key(&project, &["run", "phased.yaml"], 1);
        assert_eq!(
            (&stopped["steps"][0]["index"], &stopped["steps"][0]["failure"]["error_code"]),
            (&json!(10), &json!("step_interrupted"))
        );
        project.write("go", "");
        let output =
            with_key(&project, &["run", "phased.yaml", "--retry-step"], 0)["output"].take();
        assert_eq!(
            [&output["plan"][4], &output["token"], &output["last"]],
            ["é\n", "{{secret:KEY}}", "eu"]
        );
        assert_eq!(project.read("ran.log"), "slow\nlast\n");

        let step = "assert: { value: ['{{output:n}}', '{{input:n}}'], equals: [7, 7] }";
        assert_eq!(
            with_key(&project, &["record", "step", "recorded.yaml", step], 0)["stepCount"],
            3
        );
        let decoded = "script: { code: 'output.same = atob(input.encoded) === input.kept;', input: '{{output:}}' }";
        let answer = with_key(&project, &["record", "step", "recorded.yaml", decoded], 0);
        assert!(answer["outputJson"].as_str().unwrap().ends_with(r#""same":true}"#), "{answer}");
        assert!(!state_holds(&project, KEY) && !state_holds(&project, KEY_IN_BASE64));
    }
}

#[test]
fn a_secret_is_saved_by_its_name_and_must_be_there_to_resume() {
    let project = Phased::new(
        "phases:
  - id: one
    advance: kind:phase
    steps: [{ script: { path: keep.mjs, input: '{{input:key}}' } }]
  - { id: two, steps: [{ assert: { value: '{{output:}}', contains: '{{input:key}}' } }] }",
    );
    project.write("keep.mjs", "output[input] = [`Bearer ${input}`, btoa(input)];");
    with_key(&project, &["run", "flow.yaml", "--input", &json!({ "key": KEY }).to_string()], 3);
    assert!(!state_holds(&project, KEY) && !state_holds(&project, KEY_IN_BASE64));
    project.decide("phase_approved");
    assert_eq!(project.refusal("run flow.yaml"), "secret_not_found");
    assert_eq!(with_key(&project, &["run", "flow.yaml"], 0)["passed"], 1);
}

#[test]
fn what_a_script_masked_stays_masked_in_a_later_process() {
    let project = Phased::new(
        "phases:
  - { id: one, advance: 'kind:phase', steps: [{ script: { path: login.mjs } }] }
  - { id: two, steps: [{ echo: '{{output:token}}' }, { assert: { value: '{{output:token}}', matches: ^tok_ } }] }",
    );
    project.write("login.mjs", r#"output.token = mask(["tok", "9f3Kq72LmZ"].join("_"));"#);
    project.run(3);
    project.decide("phase_approved");
    let mut shown = project.run(0).to_string();
    project.ask("record start recorded", 0);
    project.ask("record script recorded login.mjs", 0);
    shown += &project.ask("record echo recorded {{output:token}}", 0).to_string();
    project
        .stepwell(&[
            "record",
            "step",
            "recorded",
            "assert: { value: '{{output:token}}', matches: ^tok_ }",
        ])
        .exits(0);
    assert!(!shown.contains("9f3Kq72LmZ"), "{shown}");
}
