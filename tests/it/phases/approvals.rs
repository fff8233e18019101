//! An approval is tied to the files that it approved.

use serde_json::json;

use super::{Phased, each};

const PLAN: &str = "phases:
  - { id: plan, steps: [STEP(name: '{{run:id}}', make: plan.out)], artifacts_out: [plan.out], advance: reviewer_decide }
  - { id: apply, steps: [STEP(name: apply, unless: broken)] }";

#[test]
fn another_runs_plan_is_not_applied_under_this_runs_approval() {
    let project = Phased::new(PLAN);
    project.ask("run flow.yaml --run prod", 3);
    project.decide("phase_approved --reviewer qa --run prod");
    project.ask("run flow.yaml --run staging", 3);
    let gate = &project.ask("run flow.yaml --run prod", 3)["gate"];
    assert_eq!(
        gate["unmet"][0]["reason"],
        "an earlier approval was withdrawn, since `plan.out` has changed"
    );
    let status = project.ask("phase show flow.yaml --run prod", 0);
    assert_eq!(
        (&status["decisions"], &status["history"][0]["withdrawn_because"]),
        (&json!([]), &json!("`plan.out` has changed"))
    );
    assert_eq!(project.ran(), "prod staging");
}

#[test]
fn a_gate_that_was_passed_closes_again_and_no_finished_step_is_repeated() {
    let project =
        Phased::new(&PLAN.replace("[STEP(name: apply", "[STEP(name: first), STEP(name: apply"));
    project.run(3);
    project.decide("phase_approved --reviewer qa");
    project.write("broken", "");
    project.run(1);
    std::fs::remove_file(project.path("broken")).unwrap();
    project.write("plan.out", "edited");
    assert_eq!(project.run(3)["gate"]["phase"], "plan");
    project.decide("phase_approved --reviewer qa");
    assert_eq!(project.run(0)["output"]["first"], true);
    assert_eq!(project.ran(), "default first apply apply");
}

#[test]
fn an_approval_covers_earlier_phases_folders_and_validated_files() {
    for (changed, closes) in
        [("out/new", true), ("out/sub/a", true), ("checked.json", true), ("unrelated", false)]
    {
        let project = Phased::new(
            "phases:
  - { id: plan, artifacts_out: [out], prerequisites: [{ file_validates: [checked.json, schema.json] }] }
  - { id: review, prerequisites: [{ decision_exists: signed }] }",
        );
        for name in ["out/sub/a", "checked.json", "schema.json"] {
            project.write(name, "{}");
        }
        project.run(3);
        project.decide("signed");
        project.write(changed, "[]");
        project.ask("phase advance flow.yaml", if closes { 3 } else { 0 });
    }
}

#[test]
fn the_runs_own_later_steps_and_rollbacks_withdraw_nothing() {
    let project = Phased::new(
        "phases:
  - { id: a, artifacts_out: [out], advance: 'kind:phase' }
  - { id: b }
  - { id: c, steps: [STEP(name: c, make: out/c)], artifacts_out: [out/c], advance: 'kind:phase' }",
    );
    project.write("out/plan", "");
    project.decide("phase_approved");
    project.run(3);
    assert_eq!(project.run(3)["gate"]["phase"], "c");
    assert_eq!(project.ask("phase rollback flow.yaml --to b", 0)["deleted"], json!(["out/c"]));
    assert_eq!(each(&project.show()["decisions"], "type"), json!(["phase_approved"]));
}

#[test]
fn runs_keep_their_files_apart_by_their_ids() {
    let project = Phased::new(
        "phases:
  - { id: start }
  - id: plan
    steps: [STEP(name: '1', make: '{{run:id}}.json')]
    artifacts_out: ['{{run:id}}.json']
    prerequisites: [{ file_validates: ['{{run:id}}.json', schema.json] }]
    advance: kind:phase",
    );
    project.write("schema.json", r#"{ "type": "integer" }"#);
    project.ask("run flow.yaml --run prod", 3);
    project.decide("phase_approved --run prod");
    project.ask("run flow.yaml --run staging", 3);
    assert_eq!(
        project.ask("phase rollback flow.yaml --to start --run staging", 0)["deleted"],
        json!(["staging.json"])
    );
    project.ask("run flow.yaml --run prod", 0);
    for id in ["../up", ".env", "a/b"] {
        assert_eq!(project.refusal(&format!("run flow.yaml --run {id}")), "invalid_value", "{id}");
    }
}
