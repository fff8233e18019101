//! `each`, `retry` and nested flows in a run that is resumed.

use rustix::process::Signal;
use serde_json::json;

use super::{Phased, each};
use crate::support::wait_until;

#[test]
fn a_resumed_each_repeats_no_finished_item_or_step_even_if_its_file_is_edited() {
    let project = Phased::new(
        "phases:
  - id: one
    steps:
      - each: { file: rows.csv }
        as: all
        steps: [STEP(name: '{{item:id}}1'), STEP(name: '{{item:id}}2', unless: 'broken-{{item:id}}', value: '{{output:last}}')]
      - STEP(name: after)",
    );
    project.write("rows.csv", "id\na\nb\nc\n");
    project.write("broken-b", "");
    assert_eq!(project.run(1)["failed"], 1);
    std::fs::remove_file(project.path("broken-b")).unwrap();
    project.write("rows.csv", "id\nnew\na\nb\nc\n");
    let all = &project.run(0)["output"]["all"];
    assert_eq!(project.ran(), "a1 a2 b1 b2 c1 c2 new1 new2 b2 after");
    assert_eq!(each(all, "last"), json!(["new2", "a2", "b2", "c2"]));
    assert_eq!(all[2], json!({ "last": "b2", "b1": true, "b2": "b1" }));
    assert_eq!(&project.run(0)["output"]["all"], all);
}

#[test]
fn items_that_were_killed_are_repeated_only_when_asked() {
    let project = Phased::new(
        "phases: [{ id: one, steps: [{ each: [ran.log, go, go], jobs: 2, steps: [STEP(name: x, until: '{{item:}}')] }] }]",
    );
    let running = project.start(&["run", "flow.yaml"]);
    wait_until("the last two items have begun", || project.ran() == "x x x");
    running.signal(Signal::KILL);
    running.finish();
    project.write("go", "");
    assert_eq!(project.run(1)["steps"][0]["failure"]["error_code"], "step_interrupted");
    project.ask("run flow.yaml --retry-step", 0);
    assert_eq!(project.ran(), "x x x x x");
}

#[test]
fn a_retry_is_saved_whole_once_it_passes_and_decides_once() {
    let project = Phased::new(
        "phases:
  - id: one
    advance: kind:phase
    steps: [{ retry: { times: 2 }, steps: [{ decide: { type: phase_skipped } }, STEP(name: a), STEP(name: b, unless: broken)] }]",
    );
    project.write("broken", "");
    project.run(1);
    assert_eq!(project.show()["decisions"], json!([]));
    std::fs::remove_file(project.path("broken")).unwrap();
    project.run(3);
    assert_eq!(project.run(3)["output"], json!({ "last": "b", "a": true, "b": true }));
    assert_eq!(project.ran(), "a b a b a b");
    assert_eq!(each(&project.show()["decisions"], "type"), json!(["phase_skipped"]));
}

#[test]
fn a_flow_with_its_own_document_resumes_with_it() {
    let project = Phased::new(
        "steps: [STEP(name: a, value: '{{input:n}}'), STEP(name: b, unless: broken, value: '{{output:a}}')]",
    );
    project.write("inner.yaml", project.read("flow.yaml"));
    project.edit("phases: [{ id: one, steps: [{ run: inner, input: { n: 7 }, as: inner }] }]");
    project.write("broken", "");
    assert_eq!(project.run(1)["output"], json!({}));
    std::fs::remove_file(project.path("broken")).unwrap();
    assert_eq!(project.run(0)["output"], json!({ "inner": { "last": "b", "a": 7, "b": 7 } }));
    assert_eq!(project.ran(), "a b b");
}
