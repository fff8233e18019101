//! Nothing that was acknowledged is lost.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use rustix::process::Signal;
use serde_json::json;

use super::{FLOW, assert_says, document, record, started};
use crate::support::{Project, wait_until};

const MARK: &str = "output[input] = true;";

fn marks(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut names = Vec::from_iter(names);
    names.sort();
    names
}

fn replayed_marks(project: &Project) -> Vec<String> {
    let report = project.stepwell(&["run", "shop", "--json"]).exits(0).json();
    marks(report["output"].as_object().unwrap().keys().cloned())
}

#[test]
fn processes_that_append_at_once_lose_nothing() {
    let project = started();
    project.write("mark.mjs", MARK);
    let names = marks((0..8).map(|number| format!("m{number}")));
    let start = |name: &String| {
        project.start(&[
            "record",
            "script",
            "shop",
            "mark.mjs",
            "--input",
            &json!(name).to_string(),
            "--json",
        ])
    };
    let running: Vec<_> = names.iter().map(start).collect();
    let mut counts: Vec<_> = running
        .into_iter()
        .map(|each| each.finish().exits(0).json()["stepCount"].as_u64().unwrap())
        .collect();
    counts.sort();
    assert_eq!(counts, [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(replayed_marks(&project), names);
}

#[test]
fn a_recorder_killed_at_any_moment_leaves_every_acknowledged_step() {
    const KILLS: u32 = 40;
    let project = started();
    project.write("mark.mjs", MARK);
    let add = |name: &str| {
        project.start(&[
            "record",
            "script",
            "shop",
            "mark.mjs",
            "--input",
            &json!(name).to_string(),
            "--json",
        ])
    };
    add("warm").finish().exits(0);
    let began = Instant::now();
    add("timed").finish().exits(0);
    // The time only spreads the kills over a whole invocation. What is asserted holds wherever they
    // fall.
    let whole = began.elapsed();

    let mut acknowledged = vec!["warm".to_owned(), "timed".to_owned()];
    for kill in 0..KILLS {
        let name = format!("m{kill}");
        let running = add(&name);
        std::thread::sleep(whole * kill / (KILLS * 4 / 5));
        running.signal(Signal::KILL);
        if running.finish().try_json().is_ok_and(|answer| answer["recorded"] == true) {
            acknowledged.push(name);
        }
        stepwell_flows::outline(&project.read(FLOW)).unwrap();
    }
    let in_file = replayed_marks(&project);
    assert!(
        acknowledged.iter().all(|name| in_file.contains(name)),
        "{acknowledged:?} are not all in {in_file:?}"
    );
    let remembered = document(&record(&project, &["echo", "shop", "still recording"], 0));
    assert_eq!(marks(remembered.as_object().unwrap().keys().cloned()), in_file);
    assert_eq!(std::fs::read_dir(project.path(".stepwell/flows")).unwrap().count(), 1);
}

#[test]
fn an_edit_made_while_a_step_runs_is_kept_or_reported() {
    let project = started();
    project.write(
        "edit.mjs",
        format!(r#"import fs from "node:fs"; fs.appendFileSync("{FLOW}", input);"#),
    );
    record(
        &project,
        &["script", "shop", "edit.mjs", "--backend", "node", "--input", r##""# mine\n""##],
        0,
    );
    assert!(project.read(FLOW).ends_with("\n# mine\n"));

    let unsaved = record(
        &project,
        &["script", "shop", "edit.mjs", "--backend", "node", "--input", r#""]""#],
        1,
    );
    assert_eq!(
        (&unsaved["failure"]["error_code"], &unsaved["failure"]["ran"]),
        (&json!("step_not_saved"), &json!("yes"))
    );
    assert_says(&unsaved["message"], "It ran");
    assert_eq!(record(&project, &["echo", "shop", "next"], 2)["detail"]["file"], FLOW);
}

#[test]
fn an_interrupted_step_is_not_recorded() {
    let project = started();
    project.write(
        "stall.mjs",
        r#"import fs from "node:fs"; fs.writeFileSync("began", ""); setInterval(() => {}, 1000);"#,
    );
    let running = project.start(&[
        "record",
        "script",
        "shop",
        "stall.mjs",
        "--allow-write",
        "began",
        "--json",
    ]);
    wait_until("the script has begun", || project.path("began").exists());
    running.signal(Signal::INT);
    assert_eq!(running.finish().exits(130).json()["failure"]["kind"], "cancelled");
    assert_eq!(project.read(FLOW), "steps: []\n");
}

#[test]
fn a_flow_keeps_its_link_its_mode_and_its_line_ends() {
    let project = Project::with(&[("real.yaml", "\u{feff}steps:\r\n  - wait: 1\r\n")]);
    project.link(FLOW, "../../real.yaml");
    std::fs::set_permissions(project.path("real.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
    record(&project, &["start", "shop", "--append"], 0);
    record(&project, &["step", "shop", "- wait: 2"], 0);
    assert!(project.path(FLOW).is_symlink());
    assert_eq!(project.read("real.yaml"), "\u{feff}steps:\r\n  - wait: 1\r\n  - wait: 2\r\n");
    assert_eq!(project.path("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
