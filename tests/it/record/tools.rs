//! Tool steps, against a server made with the official SDK.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{assert_says, record, shop, started};
use crate::support::{Finished, Project, Running, wait_until};

fn run(project: &Project, steps: &str, code: i32) -> Value {
    project.write("flow.yaml", format!("steps: [{steps}]"));
    let mut command = project.command(&["run", "flow.yaml", "--json"]);
    Finished::from_command(
        command.env("STEPWELL_SECRET_KEY", "open sesame").env("KIT_TOKEN", "from the host"),
    )
    .exits(code)
    .json()
}

#[test]
fn a_server_is_started_once_a_run_and_does_not_outlive_it() {
    let project = shop();
    let report = run(&project, "{ tool: kit/count }, { tool: kit/count, as: seen }", 0);
    assert_eq!(report["output"], json!({ "seen": { "count": 2 } }));
    assert_eq!(project.read("server.log"), "started\n");
    assert!(!project.is_in_use());
}

#[test]
fn a_server_dies_with_a_killed_run_and_takes_its_children() {
    let project = shop();
    project.write("flow.yaml", "steps: [{ tool: kit/hang, timeout: 600000 }]");
    let running = project.start(&["run", "flow.yaml"]);
    wait_until("the tool hangs", || {
        std::fs::read_to_string(project.path("server.log")).is_ok_and(|log| log.contains("hanging"))
    });
    running.signal(Signal::KILL);
    wait_until("nothing is left", || !project.is_in_use());
}

#[test]
fn a_call_past_its_deadline_is_cancelled() {
    let project = shop();
    project.write(
        "flow.yaml",
        "steps: [{ tool: kit/hang, timeout: 200 }]\ncleanup: [{ wait: 50 }, { tool: kit/count }]",
    );
    let report = project.stepwell(&["run", "flow.yaml", "--json"]).exits(1).json();
    assert_eq!(
        (&report["steps"][0]["failure"]["error_code"], &report["steps"][2]["status"]),
        (&json!("tool_timed_out"), &json!("pass"))
    );
    assert!(!project.is_in_use());
}

#[test]
fn secrets_reach_a_server_only_as_arguments_and_come_back_masked() {
    let project = shop();
    let steps = r#"{ tool: kit/greet, args: { who: "{{secret:KEY}}" }, as: said },
        { tool: kit/variable, args: { name: STEPWELL_SECRET_KEY }, as: inherited }"#;
    assert_eq!(
        run(&project, steps, 0)["output"],
        json!({ "said": { "greeting": "hello {{secret:KEY}}" }, "inherited": "unset" })
    );
}

#[test]
fn a_server_is_reached_over_http_with_its_headers() {
    let project = shop();
    let server = Running::start(project.program("node").args(["kit.mjs", "http"]));
    let shown = server.wait_for(" ready");
    let entry = json!({ "type": "http", "url": shown.split(' ').next(), "headers": { "Authorization": "${SCHEME:-Bearer} ${KIT_TOKEN}" } });
    project
        .write(".mcp.json", format!("\u{feff}{:#}\r\n", json!({ "mcpServers": { "kit": entry } })));
    let report = run(
        &project,
        "{ tool: kit/count }, { tool: kit/count, as: seen }, { tool: kit/header, as: sent }",
        0,
    );
    assert_eq!(report["output"], json!({ "seen": { "count": 2 }, "sent": "Bearer from the host" }));

    drop(server);
    let step = &run(&project, "{ tool: kit/count }", 1)["steps"][0];
    assert_eq!(step["failure"]["error_code"], "tool_server_failed");
    assert_says(&step["reason"], "refused");
}

#[test]
fn each_way_of_failing_has_its_own_code() {
    let project = shop();
    for (tool, code, ran, says) in [
        ("refuse", "tool_failed", "yes", "no such button"),
        ("gret", "tool_not_found", "no", "did you mean `greet`"),
        ("crash", "tool_connection_lost", "unknown", "out of widgets"),
    ] {
        let step = &run(&project, &format!("{{ tool: kit/{tool} }}"), 1)["steps"][0];
        assert_eq!(
            (&step["failure"]["error_code"], &step["failure"]["ran"]),
            (&json!(code), &json!(ran))
        );
        assert_says(&step["reason"], says);
    }
    project.write(".mcp.json", r#"{ "mcpServers": { "kit": { "command": "no-such-program" } } }"#);
    assert_says(
        &run(&project, "{ tool: kit/count }", 1)["steps"][0]["reason"],
        "could not be started",
    );

    for config in [
        "{",
        r#"{"mcpServers":{"kit":{}}}"#,
        r#"{"mcpServers":{"kit":{"type":"sse","url":"x"}}}"#,
        r#"{"mcpServers":{"kit":{"command":"${UNSET}"}}}"#,
    ] {
        project.write(".mcp.json", config);
        assert_eq!(
            run(&project, "{ tool: kit/count }", 2)["error_code"],
            "tool_config_invalid",
            "{config}"
        );
    }
}

#[test]
fn a_tools_error_is_recorded_with_a_warning_and_a_misspelt_tool_is_not() {
    let project = started();
    let refused = record(&project, &["tool", "shop", "kit/refuse"], 0);
    assert_eq!((&refused["status"], &refused["recorded"]), (&json!("fail"), &json!(true)));
    assert_says(&refused["warnings"][0]["message"], "answered with an error");
    assert_eq!(record(&project, &["tool", "shop", "kit/gret"], 1)["stepCount"], 1);
    assert_says(&record(&project, &["tool", "shop", "kit/crash"], 1)["message"], "may have run");
    assert_eq!(record(&project, &["tool", "shop", "kit/count"], 0)["resultJson"], r#"{"count":1}"#);
}

#[test]
fn a_recordings_servers_last_from_one_command_to_the_next_until_it_is_finished() {
    let project = started();
    // The socket's path is then longer than an address may be.
    let deep = format!("{}/shop", "d".repeat(100));
    project.write(
        &format!("{deep}/.mcp.json"),
        r#"{ "mcpServers": { "kit": { "command": "node", "args": ["../../kit.mjs"] } } }"#,
    );
    record(&project, &["start", "shop", "--project", &deep], 0);
    for folder in [".", &deep] {
        for count in 1..=2 {
            let answer = record(&project, &["tool", "shop", "kit/count", "--project", folder], 0);
            assert_eq!(
                (&answer["resultJson"], &answer["warnings"]),
                (&json!(format!(r#"{{"count":{count}}}"#)), &json!(null))
            );
        }
        record(&project, &["finish", "shop", "--project", folder], 0);
    }
    wait_until("the keepers and their servers have gone", || !project.is_in_use());
}

#[test]
fn a_step_says_so_if_the_servers_of_earlier_ones_have_ended() {
    let project = started();
    record(&project, &["tool", "shop", "kit/count"], 0);
    let mut state = std::fs::read_dir(project.path(".stepwell/state"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let socket =
        state.find(|path| path.extension().is_some_and(|ending| ending == "sock")).unwrap();
    // A keeper ends when its socket is taken away. What is put there is what an idle one leaves.
    std::fs::rename(&socket, project.path("taken")).unwrap();
    std::fs::write(&socket, "").unwrap();
    wait_until("the keeper has gone", || !project.is_in_use());
    let answer = record(&project, &["tool", "shop", "kit/count"], 0);
    assert_eq!(answer["resultJson"], r#"{"count":1}"#);
    assert_says(&answer["warnings"][0]["message"], "tool servers had ended");
    record(&project, &["finish", "shop"], 0);
}
