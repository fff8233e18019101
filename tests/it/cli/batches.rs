//! Folders, and several flows in one command.

use serde_json::Value;

use super::for_people::without_times;
use crate::support::Project;

fn folder() -> Project {
    Project::with(&[
        ("flows/a.yaml", "steps: [{ wait: 1 }, { echo: from a }]"),
        ("flows/b.yml", "steps: [{ assert: { value: 1, equals: 2 } }]"),
        ("flows/notes.txt", ""),
        (".stepwell/flows/named.yaml", "steps: [{ wait: 1 }]"),
    ])
}

fn each<'a>(batch: &'a Value, key: &str) -> Vec<&'a Value> {
    batch["flows"].as_array().unwrap().iter().map(|flow| &flow[key]).collect()
}

#[test]
fn several_flows_are_one_document_in_the_order_named() {
    for jobs in ["1", "3"] {
        let batch =
            folder().stepwell(&["run", "named", "flows", "--json", "--jobs", jobs]).exits(1).json();
        assert_eq!(
            each(&batch, "file"),
            [".stepwell/flows/named.yaml", "flows/a.yaml", "flows/b.yml"]
        );
        assert_eq!(each(&batch, "ok"), [true, true, false]);
        assert_eq!(
            (&batch["ok"], &batch["passed"], &batch["failed"]),
            (&false.into(), &2.into(), &1.into())
        );
    }
}

#[test]
fn a_folder_of_one_flow_is_still_a_batch() {
    let batch = folder().stepwell(&["run", ".stepwell/flows", "--json"]).exits(0).json();
    assert_eq!(each(&batch, "flow"), ["named"]);
}

#[test]
fn a_flow_and_a_folder_of_one_name_are_told_apart_within_the_project() {
    let project = Project::with(&[
        ("app/all.yaml", "steps: [{ echo: file }]"),
        ("app/all/a.yaml", "steps: [{ echo: a }]"),
    ]);
    let batch = project.stepwell(&["run", "all/", "--project", "app", "--json"]).exits(0).json();
    assert_eq!(each(&batch, "file"), ["app/all/a.yaml"]);
    assert_eq!(
        project.stepwell(&["run", "all", "--project", "app", "--json"]).exits(0).json()["flow"],
        "all"
    );
}

#[test]
fn a_person_is_told_which_flows_failed() {
    insta::assert_snapshot!(without_times(&folder().stepwell(&["run", "flows"]).exits(1).stdout));
}

#[test]
fn one_bad_flow_keeps_all_from_running() {
    let project = folder();
    project.write("flows/c.yaml", "steps: [{ ehco: hi }]");
    project.write("flows/d.yaml", "steps: 5");
    for jobs in ["1", "4"] {
        let done = project.stepwell(&["run", "flows", "--jobs", jobs]).exits(2);
        assert!(done.stdout.is_empty() && done.stderr.contains("flows/c.yaml:1:11"), "{done:?}");
    }
}

#[test]
fn jobs_run_flows_at_once_and_keep_their_lines_apart() {
    // Neither flow can end until the other has begun.
    let meet = "import fs from 'node:fs'; fs.writeFileSync(input.own, '');
        while (!fs.existsSync(input.other)) await new Promise((r) => setTimeout(r, 5));";
    let flow = |own: &str, other: &str| {
        let script = format!(
            "{{ path: ../meet.mjs, input: {{ own: {own}, other: {other} }}, allow: {{ read: [.], write: [.] }} }}"
        );
        format!("steps: [{{ echo: {own} }}, {{ script: {script} }}, {{ echo: {own} }}]")
    };
    let project = Project::with(&[
        ("meet.mjs", meet),
        ("flows/a.yaml", &flow("a", "b")),
        ("flows/b.yaml", &flow("b", "a")),
    ]);
    let shown = project.stepwell(&["run", "flows", "--jobs", "2"]).exits(0).stdout;
    let said: String = shown.lines().filter_map(|line| line.strip_prefix("  » ")).collect();
    assert!(said == "aabb" || said == "bbaa", "{shown}");
}
