//! Every rule and predicate, and which decisions are admitted when.

use std::path::Path;

use serde_json::json;

use super::{Phased, each};
use crate::support::{Finished, Project};

/// Whether the gate of a phase with these keys opens after these decisions.
fn opens(keys: &str, decisions: &[&str]) -> bool {
    let project =
        Phased::new(&format!("phases: [{{ id: a, {keys} }}, {{ id: b, advance: 'kind:phase' }}]"));
    decisions.iter().for_each(|words| drop(project.decide(words)));
    let shown_open = project.show()["unmet"] == json!([]);
    assert_eq!(project.run(3)["gate"]["phase"] == "b", shown_open);
    shown_open
}

#[test]
fn advance_rules() {
    let (approved, skipped, reviewed) =
        ("phase_approved", "phase_skipped", "phase_approved --reviewer qa");
    let histories: [&[&str]; 5] =
        [&[], &[approved], &[skipped], &[reviewed], &["phase_skipped --reviewer qa", approved]];
    for (rule, wanted) in [
        ("auto", [true, true, true, true, true]),
        ("kind:phase", [false, true, false, true, true]),
        ("auto_if_empty", [true, true, false, true, true]),
        ("auto_if_empty_or_skipped", [true, true, true, true, true]),
        ("reviewer_decide", [false, false, false, true, false]),
    ] {
        assert_eq!(
            histories.map(|decisions| opens(&format!("advance: '{rule}'"), decisions)),
            wanted,
            "{rule}"
        );
    }
    for rule in ["auto_if_empty", "auto_if_empty_or_skipped"] {
        let keys = format!("advance: {rule}, prerequisites: [{{ decision_exists: x }}]");
        assert_eq!([opens(&keys, &["x"]), opens(&keys, &["x", approved])], [false, true], "{rule}");
    }
}

#[test]
fn predicates_on_decisions() {
    let nested =
        "any: [{ decision_exists: x }, { all: [{ decision_exists: y }, { decision_exists: z }] }]";
    let cases: &[(&str, &[&str], bool)] = &[
        ("decision_exists: x", &["phase_approved"], false),
        ("decision_exists: x", &["x"], true),
        ("decision_subject_exists: [x, 3.10]", &["x", "x --subject 3.1"], false),
        ("decision_subject_exists: [x, 3.10]", &["x --subject 3.10"], true),
        ("all_approved: x", &[], false),
        ("all_approved: x", &["x_approved --subject a"], false),
        ("all_approved: x", &["x_proposed", "x_approved"], true),
        ("all_approved: x", &["x_approved --subject a", "x_proposed --subject a"], false),
        (
            "all_approved: x",
            &["x_proposed --subject a", "x_proposed --subject b", "x_approved --subject a"],
            false,
        ),
        (
            "all_approved: x",
            &["x_proposed --subject a", "x_approved --subject a", "x_proposed --subject a"],
            false,
        ),
        (
            "all_approved: x",
            &["x_proposed --subject a", "x_proposed --subject a", "x_approved --subject a"],
            true,
        ),
        (nested, &["y"], false),
        (nested, &["y", "z"], true),
        (nested, &["x"], true),
    ];
    for (predicate, decisions, wanted) in cases {
        assert_eq!(
            opens(&format!("prerequisites: [{{ {predicate} }}]"), decisions),
            *wanted,
            "{predicate} {decisions:?}"
        );
    }
}

#[test]
fn a_file_must_meet_a_schema_that_stands_alone() {
    let project = Phased::new(
        "phases: [{ id: a, prerequisites: [{ file_validates: [plan.json, schema.json] }] }]",
    );
    let reason = || project.show()["unmet"][0]["reason"].as_str().map(str::to_owned);
    project.write(
        "schema.json",
        r##"{ "properties": { "n": { "$ref": "#/$defs/n" } }, "$defs": { "n": { "type": "integer" } } }"##,
    );
    assert_eq!(reason().unwrap(), "plan.json does not exist");
    project.write("plan.json", "{\n\"n\": ");
    assert_eq!(reason().unwrap(), "plan.json is not valid JSON, at line 2");
    project.write("plan.json", r#"{ "n": "private" }"#);
    assert_eq!(reason().unwrap(), r#"at /n, value is not of type "integer""#);
    project.write("plan.json", "\u{feff}{ \"n\": 1 }\r\n");
    assert_eq!(reason(), None);

    let server = crate::support::Server::start();
    project.write("other.json", "true");
    for reference in [
        format!("http://{}/schema", server.host()),
        format!("file://{}", project.path("other.json").display()),
    ] {
        project.write("schema.json", json!({ "$ref": reference }).to_string());
        assert!(reason().unwrap().contains("stands alone"), "{reference}");
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_decision_is_admitted_from_the_first_phase_that_names_it() {
    let project = Phased::new(
        "phases:
  - { id: a, prerequisites: [{ decision_exists: early }] }
  - { id: b, prerequisites: [{ any: [{ all_approved: fix }] }, { decision_exists: early }] }",
    );
    assert_eq!(project.refusal("phase decide flow.yaml fix_approved"), "decision_too_early");
    let unknown = project.ask("phase decide flow.yaml erly", 2);
    assert_eq!(unknown["error_code"], "decision_unknown");
    assert_eq!(
        unknown["detail"]["admitted"],
        json!(["early", "fix_proposed", "fix_approved", "phase_approved", "phase_skipped"])
    );
    assert_eq!(project.ask("phase advance flow.yaml", 3)["unmet"][0]["kind"], "decision_exists");
    project.decide("early --note=seen");
    let advanced = project.ask("phase advance flow.yaml", 0);
    assert_eq!((&advanced["passed"], &advanced["phase"]), (&json!("a"), &json!("b")));
    assert_eq!(each(&project.decide("fix_approved")["decisions"], "phase"), json!(["a", "b"]));

    project.edit("phases: [{ id: a, steps: [{ decide: { type: late } }] }, { id: b, prerequisites: [{ decision_exists: late }] }]");
    let early = project.ask("check flow.yaml", 2);
    assert_eq!(early["error_code"], "decision_too_early");
    assert_eq!(early["detail"]["field"], "phases[0].steps[0].decide.type");
    project.edit("steps: [{ decide: { type: phase_approved } }]");
    assert_eq!(project.refusal("run flow.yaml"), "phases_not_supported");
}

#[test]
fn a_step_can_decide_but_cannot_review() {
    let project = Phased::new(
        "phases:
  - { id: a, advance: 'kind:phase', steps: [STEP(name: a), { decide: { type: phase_approved, subject: '{{output:last}}' } }] }
  - { id: b, advance: reviewer_decide, steps: [{ decide: { type: phase_approved } }] }",
    );
    assert_eq!(project.run(3)["gate"]["phase"], "b");
    assert_eq!(each(&project.run(3)["gate"]["unmet"], "kind"), json!(["advance"]));
    assert_eq!(each(&project.show()["decisions"], "subject"), json!(["a", null]));
    assert_eq!(
        project.refusal("phase decide flow.yaml phase_approved --reviewer="),
        "invalid_value"
    );
    project.decide("phase_approved --reviewer qa");
    assert_eq!(project.run(0)["ok"], true);
    assert_eq!(project.refusal("phase decide flow.yaml phase_approved"), "run_complete");
}

#[test]
fn advance_passes_one_gate_and_never_skips_a_step() {
    let project = Phased::new("phases: [{ id: a }, { id: b }, { id: c, steps: [STEP(name: c)] }]");
    assert_eq!(project.ask("phase advance flow.yaml", 0)["phase"], "b");
    assert_eq!(project.ask("phase advance flow.yaml", 0)["phase"], "c");
    assert_eq!(each(&project.ask("phase advance flow.yaml", 3)["unmet"], "kind"), json!(["steps"]));
    assert_eq!(project.ran(), "");
}

#[test]
fn the_commands_that_a_gate_prints_meet_it_when_a_shell_runs_them() {
    let flow = r#"phases: [{ id: a, advance: "kind:phase", prerequisites: [{ decision_subject_exists: [x, "-it's $HOME; `no`"] }] }]"#;
    let project = Project::with(&[("my flows/f.yaml", flow)]);
    let mut run = project.command(&[
        "run",
        "project/my flows/f",
        "--project",
        "project",
        "--run",
        "r 1",
        "--json",
    ]);
    let gate = &Finished::from_command(run.current_dir(project.path(".."))).exits(3).json()["gate"];
    let binaries = Path::new(env!("CARGO_BIN_EXE_stepwell")).parent().unwrap();
    for command in [&gate["unmet"][0]["command"], &gate["unmet"][1]["command"], &gate["resume"]] {
        let mut shell = project.program("/bin/sh");
        shell
            .args(["-c", command.as_str().unwrap()])
            .env("PATH", binaries)
            .current_dir(project.path(".."));
        Finished::from_command(&mut shell).exits(0);
    }
}

#[test]
fn artifacts_ask_to_write_and_validated_files_ask_to_read() {
    let project = Phased::new(
        "phases: [{ id: a, prerequisites: [{ file_validates: [in/a.json, in/s.json] }] }, { id: b, artifacts_out: [out/b] }]",
    );
    project.write("../read.yaml", "allow: { read: [in] }");
    project.write("../both.yaml", "allow: { read: [in], write: [out] }");
    project.write("out/b", "kept");
    assert_eq!(project.refusal("phase show flow.yaml --policy strict"), "policy_denied");
    assert_eq!(
        project.ask("run flow.yaml --policy ../read.yaml", 2)["detail"]["field"],
        "phases[1].artifacts_out[0]"
    );
    assert_eq!(
        project.refusal("phase rollback flow.yaml --to a --policy ../read.yaml"),
        "policy_denied"
    );
    assert_eq!(project.read("out/b"), "kept");
    project.ask("run flow.yaml --policy ../both.yaml", 3);
}

#[test]
fn the_example_goes_through_its_gates() {
    let project = Project::copy_of("examples/phases");
    let stepwell = |line: &str, exit| {
        project.stepwell(&line.split(' ').collect::<Vec<_>>()).exits(exit).stdout
    };
    assert!(
        stepwell("run migration.yaml --restart", 3)
            .contains("stepwell phase decide migration.yaml plan_read")
    );
    stepwell("phase decide migration.yaml plan_read", 0);
    let checklist = stepwell("phase show migration.yaml", 0);
    assert!(
        checklist.contains("[x] a `plan_read` decision")
            && checklist.contains("[ ] `phase_approved`"),
        "{checklist}"
    );
    stepwell("phase decide migration.yaml phase_approved --reviewer qa", 0);
    stepwell("run migration.yaml", 3);
    assert!(project.read("out/customers.json").contains("\"billing@example.com\""));
    stepwell("phase decide migration.yaml phase_approved", 0);
    stepwell("run migration.yaml", 0);
    assert!(
        stepwell("phase rollback migration.yaml --to plan", 0)
            .contains("deleted out/customers.json")
    );
}
