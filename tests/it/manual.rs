//! The examples in README.md and docs/, read from those pages.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use futures::StreamExt;
use serde_json::{Value, json};
use stepwell::{BroughtSecret, CancellationToken, Event, Policy, Runner, Scope, Step};

use crate::service::client::Service;
use crate::support::{Finished, Project, files_under, repository};

/// The fenced blocks of one language on a page.
fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository("").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into()))
        .collect()
}

fn all_blocks(language: &str) -> Vec<String> {
    let pages = files_under(&repository("docs")).into_iter().chain([repository("README.md")]);
    let all: Vec<_> = pages.flat_map(|page| blocks(page, language)).collect();
    assert!(!all.is_empty());
    all
}

/// Runs lines for a shell, with `stepwell` on the path.
fn in_shell(project: &Project, lines: &str) -> Finished {
    let folder = Path::new(env!("CARGO_BIN_EXE_stepwell")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = project.program("sh");
    Finished::from_command(shell.args(["-c", lines]).env("PATH", path).env("USER", "reviewer"))
}

/// The words that come after `key: `, wherever that stands.
fn values_of<'a>(yaml: &'a str, key: &str) -> Vec<&'a str> {
    let marker = format!("{key}: ");
    let rests = yaml.match_indices(&marker).map(|(at, _)| &yaml[at + marker.len()..]);
    rests.filter_map(|rest| rest.split([' ', ',', '\n']).next()).collect()
}

#[test]
fn every_yaml_block_is_a_flow_or_a_policy_that_passes_its_checks() {
    let servers = json!({ "browser": { "command": "true" }, "fs": { "command": "true" } });
    for yaml in all_blocks("yaml").into_iter().filter(|yaml| !yaml.starts_with('#')) {
        let flow = match yaml.trim_start().starts_with("- ") {
            true => format!("steps:\n{yaml}"),
            false if yaml.contains("steps:") => yaml,
            false => {
                Policy::from_yaml(&yaml).unwrap_or_else(|fault| panic!("{fault}:\n{yaml}"));
                continue;
            }
        };
        let project = Project::new();
        let beside = |name: &str| format!("flows/all/{name}");
        project.write(&beside("flow.yaml"), &flow);
        project.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
        project.write(".stepwell/secrets.env", "SHOP_TOKEN=made-up-token");
        for script in values_of(&flow, " path").iter().filter(|path| !path.starts_with('"')) {
            project.write(&beside(script), "");
        }
        for inner in values_of(&flow, " run") {
            project.write(&beside(&format!("{inner}.yaml")), "steps: [{ echo: here }]");
        }
        for rows in values_of(&flow, " file") {
            project.write(&beside(rows), "sku,qty,total\ntea,1,4\n");
        }
        let checked = project.stepwell(&["check", &beside("flow.yaml")]);
        assert_eq!(checked.code, Some(0), "{flow}\n{}{}", checked.stdout, checked.stderr);
    }
}

#[test]
fn every_command_has_the_flags_that_it_is_shown_with() {
    let project = Project::new();
    let lines = all_blocks("sh").concat();
    let after_variables = lines.lines().map(|line| line.rsplit(") ").next().unwrap());
    let commands = after_variables.filter(|line| line.starts_with("stepwell "));
    for command in commands.filter(|it| cfg!(feature = "temporal") || !it.contains("--temporal")) {
        let command =
            [" #", " &", " >"].iter().fold(command, |it, end| it.split(end).next().unwrap());
        let done = in_shell(&project, &format!("{command} --help"));
        assert_eq!(done.code, Some(0), "{command}\n{}", done.stderr);
    }
}

#[test]
fn the_scripts_give_what_they_say() {
    let [total, handler] = &blocks("docs/scripts.md", "js")[..] else { panic!("two scripts") };
    let project = Project::with(&[("total.mjs", total), ("handler.mjs", handler)]);
    let command = blocks("docs/scripts.md", "sh").remove(0);
    for backend in ["sandbox", "node"] {
        let flags = format!("--json --backend {backend}");
        let report = in_shell(&project, &format!("{} {flags}", command.trim())).exits(0).json();
        assert_eq!(report["output"], json!({ "total": 39.5 }));
        let handled = format!("stepwell exec handler.mjs --input '{{\"qty\":2}}' {flags}");
        assert_eq!(in_shell(&project, &handled).exits(0).json()["output"]["total"], 4);
    }
}

#[test]
fn the_requests_get_the_answers_shown() {
    let service = Service::strict();
    let sent_in = |text: &str| -> Value {
        let (_, rest) = text.split_once("--json '").unwrap();
        serde_json::from_str(rest.split_once('\'').unwrap().0).unwrap()
    };
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    assert_eq!(service.run(sent_in(&readme)).report()["output"], json!({ "result": 42 }));

    let report = service.run(sent_in(&blocks("docs/hosting.md", "sh")[0])).report();
    let shown = blocks("docs/hosting.md", "json")[0].replace(", \"steps\": [...]", "");
    for (key, value) in serde_json::from_str::<BTreeMap<String, Value>>(&shown).unwrap() {
        assert_eq!(report[&key], value, "{key}");
    }
}

#[test]
fn the_phases_wait_at_their_gates_and_roll_back() {
    let project = Project::copy_of("examples/phases");
    let lines = blocks("docs/phases.md", "sh").remove(0);
    let codes: Vec<_> = lines.lines().map(|line| in_shell(&project, line).code.unwrap()).collect();
    assert_eq!(codes, [3, 0, 0, 3, 0]);
    assert!(!project.path("out/customers.json").exists());
}

#[test]
fn the_secrets_file_reads_as_its_comments_say() {
    let project = Project::with(&[
        (".stepwell/secrets.env", &blocks("docs/security.md", "sh")[0]),
        ("s.mjs", "output.seen = [process.env.A === 'pa$word', process.env.B.split('\\n').length]"),
    ]);
    let given = ["--env", "A={{secret:SHOP_TOKEN}}", "--env", "B={{secret:SIGNING_KEY}}"];
    let report = project.stepwell(&[&["exec", "s.mjs", "--json"], &given[..]].concat());
    assert_eq!(report.exits(0).json()["output"]["seen"], json!([true, 3]));
}

/// Rust cannot be read from a page, so this file repeats it, and this test keeps the two alike.
#[test]
fn every_line_of_rust_is_run_below_or_as_the_crates_own_example() {
    let sources = [include_str!("manual.rs"), include_str!("../../src/lib.rs")].concat();
    for line in all_blocks("rust").concat().lines().filter(|line| !line.starts_with("use ")) {
        assert!(sources.contains(line.trim()), "{line}");
    }
}

#[tokio::test]
#[rustfmt::skip]
async fn the_library_streams_scopes_and_replays() -> Result<(), Box<dyn std::error::Error>> {
    use stepwell::flows::{Checker, Replay};

    let project = Project::with(&[
        ("job.mjs", "console.log('working')"),
        ("checkout.yaml", "steps: [{ assert: { value: '{{input:qty}}', equals: 3 } }]"),
    ]);
    let runner: Runner = stepwell::builder(project.root(), Policy::strict()).build()?;

    let (token, mut log, mut outcomes) = (CancellationToken::new(), String::new(), Vec::new());
    let mut send_to_browser = |text: String| log.push_str(&text);
    let mut store = |outcome| outcomes.push(outcome);
    let mut events = Step::file("job.mjs").cancel_on(token).stream(&runner)?;
    while let Some(event) = events.next().await {
        match event {
            Event::Log { text, .. } => send_to_browser(text),
            Event::Ended(outcome) => store(outcome),
            _ => {}
        }
    }
    assert!(log == "working\n" && outcomes[0].passed());

    let (token, tenant_id, rules) = ("tok_123456", 7, "export const rate = 2;");
    let load_orders = async |tenant: u32| Ok::<_, String>([tenant]);
    let code = "import fs from 'node:fs'; import { rate } from './rules.mjs';
        fs.writeFileSync('out.csv', `${rate},${await host.orders()}`);";
    let scope = Scope::new()
        .tenant("acme")
        .secret("TOKEN", BroughtSecret::new(token).hosts(["api.example.com:443"])?)
        .host_function("orders", move |()| load_orders(tenant_id))
        .files([("rules.mjs", rules)])
        .collect("*.csv");
    let outcome = Step::code(code).secret_env("TOKEN", "TOKEN").run(&runner.scoped(scope)?).await?;
    assert_eq!(json!(outcome.files), json!({ "out.csv": "2,7" }), "{outcome:?}");

    let flow = Checker::new(&runner).file("checkout.yaml".as_ref())?;
    let input = serde_json::json!({ "qty": 3 });
    flow.check_input(&input)?;
    let report = flow.replay(Replay::new().input(input)).await.report;
    assert!(report.ok && report.passed == 1);
    Ok(())
}
