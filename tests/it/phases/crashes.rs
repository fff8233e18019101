//! SIGKILL in a step, a decision and a rollback. Nothing that was acknowledged may be lost.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use super::{Phased, each};
use crate::support::wait_until;

/// A kill cannot be placed exactly, so it is tried until one has landed where it was meant to.
const ATTEMPTS: usize = 300;

/// Runs a command and kills it as soon as `now` holds. Returns whether it had answered by then.
fn kill_when(project: &Phased, args: &[&str], now: impl Fn() -> bool) -> bool {
    let mut child = project.command(args).stdout(Stdio::piped()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() && !now() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    !child.wait_with_output().unwrap().stdout.is_empty()
}

#[test]
fn a_step_that_was_killed_is_repeated_only_when_asked() {
    for backend in ["sandbox", "node"] {
        let project = Phased::new(
            "phases:
  - id: one
    steps: [STEP(name: a), { decide: { type: phase_skipped } }, STEP(name: b, until: go), STEP(name: c)]
cleanup: [STEP(name: tidy)]",
        );
        let running = project.start(&["run", "flow.yaml", "--backend", backend]);
        wait_until("the second script has begun", || project.ran() == "a b");
        running.signal(Signal::KILL);
        running.finish();
        wait_until("the script has gone too", || !project.is_in_use());
        project.write("go", "");

        for _ in 0..2 {
            let report = project.run(1);
            let failure = &report["steps"][0]["failure"];
            assert_eq!(
                [&failure["error_code"], &failure["ran"], &failure["disposition"]],
                ["step_interrupted", "unknown", "inspect"]
            );
            assert_eq!(
                (&report["output"]["last"], each(&report["steps"], "status")),
                (&json!("a"), json!(["error", "skip"]))
            );
        }
        assert!(project.show()["unmet"][0]["command"].as_str().unwrap().ends_with("--retry-step"));
        project.ask("run flow.yaml --retry-step", 0);
        assert_eq!(project.ran(), "a b b c tidy");
        assert_eq!(each(&project.show()["decisions"], "type"), json!(["phase_skipped"]));
    }
}

#[test]
fn a_step_that_was_cancelled_has_reported_and_needs_no_flag() {
    let project =
        Phased::new("phases: [{ id: one, steps: [STEP(name: a), STEP(name: b, until: go)] }]");
    let running = project.start(&["run", "flow.yaml"]);
    wait_until("the second step has begun", || project.ran() == "a b");
    running.signal(Signal::INT);
    running.finish().exits(130);
    project.write("go", "");
    project.run(0);
    assert_eq!(project.ran(), "a b b");
}

#[test]
fn a_kill_during_a_decision_loses_none_that_was_acknowledged() {
    let project = Phased::new("phases: [{ id: one, prerequisites: [{ decision_exists: seen }] }]");
    // SQLite keeps this file only while a change is half made.
    let half_made = || project.path(".stepwell/state/state.db-journal").exists();
    let (mut acknowledged, mut landed) = (Vec::new(), 0);
    for attempt in 0..ATTEMPTS {
        let (safe, risked) = (format!("safe{attempt}"), format!("risked{attempt}"));
        project.decide(&format!("seen --subject {safe}"));
        acknowledged.push(safe);
        if kill_when(
            &project,
            &["phase", "decide", "flow.yaml", "seen", "--subject", &risked],
            half_made,
        ) {
            acknowledged.push(risked);
        }
        landed += usize::from(half_made());
        let saved = each(&project.show()["decisions"], "subject");
        assert!(
            acknowledged.iter().all(|subject| saved.as_array().unwrap().contains(&json!(subject))),
            "{saved}"
        );
        if landed == 3 {
            return;
        }
    }
    panic!("only {landed} kills landed inside a decision");
}

#[test]
fn after_a_kill_a_rollback_deletes_what_finished_steps_made_and_nothing_written_since() {
    let project = Phased::new(
        "phases: [{ id: a }, { id: b, steps: [STEP(name: b, make: out/made), STEP(name: c, until: go)], artifacts_out: [out] }]",
    );
    project.write("out/before", "");
    let running = project.start(&["run", "flow.yaml"]);
    wait_until("the second step has begun", || project.ran() == "b c");
    running.signal(Signal::KILL);
    running.finish();
    // File times are as coarse as the kernel's tick.
    std::thread::sleep(std::time::Duration::from_millis(20));
    project.write("out/since", "");
    let done = project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(
        (&done["deleted"], each(&done["spared"], "path")),
        (&json!(["out/made"]), json!(["out/before", "out/since"]))
    );
}

#[test]
fn a_rollback_that_was_killed_is_completed_before_the_run_goes_on() {
    let project = Phased::new(
        "phases:
  - { id: a, steps: [STEP(name: a, make: a.out)], artifacts_out: [a.out], advance: 'kind:phase' }
  - { id: b, steps: [{ script: { path: many.mjs, backend: node } }], artifacts_out: [out] }",
    );
    let many = "import fs from 'node:fs'; fs.mkdirSync('out');
        for (let n = 0; n < 3000; n++) fs.writeFileSync(`out/${String(n).padStart(4, '0')}`, '');";
    project.write("many.mjs", many);
    project.run(3);
    for _ in 0..ATTEMPTS {
        project.decide("phase_approved");
        project.run(0);
        kill_when(&project, &["phase", "rollback", "flow.yaml", "--to", "a"], || {
            !project.path("out/0000").exists()
        });
        let landed = project.path("out").exists();

        let status = project.show();
        assert_eq!((&status["phase"], &status["decisions"]), (&json!("a"), &json!([])));
        assert!(!landed || status["rolling_back_to"] == "a");
        assert_eq!(project.run(3)["output"], json!({ "last": "a", "a": true }));
        assert!(project.path("a.out").exists() && !project.path("out").exists());
        if landed {
            return;
        }
    }
    panic!("no kill landed inside a rollback");
}
