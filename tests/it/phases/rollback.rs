//! What a rollback undoes, and what it must never delete.

use serde_json::json;

use super::{Phased, each};

#[test]
fn a_rollback_undoes_later_phases_and_keeps_the_target() {
    let project = Phased::new(
        "phases:
  - id: a
    steps: [STEP(name: a, make: a.out)]
    artifacts_out: [a.out]
    prerequisites: [{ decision_exists: read }]
    advance: kind:phase
  - { id: b, steps: [STEP(name: b, make: b.out), { decide: { type: read, subject: again } }], artifacts_out: [b.out, unmade] }
  - { id: c, steps: [STEP(name: c, make: c.out)], artifacts_out: [./c.out], advance: 'kind:phase' }",
    );
    project.run(3);
    assert_eq!(project.refusal("phase rollback flow.yaml --to b"), "phase_not_reached");
    assert_eq!(project.refusal("phase rollback flow.yaml --to z"), "phase_unknown");
    project.decide("read");
    project.decide("phase_approved");
    project.run(3);

    let before = project.show();
    let mut foretold = project.ask("phase rollback flow.yaml --to a --dry-run", 0);
    assert!(project.show() == before && project.path("b.out").exists());
    foretold["dry_run"] = false.into();
    let done = project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(done, foretold);
    assert_eq!(
        (&done["deleted"], each(&done["withdrawn"], "type")),
        (&json!(["b.out", "c.out"]), json!(["phase_approved", "read"]))
    );
    assert_eq!(
        ["a.out", "b.out", "c.out"].map(|name| project.path(name).exists()),
        [true, false, false]
    );

    let status = project.show();
    assert_eq!(
        (&status["phase"], each(&status["decisions"], "type")),
        (&json!("a"), json!(["read"]))
    );
    let withdrawn: Vec<_> = status["history"]
        .as_array()
        .unwrap()
        .iter()
        .map(|made| made["withdrawn_at"].is_string())
        .collect();
    assert_eq!(withdrawn, [false, true, true]);
    assert_eq!(project.run(3)["output"], json!({ "last": "a", "a": true }));
    project.decide("phase_approved");
    project.run(3);
    assert_eq!(project.ran(), "a b c b c");
}

#[test]
fn an_artifact_that_could_never_be_deleted_is_refused() {
    for path in [
        "../outside",
        "/tmp/outside",
        "out/../..",
        ".",
        ".git",
        "out/.env.local",
        ".stepwell/flows",
        ".mcp.json",
    ] {
        let project =
            Phased::new(&format!("phases: [{{ id: a }}, {{ id: b, artifacts_out: ['{path}'] }}]"));
        assert_eq!(
            project.refusal("phase rollback flow.yaml --to a --dry-run"),
            "artifact_refused",
            "{path}"
        );
    }
}

#[test]
fn a_rollback_deletes_only_what_this_runs_later_phases_made() {
    let project = Phased::new(
        "phases:
  - { id: a, steps: [STEP(name: a, make: docs/early)] }
  - id: b
    steps: [STEP(name: b, make: docs/made), STEP(name: b, make: docs/edited), STEP(name: b, make: docs/overwritten)]
    artifacts_out: [docs, empty]
  - { id: c, steps: [STEP(name: c, make: docs/made)] }",
    );
    project.write("docs/guide.md", "by hand");
    project.write("docs/overwritten", "by hand");
    std::fs::create_dir(project.path("empty")).unwrap();
    let never_ran = project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(never_ran["deleted"], json!([]));
    assert_eq!(
        each(&never_ran["spared"], "path"),
        json!(["docs/guide.md", "docs/overwritten", "empty"])
    );

    project.run(0);
    project.ask("run flow.yaml --restart", 0);
    project.write("docs/later.md", "by hand");
    project.write("docs/edited", "by hand");
    assert_eq!(project.ask("phase rollback flow.yaml --to a --run other", 0)["deleted"], json!([]));
    let done = project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(done["deleted"], json!(["docs/made"]));
    let spared = [
        "docs/early",
        "docs/edited",
        "docs/guide.md",
        "docs/later.md",
        "docs/overwritten",
        "empty",
    ];
    assert_eq!(each(&done["spared"], "path"), json!(spared));
    assert!(
        spared.iter().all(|name| project.path(name).exists())
            && !project.path("docs/made").exists()
    );
}

#[test]
fn a_rollback_follows_no_link_and_spares_what_is_protected_or_still_needed() {
    let project = Phased::new(
        "phases:
  - { id: a, artifacts_out: [out/plan.json, both] }
  - id: b
    steps: [{ script: { path: make.mjs, backend: node } }]
    artifacts_out: [out, both, whole, away/file, near/file, link, flow.yaml]",
    );
    let kept = [
        "../outside/file",
        "data/file",
        "out/plan.json",
        "out/sub/.env",
        "out/.git/config",
        "both",
    ];
    let files = json!([&kept[..], &["out/result", "out/sub/result", "whole/sub/file"]].concat());
    let links = json!({ "away": "../outside", "near": "data", "link": "data/file", "whole/inner": "../data" });
    let script = format!(
        "import fs from 'node:fs'; import path from 'node:path';
         for (const name of {files}) {{ fs.mkdirSync(path.dirname(name), {{ recursive: true }}); fs.writeFileSync(name, 'x'); }}
         for (const [name, target] of Object.entries({links})) fs.symlinkSync(target, name);"
    );
    project.write("make.mjs", script);
    project.run(0);
    let done = project.ask("phase rollback flow.yaml --to a", 0);
    assert_eq!(done["deleted"], json!(["out/sub/result", "out/result", "whole"]));
    let spared = [
        "out/.git",
        "out/plan.json",
        "out/sub/.env",
        "both",
        "away/file",
        "near/file",
        "link",
        "flow.yaml",
    ];
    assert_eq!(each(&done["spared"], "path"), json!(spared));
    assert!(kept.iter().all(|name| project.read(name) == "x"));
    assert!(
        ["out/result", "out/sub/result", "whole"].iter().all(|name| !project.path(name).exists())
    );
}
