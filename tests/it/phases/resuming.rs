//! Going on from a saved run.

use serde_json::json;

use super::{Phased, each};
use crate::support::{Finished, wait_until};

#[test]
fn a_run_resumes_with_its_document_and_input_and_repeats_no_finished_step() {
    for backend in ["sandbox", "node"] {
        let project = Phased::new(
            "phases:
  - { id: one, advance: 'kind:phase', steps: [STEP(name: a, value: '{{input:n}}')] }
  - { id: two, steps: [STEP(name: b, value: ['{{output:a}}', '{{input:n}}'])] }
cleanup: [STEP(name: tidy)]",
        );
        let run = |flags: &str, exit| {
            project.ask(&format!("run flow.yaml --backend {backend}{flags}"), exit)
        };
        assert_eq!(run("", 2)["error_code"], "reference_not_found");
        assert_eq!(run(r#" --input {"n":7}"#, 3)["output"], json!({ "last": "a", "a": 7 }));
        assert_eq!(run("", 3)["steps"], json!([]));
        assert_eq!(run(r#" --input {"n":8}"#, 2)["error_code"], "run_input_changed");
        project.decide("phase_approved");
        let done = run("", 0);
        assert_eq!(
            (&done["output"]["b"], each(&done["steps"], "phase")),
            (&json!([7, 7]), json!(["two", null]))
        );
        assert_eq!((run("", 0)["steps"].take(), project.ran()), (json!([]), "a b tidy".to_owned()));

        assert_eq!(
            run(r#" --restart --input {"n":8}"#, 3)["output"],
            json!({ "last": "a", "a": 8 })
        );
        let status = project.show();
        assert_eq!(
            (&status["decisions"], each(&status["history"], "type")),
            (&json!([]), json!(["phase_approved"]))
        );
    }
}

#[test]
fn a_failed_step_is_taken_up_again_even_inside_a_when_that_no_longer_holds() {
    let project = Phased::new(
        "phases:
  - id: one
    steps:
      - STEP(name: a)
      - { when: { value: '{{output:last}}', equals: z }, steps: [STEP(name: never)] }
      - { when: { value: '{{output:last}}', equals: a }, steps: [STEP(name: b), STEP(name: c, unless: broken)] }
      - STEP(name: d)
cleanup: [STEP(name: tidy)]",
    );
    project.write("broken", "");
    assert_eq!(project.run(1)["failed"], 1);
    std::fs::remove_file(project.path("broken")).unwrap();
    assert_eq!(
        each(&project.ask("run flow.yaml --retry-step", 0)["steps"], "index"),
        json!([5, 6, 7])
    );
    assert_eq!(project.ran(), "a b c tidy c d tidy");
}

#[test]
fn a_run_whose_set_up_was_cleaned_away_is_not_resumed_unasked() {
    let (steps, cleanup) = (
        "steps: [STEP(name: seed), STEP(name: use, unless: broken)]",
        "cleanup: [STEP(name: tidy)]",
    );
    for flow in [
        format!("phases: [{{ id: a, {steps} }}]\n{cleanup}"),
        "phases: [{ id: a, steps: [{ run: inner }] }]".into(),
    ] {
        let project = Phased::new(&format!("{steps}\n{cleanup}"));
        project.write("inner.yaml", project.read("flow.yaml"));
        project.edit(&flow);
        project.write("broken", "");
        project.run(1);
        std::fs::remove_file(project.path("broken")).unwrap();
        let refusal = project.run(2);
        assert_eq!(refusal["error_code"], "run_cleaned");
        assert!(
            ["--restart", "--retry-step"]
                .iter()
                .all(|flag| refusal["recovery"].as_str().unwrap().contains(flag))
        );
        project.ask("run flow.yaml --restart", 0);
        assert_eq!(project.ran(), "seed use tidy seed use tidy");
    }
}

#[test]
fn a_cleanup_that_had_nothing_to_undo_stops_nothing_and_a_rollback_does_not_forget_one() {
    let project = Phased::new(
        "phases: [{ id: a, steps: [STEP(name: a, unless: broken)] }, { id: b }]\ncleanup: [STEP(name: tidy)]",
    );
    project.write("broken", "");
    project.run(1);
    std::fs::remove_file(project.path("broken")).unwrap();
    project.run(0);
    project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(project.refusal("run flow.yaml"), "run_cleaned");
}

#[test]
fn runs_of_one_flow_are_apart_and_only_one_process_drives_each() {
    let project = Phased::new(
        "phases: [{ id: one, advance: 'kind:phase', steps: [STEP(name: a, until: '{{input:go}}')] }]",
    );
    let first = project.start(&["run", "flow.yaml", "--input", r#"{"go":"go"}"#]);
    wait_until("the step has begun", || project.ran() == "a");
    for line in [
        "run flow.yaml",
        "run flow.yaml --restart",
        "phase advance flow.yaml",
        "phase rollback flow.yaml --to one",
    ] {
        assert_eq!(project.refusal(line), "run_busy", "{line}");
    }
    project.decide("phase_approved");
    project.ask(r#"run flow.yaml --run other --input {"go":"ran.log"}"#, 3);
    project.write("go", "");
    first.finish().exits(0);
    assert_eq!(project.ask("phase show flow.yaml --run other", 0)["phase"], "one");
}

#[test]
fn a_saved_document_keeps_its_depth_and_its_secrets_stay_masked() {
    let project = Phased::new(
        "phases:
  - { id: one, advance: 'kind:phase', steps: [STEP(name: a, value: '{{secret:S}}'), { script: { path: deep.mjs } }] }
  - { id: two, steps: [{ script: { path: use.mjs, input: '{{output:}}' } }, { decide: { type: phase_skipped, subject: '{{output:a}}' } }] }",
    );
    project.write(
        "deep.mjs",
        "output.deep = 0; for (let n = 1; n < 512; n++) output.deep = [output.deep];",
    );
    project.write(
        "use.mjs",
        "console.log(input.a); output.seen = [input.a.length, JSON.stringify(input.deep).length];",
    );
    project.write("../policy.yaml", "secrets: { S: {} }\nallow: { read: [.], write: [.] }");
    let run = |exit| {
        let mut command =
            project.command(&["run", "flow.yaml", "--json", "--policy", "../policy.yaml"]);
        Finished::from_command(command.env("STEPWELL_SECRET_S", "tr0ub4dor")).exits(exit)
    };
    run(3);
    // The reviewer does not have the secret, and needs none.
    project.decide("phase_approved");
    let done = run(0);
    assert_eq!(done.json()["output"]["seen"], json!([9, 1023]));
    assert!(!done.stdout.contains("tr0ub4dor"));
    assert_eq!(project.show()["decisions"][1]["subject"], "{{secret:S}}");
}

#[test]
fn a_plain_flow_has_no_saved_runs() {
    let project = Phased::new("steps: [STEP(name: a)]");
    for line in ["phase show flow.yaml", "phase meta flow.yaml"] {
        assert_eq!(project.refusal(line), "no_phases", "{line}");
    }
    project.ask("run flow.yaml --restart", 2);
    project.run(0);
    assert!(!project.path(".stepwell").exists());
}
