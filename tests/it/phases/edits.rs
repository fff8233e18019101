//! The file is the only source of truth.

use serde_json::json;

use super::{Phased, each};

const A: &str = "{ id: a, steps: [STEP(name: a)], artifacts_out: [a.out] }";
const B: &str = "{ id: b, steps: [STEP(name: b)], prerequisites: [{ decision_exists: go }] }";
const C: &str = "{ id: c, steps: [STEP(name: c)] }";
const NEW: &str = "{ id: new, steps: [STEP(name: new)] }";

fn phases(list: &[&str]) -> String {
    format!("phases: [{}]", list.join(", "))
}

/// A run that has passed `a` and waits at the gate of `b`.
fn waiting() -> Phased {
    let project = Phased::new(&phases(&[A, B, C]));
    project.run(3);
    project
}

#[test]
fn an_edit_of_the_file_alone_changes_meta() {
    let project = Phased::new(&phases(&[A, B]));
    let meta = || project.ask("phase meta flow.yaml", 0);
    let before = meta();
    assert_eq!(
        (&before["max_phase"], &before["decision_min_phase"]),
        (&json!(2), &json!({ "go": 2 }))
    );
    assert_eq!(each(&before["phases"], "artifacts_out"), json!([["a.out"], []]));
    project.edit(&phases(&[C, A, B]));
    let after = meta();
    assert_eq!(
        (&after["max_phase"], &after["decision_min_phase"]),
        (&json!(3), &json!({ "go": 3 }))
    );
    assert_eq!(each(&after["phases"], "id"), json!(["c", "a", "b"]));
    project.show();
    assert!(!project.path(".stepwell").exists());
}

#[test]
fn a_name_stays_text_in_the_drawing() {
    let project = Phased::new(
        r#"phases: [{ id: end, name: "\"]-->x<b>\n`", advance: "kind:phase" }, { id: b }]"#,
    );
    let drawing = project.stepwell(&["phase", "meta", "flow.yaml", "--mermaid"]).exits(0).stdout;
    let wanted = [
        "flowchart TD",
        r##"  p1["end: #34;#93;--#62;x#60;b#62;#10;#96;"]"##,
        r#"  p1 -->|"kind:phase"| p2"#,
        r#"  p2["b"]"#,
        "  p2 --> done([done])",
    ];
    assert_eq!(drawing.lines().collect::<Vec<_>>(), wanted);
}

#[test]
fn what_lies_ahead_may_be_added_reordered_or_merged() {
    let merged = "{ id: b, name: Renamed, steps: [STEP(name: b), STEP(name: c)] }";
    for (list, ran) in [
        (&[A, B, NEW, C][..], "a b new c"),
        (&[A, B, C, NEW], "a b c new"),
        (&[A, merged], "a b c"),
    ] {
        let project = waiting();
        project.decide("go");
        project.edit(&phases(list));
        project.run(0);
        assert_eq!(project.ran(), ran);
    }
}

#[test]
fn an_edit_that_contradicts_the_run_is_reported_and_changes_nothing() {
    let project = waiting();
    let (longer, changed) =
        (A.replace(")]", "), { wait: 1 }]"), B.replace("name: b", "name: other"));
    for list in [
        &[NEW, A, B][..],
        &[A, NEW, B],
        &[B, A],
        &[A, C],
        &[A],
        &[&longer, B],
        &[A, &changed],
        &[A, "{ id: b }"],
    ] {
        project.edit(&phases(list));
        for line in
            ["run flow.yaml", "phase show flow.yaml", "phase decide flow.yaml phase_approved"]
        {
            let rejection = project.ask(line, 2);
            assert_eq!(
                (&rejection["error_code"], &rejection["detail"]["file"]),
                (&json!("run_conflict"), &json!("flow.yaml"))
            );
        }
    }
    project.edit(&phases(&[A, B, C]));
    assert_eq!((project.show()["phase"].take(), project.ran()), (json!("b"), "a b".to_owned()));
}

#[test]
fn a_rollback_or_a_restart_settles_a_conflict() {
    for (settle, exit, ran) in [
        ("phase rollback flow.yaml --to a", 0, "a b new b"),
        ("run flow.yaml --restart", 3, "a b a new b"),
    ] {
        let project = waiting();
        project.edit(&phases(&[A, NEW, B]));
        assert!(project.run(2)["recovery"].as_str().unwrap().contains(settle));
        project.ask(settle, exit);
        project.run(3);
        assert_eq!(project.ran(), ran);
    }
}
