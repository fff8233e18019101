//! Recording from the command line.

mod durability;
mod secrets;
mod tools;

use serde_json::{Value, json};

use crate::support::{Project, Server};

pub const FLOW: &str = ".stepwell/flows/shop.yaml";

/// A project with scripts to record and a tool server, `kit`.
pub fn shop() -> Project {
    let project = Project::with(&[
        ("seed.mjs", r#"console.log("seeding"); output.order = { id: 7, qty: input.qty ?? 1 };"#),
        ("price.mjs", "output.total = input.qty * 2.5;"),
        ("boom.mjs", r#"console.log("half way"); throw new Error("boom");"#),
        ("kit.mjs", include_str!("fixtures/tool-server.mjs")),
        (".mcp.json", r#"{ "mcpServers": { "kit": { "command": "node", "args": ["kit.mjs"] } } }"#),
    ]);
    project.add_packages();
    project
}

fn started() -> Project {
    let project = shop();
    record(&project, &["start", "shop"], 0);
    project
}

#[track_caller]
fn record(project: &Project, args: &[&str], code: i32) -> Value {
    project.stepwell(&[&["record"], args, &["--json"]].concat()).exits(code).json()
}

fn document(answer: &Value) -> Value {
    serde_json::from_str(answer["outputJson"].as_str().unwrap()).unwrap()
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text} lacks {part:?}");
}

#[test]
fn a_recorded_flow_replays_unedited_to_the_same_result() {
    let project = shop();
    record(&project, &["start", "shop", "--prerequisite", "the shop is up"], 0);
    let seeded = record(&project, &["script", "shop", "seed.mjs", "--input", r#"{"qty":4}"#], 0);
    assert_eq!(
        (&seeded["status"], &seeded["recorded"], &seeded["log"]),
        (&json!("pass"), &json!(true), &json!("seeding\n"))
    );
    assert_eq!(
        seeded["references"],
        json!(["{{output:order}}", "{{output:order.id}}", "{{output:order.qty}}"])
    );
    record(
        &project,
        &[
            "script",
            "shop",
            "price.mjs",
            "--backend",
            "node",
            "--input",
            r#"{"qty":"{{output:order.qty}}"}"#,
        ],
        0,
    );

    let failed = record(&project, &["script", "shop", "boom.mjs"], 1);
    assert_eq!(
        (&failed["recorded"], &failed["stepCount"], &failed["log"]),
        (&json!(false), &json!(2), &json!("half way\n"))
    );
    assert_says(&failed["message"], "It ran");

    record(
        &project,
        &[
            "tool",
            "shop",
            "kit/greet",
            "--args",
            r#"{"who":"order {{output:order.id}}"}"#,
            "--as",
            "said",
        ],
        0,
    );
    record(&project, &["step", "shop", "assert: { value: '{{output:total}}', equals: 10 }"], 0);
    assert_eq!(
        record(&project, &["echo", "shop", "{{output:said.greeting}}"], 0)["log"],
        "hello order 7\n"
    );
    let finished = record(&project, &["finish", "shop"], 0);
    assert_eq!((&finished["stepCount"], &finished["warnings"]), (&json!(5), &Value::Null));
    assert_eq!(
        project.read(FLOW),
        r#"executionPrerequisite: the shop is up
steps:
  - script:
      path: ../../seed.mjs
      input: { qty: 4 }
  - script:
      path: ../../price.mjs
      backend: node
      input: { qty: "{{output:order.qty}}" }
  - tool: kit/greet
    args: { who: "order {{output:order.id}}" }
    as: said
  - assert: { value: "{{output:total}}", equals: 10 }
  - echo: "{{output:said.greeting}}"
"#
    );
    let replayed = project.stepwell(&["run", "shop", "--json"]).exits(0).json();
    assert_eq!(replayed["output"], document(&finished));
    assert_eq!(replayed["output"]["said"], json!({ "greeting": "hello order 7" }));
    assert_eq!(
        record(&project, &["echo", "shop", "late"], 2)["error_code"],
        "recording_not_started"
    );
}

#[test]
fn what_cannot_work_is_refused_before_anything_runs() {
    let project = started();
    project.write("mark.mjs", r#"import fs from "node:fs"; fs.writeFileSync("ran", "");"#);
    let when = "{ when: { value: 1, equals: 1 }, steps: [{ script: { path: ../../mark.mjs, backend: node } }, { wiat: 1 }] }";
    let refusals: &[(&[&str], &str)] = &[
        (&["script", "shop", "nowhere.mjs"], "script_not_found"),
        (
            &["script", "shop", "mark.mjs", "--backend", "node", "--input", r#""{{output:none}}""#],
            "reference_not_found",
        ),
        (
            &["script", "shop", "mark.mjs", "--backend", "node", "--policy", "strict"],
            "policy_denied",
        ),
        (&["script", "shop", "mark.mjs", "--backend", "node", "--learn"], "invalid_value"),
        (&["script", "other", "mark.mjs", "--backend", "node"], "recording_not_started"),
        (&["step", "shop", when], "unknown_directive"),
        (&["step", "shop", "tap: { text: Save }"], "unknown_directive"),
        (&["step", "shop", "run: shop"], "run_cycle"),
        (&["step", "shop", "[wait: 1, wait: 2]"], "invalid_value"),
        (&["step", "shop", "echo: 'open"], "yaml_invalid"),
        (&["tool", "shop", "kat/greet"], "tool_server_not_found"),
        (&["undo", "shop"], "nothing_to_undo"),
        (&["start", "."], "invalid_value"),
        (&["start", "../outside.yaml", "--policy", "strict"], "policy_denied"),
    ];
    for (args, code) in refusals {
        let refusal = record(&project, args, 2);
        assert_eq!(
            (&refusal["error_code"], &refusal["durationMs"]),
            (&json!(code), &Value::Null),
            "{args:?}"
        );
    }
    assert_eq!(project.read(FLOW), "steps: []\n");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_script_that_never_started_says_so() {
    let project = started();
    project.write("broken.mjs", "let 1;");
    let failed = record(&project, &["script", "shop", "broken.mjs"], 1);
    assert_eq!((&failed["failure"]["kind"], &failed["recorded"]), (&json!("load"), &json!(false)));
    let mut without_node =
        project.command(&["record", "script", "shop", "seed.mjs", "--backend", "node", "--json"]);
    let failed = crate::support::Finished::from_command(without_node.env("PATH", "/nonexistent"))
        .exits(1)
        .json();
    assert_says(&failed["message"], "nothing to clean up");
}

#[test]
fn starting_never_empties_a_file_unasked() {
    let project = shop();
    let by_hand = "# mine\nsteps:\n- wait: 1 # why\n\n# last\ncleanup:\n- echo: bye\n";
    project.write("flows/a.yaml", by_hand);
    project.write("ci.yaml", "jobs: {}\n");
    project.write("pipeline.yaml", "steps: [{ command: make }]\n");
    let onto_pipeline = ["start", "pipeline.yaml", "--append", "--prerequisite", "up"];
    assert_eq!(record(&project, &onto_pipeline, 2)["error_code"], "unknown_directive");
    assert_eq!(record(&project, &["start", "flows/a.yaml"], 2)["error_code"], "flow_exists");
    assert_eq!(
        record(&project, &["start", "ci.yaml", "--overwrite"], 2)["error_code"],
        "flow_exists"
    );

    assert_eq!(record(&project, &["start", "flows/a.yaml", "--append"], 0)["stepCount"], 1);
    record(&project, &["script", "flows/a", "seed.mjs"], 0);
    assert_eq!(
        project.read("flows/a.yaml"),
        by_hand.replace("why\n", "why\n- script: { path: ../seed.mjs }\n")
    );
    record(&project, &["finish", "flows/a.yaml"], 0);
    assert_eq!(
        document(&record(&project, &["start", "flows/a.yaml", "--append"], 0))["order"]["id"],
        7
    );

    assert_eq!(
        document(&record(&project, &["start", "flows/a.yaml", "--overwrite"], 0)),
        json!({})
    );
    assert_eq!(project.read("flows/a.yaml"), "steps: []\n");
}

#[test]
fn undo_takes_back_the_step_and_its_output_and_spares_hand_edits() {
    let project = started();
    record(&project, &["script", "shop", "seed.mjs"], 0);
    let one_step = project.read(FLOW);
    record(&project, &["script", "shop", "seed.mjs", "--input", r#"{"qty":9}"#], 0);
    project.write(FLOW, project.read(FLOW) + "  - wait: 5 # by hand\n");

    assert_eq!(document(&record(&project, &["undo", "shop"], 0))["order"]["qty"], 1);
    assert_eq!(project.read(FLOW), one_step + "  - wait: 5 # by hand\n");

    let edited = project.read(FLOW).replace("seed.mjs", "seed.mjs, timeout: 900");
    project.write(FLOW, &edited);
    assert_eq!(document(&record(&project, &["undo", "shop"], 0)), json!({}));
    assert_eq!(project.read(FLOW), edited);
}

#[test]
fn any_text_reads_back_as_it_was_given() {
    let project = started();
    let texts = [
        "no",
        "3.10",
        "null",
        "",
        " padded ",
        "it's \"quoted\"",
        "two\nlines\n",
        "- a: b # c",
        "\u{1b}[0m é\u{85}",
    ];
    for text in texts {
        record(&project, &["echo", "shop", text], 0);
    }
    let replayed = project.stepwell(&["run", "shop", "--json"]).exits(0).json();
    let echoed: Vec<_> = replayed["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["target"].as_str().unwrap())
        .collect();
    assert_eq!(echoed, texts);
}

#[test]
fn the_input_lasts_the_recording_and_stays_out_of_the_file() {
    let project = shop();
    record(&project, &["start", "shop", "--input", r#"{"qty":31}"#], 0);
    let seeded = record(
        &project,
        &["script", "shop", "seed.mjs", "--input", r#"{"qty":"{{input:qty}}"}"#],
        0,
    );
    assert_eq!(document(&seeded)["order"]["qty"], 31);
    assert!(!project.read(FLOW).contains("31"));
}

#[test]
fn a_large_document_is_cut_when_shown_and_whole_when_referred_to() {
    let project = started();
    project.write("large.mjs", r#"output.large = "é".repeat(100_000); output.last = "end";"#);
    let answer = record(&project, &["script", "shop", "large.mjs"], 0);
    assert_eq!(answer["outputTruncated"], true);
    assert!(((64 << 10) - 4..=64 << 10).contains(&answer["outputJson"].as_str().unwrap().len()));
    assert_eq!(record(&project, &["echo", "shop", "{{output:last}}"], 0)["log"], "end\n");
}

#[test]
fn learning_changes_no_file_that_exists_unless_that_is_granted() {
    let project = started();
    project.write("docs/guide.md", "by hand");
    project.write(
        "wild.mjs",
        r#"import fs from "node:fs";
           fs.mkdirSync("docs/new");
           fs.writeFileSync("docs/new/a", "1");
           fs.appendFileSync("docs/new/a", "2");
           fs.renameSync("docs/new/a", "docs/new/b");
           fs.symlinkSync("../guide.md", "docs/new/link");
           fs.rmdirSync(fs.mkdtempSync("docs/tmp"));
           const guide = "docs/guide.md";
           const tries = [
             () => fs.writeFileSync(guide, ""), () => fs.openSync(guide, "r+"), () => fs.truncateSync(guide),
             () => fs.unlinkSync(guide), () => fs.rmSync("docs", { recursive: true }), () => fs.chmodSync(guide, 0),
             () => fs.renameSync(guide, "moved"), () => fs.renameSync("docs/new/b", guide), () => fs.linkSync(guide, "hard"),
             () => fs.copyFileSync("docs/new/b", guide), () => fs.writeFileSync("docs/new/link", ""),
           ];
           output.allowed = tries.filter((act) => { try { act(); return true; } catch { return false; } }).map(String);"#,
    );
    assert_eq!(
        document(&record(&project, &["script", "shop", "wild.mjs", "--learn"], 0))["allowed"],
        json!([])
    );
    assert_eq!(
        (project.read("docs/guide.md"), project.read("docs/new/b")),
        ("by hand".into(), "12".into())
    );

    project.write(
        "edit.mjs",
        r#"import fs from "node:fs"; fs.writeFileSync("docs/guide.md", "new");"#,
    );
    let denied = record(&project, &["script", "shop", "edit.mjs", "--learn"], 1);
    assert_eq!(denied["failure"]["error_code"], "permission_denied");
    assert_says(&denied["warnings"][0]["message"], "--allow-write");
    project.write(
        "try.mjs",
        r#"import fs from "node:fs"; try { fs.unlinkSync("docs/guide.md"); } catch {}"#,
    );
    assert_eq!(record(&project, &["script", "shop", "try.mjs", "--learn"], 0)["allow"], json!({}));
    let granted =
        record(&project, &["script", "shop", "edit.mjs", "--learn", "--allow-write", "docs"], 0);
    assert_eq!(granted["allow"], json!({ "write": ["docs/guide.md"] }));
}

#[test]
fn under_a_policy_file_learning_starts_from_what_it_admits() {
    let project = started();
    project.write("../policy.yaml", "allow: { read: [data] }");
    project.write("data/a.txt", "a");
    project.write("read.mjs", r#"import fs from "node:fs"; fs.readFileSync("data/a.txt");"#);
    let learned = record(
        &project,
        &["script", "shop", "read.mjs", "--learn", "--policy", "../policy.yaml"],
        0,
    );
    assert_eq!(learned["allow"], json!({ "read": ["data/a.txt"] }));
}

#[test]
fn blocks_are_recorded_under_the_files_defaults() {
    let project = shop();
    project.write(FLOW, "defaults: { env: { UNIT: kg } }\nsteps: []\n");
    project.write(".stepwell/flows/rows.csv", "n\n1\n2\n");
    record(&project, &["start", "shop", "--append"], 0);
    let step = "{ each: { file: rows.csv }, as: all, steps: [{ retry: { times: 2 }, steps: [
        { script: { code: 'output.w = input + process.env.UNIT;', input: '{{item:n}}' } }] }] }";
    let recorded = document(&record(&project, &["step", "shop", step], 0));
    assert_eq!(recorded, json!({ "all": [{ "w": "1kg" }, { "w": "2kg" }] }));
    assert_eq!(project.stepwell(&["run", "shop", "--json"]).exits(0).json()["output"], recorded);
}

#[test]
fn learning_saves_the_narrowest_grants_and_they_suffice() {
    let (project, server) = (started(), Server::start());
    project.write("data/a.txt", "a");
    project.write("data/unread.txt", "b");
    project.write(
        "busy.mjs",
        r#"import fs from "node:fs";
           fs.mkdirSync(".", { recursive: true });
           fs.mkdirSync("out", { recursive: true });
           fs.writeFileSync("out/copy.txt", fs.readFileSync("data/a.txt"));
           output.seen = [fs.readFileSync("out/copy.txt", "utf8"), fs.existsSync("optional.json"), (await fetch(input)).status];"#,
    );
    let url = json!(format!("http://{}/echo", server.host())).to_string();
    let narrow = record(
        &project,
        &["script", "shop", "busy.mjs", "--input", &url, "--learn", "--allow-read", "data"],
        1,
    );
    assert_eq!(narrow["failure"]["error_code"], "permission_denied");

    let learned = record(&project, &["script", "shop", "busy.mjs", "--input", &url, "--learn"], 0);
    assert_eq!(
        learned["allow"],
        json!({ "net": [server.host()], "read": ["data/a.txt", "optional.json"], "write": ["out"] })
    );
    assert_eq!(server.seen().len(), 1);
    assert_eq!(
        record(&project, &["script", "shop", "seed.mjs", "--learn"], 0)["step"],
        "{ script: { path: ../../seed.mjs } }"
    );

    std::fs::remove_dir_all(project.path("out")).unwrap();
    assert_eq!(
        project.stepwell(&["run", "shop", "--json"]).exits(0).json()["output"]["seen"],
        json!(["a", false, 200])
    );
}

#[test]
fn a_person_sees_the_log_the_step_and_what_to_refer_to() {
    let project = started();
    let shown = project.stepwell(&["record", "script", "shop", "seed.mjs"]).exits(0).stdout;
    for part in [
        "| seeding",
        "Recorded step 1",
        "path: ../../seed.mjs",
        r#"{"order":{"id":7"#,
        "{{output:order.id}}",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    let shown = project.stepwell(&["record", "script", "shop", "boom.mjs"]).exits(1).stdout;
    assert!(shown.contains("Error: boom") && shown.contains("not recorded"), "{shown}");
}
