//! Flows as a test suite: choosing them, and their names, items and attempts in reports.

use serde_json::{Value, json};

use super::for_people::without_times;
use crate::support::{Finished, Project, Server};

fn suite() -> Project {
    Project::with(&[
        ("t/a.yaml", "tags: [smoke, fast]\nsteps: [{ run: login, input: { user: ada } }]"),
        ("t/b.yaml", "tags: [slow]\nsteps: [{ each: { file: rows.yaml }, steps: [{ run: row }] }]"),
        ("t/row.yaml", "steps: [{ echo: '{{item:}}' }]"),
        ("t/login.yaml", "steps: [{ retry: { times: 1 }, steps: [{ echo: '{{input:user}}' }] }]"),
        ("t/rows.yaml", "[1, 2]"),
        (
            "t/deep/er/c.yaml",
            "tags: [smoke]\nsteps: [{ each: [1], as: all, steps: [{ wait: 0 }] }, { run: ../shared/show }]",
        ),
        ("t/deep/shared/show.yaml", "steps: [{ echo: '{{output:all}}' }]"),
        ("t/node_modules/x/flow.yaml", "steps: 5"),
        ("t/.github/ci.yml", "on: push"),
    ])
}

fn flows(batch: &Value) -> Vec<&Value> {
    batch["flows"].as_array().unwrap().iter().map(|flow| &flow["flow"]).collect()
}

/// The names of the test cases, in order.
fn case_names(xml: &str) -> Vec<String> {
    xml.split("<testcase name=\"")
        .skip(1)
        .map(|rest| rest[..rest.find('"').unwrap()].replace("&gt;", ">"))
        .collect()
}

#[test]
fn flows_are_chosen_by_depth_and_tag_and_their_parts_are_left_to_them() {
    let project = suite();
    for (flags, wanted, left_out) in [
        (&[][..], &["a", "b"][..], json!(1)),
        (&["--recursive"], &["a", "b", "c"], json!(null)),
        (&["-r", "--tag", "smoke"], &["a", "c"], json!(null)),
        (&["-r", "--tag", "smoke,slow", "--exclude-tag", "fast"], &["b", "c"], json!(null)),
    ] {
        for command in ["run", "check"] {
            let batch =
                project.stepwell(&[&[command, "t", "--json"], flags].concat()).exits(0).json();
            assert_eq!(flows(&batch), wanted, "{flags:?}");
            assert_eq!(batch["leftOut"], left_out);
        }
    }
    assert!(
        project.stepwell(&["run", "t"]).exits(0).stdout.contains("Left out 1 flow in subfolders")
    );
    assert!(project.stepwell(&["run", "t/deep"]).exits(2).stderr.contains("--recursive"));
}

#[test]
fn a_selection_that_matches_nothing_is_refused() {
    for flags in [
        &["--tag", "smoek"][..],
        &["--tag", "smoke", "--tag", "slwo"],
        &["--exclude-tag", "smoke,slow"],
    ] {
        let rejection =
            suite().stepwell(&[&["run", "t", "--json"], flags].concat()).exits(2).json();
        assert_eq!(rejection["error_code"], "nothing_selected", "{flags:?}");
    }
}

#[test]
fn a_run_that_was_already_complete_is_skipped() {
    let project = Project::with(&[("t/a.yaml", "phases: [{ id: a, steps: [{ wait: 0 }] }]")]);
    project.stepwell(&["run", "t"]).exits(0);
    let shown = project.stepwell(&["run", "t", "--junit", "report.xml"]).exits(0).stdout;
    assert!(shown.contains("1 flow: 0 passed, 1 skipped"), "{shown}");
    assert!(project.read("report.xml").contains("<skipped"));
    let batch = project.stepwell(&["run", "t", "--json"]).exits(0).json();
    assert_eq!(
        (&batch["skipped"], &batch["flows"][0]["alreadyComplete"]),
        (&json!(1), &json!(true))
    );
}

#[test]
fn a_flow_in_which_no_step_ran_is_skipped() {
    let unheld = "name: Same\nsteps: [{ when: { value: 1, equals: 2 }, steps: [{ wait: 0 }] }]";
    let project = Project::with(&[("t/a.yaml", "name: Same\nsteps: []"), ("t/b.yaml", unheld)]);
    let shown = project.stepwell(&["run", "t", "--junit", "report.xml"]).exits(0).stdout;
    assert!(shown.contains("2 flows: 0 passed, 2 skipped"), "{shown}");
    let xml = project.read("report.xml");
    assert!(
        xml.matches("<skipped").count() == 3
            && xml.contains(r#"<testsuite name="Same (t/b.yaml)""#),
        "{xml}"
    );
}

const NAMED: &str = r#"name: Stock <levels>
steps:
  - name: Wait for the count
    retry: { times: 3 }
    steps:
      - { name: Count, script: { path: count.mjs, allow: { write: [tries] } } }
      - { name: It is ready, assert: { value: "{{output:tries}}", greaterThan: 2 } }
  - each: { file: rows.csv }
    steps:
      - wait: 0
      - { name: "row {{item:sku}}", assert: { value: "{{item:qty}}", equals: 2 } }
cleanup:
  - { name: Rest, wait: 0 }
  - { name: Rest, wait: 0 }
"#;

fn named() -> Project {
    Project::with(&[
        ("flow.yaml", NAMED),
        ("rows.csv", "sku,qty\nA,1\nB,2\n"),
        (
            "count.mjs",
            "import fs from 'node:fs'; fs.appendFileSync('tries', 'x'); output.tries = fs.statSync('tries').size;",
        ),
    ])
}

#[test]
fn junit_has_a_case_for_each_item_flaky_runs_for_attempts_and_names_that_survive_an_insertion() {
    let project = named();
    project.stepwell(&["run", "flow.yaml", "--junit", "report.xml"]).exits(1);
    let xml = project.read("report.xml");
    let retried = ["Wait for the count > Count", "Wait for the count > It is ready"];
    let wanted =
        [&retried[..], &["each rows.csv > row A", "each rows.csv > row B", "Rest", "Rest (2)"]]
            .concat();
    assert_eq!(case_names(&xml), wanted);
    assert_eq!((xml.matches("<flakyFailure").count(), xml.matches("<failure").count()), (2, 1));
    assert!(xml.contains(r#"<testsuite name="Stock &lt;levels&gt;""#), "{xml}");

    project
        .write("flow.yaml", NAMED.replacen("steps:\n", "steps:\n  - { name: New, wait: 0 }\n", 1));
    project.stepwell(&["run", "flow.yaml", "--junit", "report.xml"]).exits(1);
    assert_eq!(case_names(&project.read("report.xml"))[1..], wanted);
}

#[test]
fn a_person_sees_names_attempts_and_items() {
    insta::assert_snapshot!(without_times(
        &named().stepwell(&["run", "flow.yaml"]).exits(1).stdout
    ));
}

#[test]
fn a_failed_scripts_requests_are_shown_to_people_and_in_junit() {
    let server = Server::start();
    let script = "await fetch(`http://${input}/status/401`, { method: 'POST' }); throw new Error('no login');";
    let project = Project::with(&[("login.mjs", script)]);
    let (host, input) = (server.host().to_string(), json!(server.host()).to_string());
    for backend in ["sandbox", "node"] {
        let flags = [
            "--backend",
            backend,
            "--input",
            &input,
            "--allow-net",
            &host,
            "--junit",
            "report.xml",
        ];
        let shown =
            project.stepwell(&[&["exec", "login.mjs"][..], &flags].concat()).exits(1).stdout;
        let request = format!("POST http://{host}/status/401 -> 401");
        assert!(shown.contains(&request), "{shown}");
        assert!(project.read("report.xml").contains(&request.replace('>', "&gt;")));
    }
}

#[test]
fn check_lists_what_a_flow_asks_for() {
    let project = Project::with(&[
        (".mcp.json", r#"{ "mcpServers": { "kit": { "command": "true" } } }"#),
        (
            "inner.yaml",
            "steps: [{ script: { code: '', backend: node, env: { T: '{{secret:KEY}}' } } }, { tool: kit/count }]",
        ),
        (
            "flow.yaml",
            "defaults: { allow: { net: ['{{env:HOST_NOT_SET:-a.test}}'] } }
steps: [{ script: { code: '', allow: { write: [out] } } }, { when: { value: 1, equals: 2 }, steps: [{ run: inner }] }]",
        ),
    ]);
    let check = |flags: &[&str]| {
        let mut command = project.command(&[&["check", "flow.yaml"], flags].concat());
        Finished::from_command(command.env("STEPWELL_SECRET_KEY", "made-up-value")).exits(0)
    };
    let wanted = json!({
        "backends": ["sandbox", "node"],
        "allow": { "net": ["a.test"], "write": ["out"] },
        "secrets": ["KEY"],
        "variables": ["HOST_NOT_SET"],
        "tools": ["kit/count"],
    });
    assert_eq!(check(&["--json"]).json()["asks"], wanted);
    let shown = check(&[]).stdout;
    assert!(
        shown.contains("  backends  node, sandbox\n  net       a.test\n")
            && shown.contains("  secrets   KEY\n"),
        "{shown}"
    );
}

#[test]
fn a_recovery_line_names_the_key_or_the_value() {
    for (flow, recovery) in [
        ("steps: [{ retry: { every: 5 }, steps: [{ wait: 0 }] }]", "Add the key `times`."),
        ("steps: 5", "Give a list."),
    ] {
        let rejection = Project::with(&[("flow.yaml", flow)])
            .stepwell(&["run", "flow.yaml", "--json"])
            .exits(2)
            .json();
        assert_eq!(rejection["recovery"], recovery);
    }
}
