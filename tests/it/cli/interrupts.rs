//! Ctrl-C and SIGTERM.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Project, Running, wait_until};

/// Says that it has begun by making the file that `input` names, and then spins.
const SPIN: &str = "import fs from 'node:fs'; fs.writeFileSync(input, ''); for (;;);";

fn spin(name: &str) -> String {
    format!(
        "{{ script: {{ path: spin.mjs, input: {name}, timeout: 600000, allow: {{ write: [.] }} }} }}"
    )
}

fn signal_at(project: &Project, running: &Running, file: &str, signal: Signal) {
    wait_until(&format!("the script makes {file}"), || project.path(file).exists());
    running.signal(signal);
}

fn statuses(report: &Value) -> Vec<&Value> {
    report["steps"].as_array().unwrap().iter().map(|step| &step["status"]).collect()
}

#[test]
fn the_first_cancels_the_step_runs_cleanup_and_still_reports() {
    for (backend, signal) in [
        ("sandbox", Signal::INT),
        ("node", Signal::INT),
        ("sandbox", Signal::TERM),
        ("sandbox", Signal::HUP),
    ] {
        let flow = format!(
            "steps: [{}, {{ wait: 1 }}]\ncleanup: [{{ script: {{ path: tidy.mjs }} }}]",
            spin("begun")
        );
        let project = Project::with(&[
            ("spin.mjs", SPIN),
            ("tidy.mjs", "output.tidied = true;"),
            ("flow.yaml", &flow),
        ]);
        let running = project.start(&[
            "run",
            "flow.yaml",
            "--json",
            "--backend",
            backend,
            "--junit",
            "report.xml",
        ]);
        signal_at(&project, &running, "begun", signal);
        let report = running.finish().exits(130).json();
        assert_eq!(statuses(&report), ["error", "skip", "pass"]);
        assert_eq!(report["steps"][0]["failure"]["kind"], "cancelled");
        assert_eq!([&report["interrupted"], &report["output"]["tidied"]], [true, true]);
        assert!(project.read("report.xml").contains(r#"type="cancelled""#));
    }
}

#[test]
fn the_second_cancels_cleanup() {
    let flow = format!("steps: [{}]\ncleanup: [{}, {{ wait: 1 }}]", spin("begun"), spin("tidying"));
    let project = Project::with(&[("spin.mjs", SPIN), ("flow.yaml", &flow)]);
    let running = project.start(&["run", "flow.yaml", "--json"]);
    signal_at(&project, &running, "begun", Signal::INT);
    wait_until("cleanup has begun", || project.path("tidying").exists());
    std::thread::sleep(std::time::Duration::from_millis(600));
    running.signal(Signal::INT);
    assert_eq!(statuses(&running.finish().exits(130).json()), ["error", "error", "skip"]);
}

#[test]
fn a_signal_that_a_wrapper_repeats_does_not_cancel_cleanup() {
    let project =
        Project::with(&[("flow.yaml", "steps: [{ wait: 600000 }]\ncleanup: [{ wait: 700 }]")]);
    let running = project.start(&["run", "flow.yaml", "--json-stream"]);
    running.wait_for("600000 ms");
    // Two of one kind could be merged by the kernel.
    running.signal(Signal::INT);
    running.signal(Signal::TERM);
    let lines = running.finish().exits(130).stdout;
    let report: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(statuses(&report), ["error", "pass"]);
}

#[test]
fn a_hangup_stays_ignored_under_nohup() {
    let project = Project::with(&[("flow.yaml", "steps: [{ wait: 700 }]")]);
    let mut command = project.program("nohup");
    let running = Running::start(command.args([
        env!("CARGO_BIN_EXE_stepwell"),
        "run",
        "flow.yaml",
        "--json-stream",
    ]));
    running.wait_for("step_started");
    running.signal(Signal::HUP);
    running.finish().exits(0);
}

#[test]
fn flows_that_have_not_begun_never_do() {
    let (first, second) = (
        format!("steps: [{}]", spin("begun")),
        format!("steps: [{{ wait: 1 }}]\ncleanup: [{}]", spin("late")),
    );
    let project = Project::with(&[("spin.mjs", SPIN), ("a.yaml", &first), ("b.yaml", &second)]);
    let running = project.start(&["run", ".", "--json"]);
    signal_at(&project, &running, "begun", Signal::INT);
    let batch = running.finish().exits(130).json();
    assert_eq!(batch["flows"][1]["error_code"], "cancelled_before_start");
    assert!(!project.path("late").exists());
}
