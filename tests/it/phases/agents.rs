//! Phases over MCP.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Phased, each};

/// Makes one call to a server of its own, and returns the structured result.
fn call(project: &Phased, policy: &str, tool: &str, mut arguments: Value) -> Value {
    let mut server = project
        .command(&["mcp", "--policy", policy])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut requests, replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut replies =
        replies.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        writeln!(requests, "{message}").unwrap();
    };
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "0" } });
    send(json!({ "id": 1, "method": "initialize", "params": hello }));
    replies.next().unwrap();
    send(json!({ "method": "notifications/initialized" }));
    (arguments["name"], arguments["project_root"]) = (json!("flow.yaml"), json!(project.root()));
    send(
        json!({ "id": 2, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }),
    );
    let mut reply = replies.find(|reply| reply["id"] == 2).unwrap();
    drop(requests);
    server.wait().unwrap();
    reply["result"]["structuredContent"].take()
}

#[test]
fn an_agent_drives_a_run_and_cannot_stand_in_for_the_reviewer() {
    let project = Phased::new(
        "phases:
  - { id: a, steps: [STEP(name: a)], prerequisites: [{ decision_exists: read }], advance: reviewer_decide }
  - { id: b, steps: [STEP(name: b, make: b.out)], artifacts_out: [b.out] }",
    );
    project.write("../policy.yaml", "allow: { read: [.], write: [.] }");
    let ask = |tool, mut arguments: Value| {
        arguments["run"] = "agent".into();
        call(&project, "../policy.yaml", tool, arguments)
    };
    assert_eq!(ask("phase-meta", json!({})), project.ask("phase meta flow.yaml", 0));
    assert_eq!(ask("flow-execute", json!({}))["gate"]["phase"], "a");
    assert_eq!(ask("phase-decide", json!({ "type": "reed" }))["error_code"], "decision_unknown");
    ask("phase-decide", json!({ "type": "read", "subject": "plan", "note": "fine" }));
    assert_eq!(
        ask("phase-decide", json!({ "type": "phase_approved", "reviewer": "qa" }))["error_code"],
        "unknown_field"
    );
    ask("phase-decide", json!({ "type": "phase_approved" }));
    let closed = ask("phase-advance", json!({}));
    assert_eq!(
        (&closed["ok"], each(&closed["unmet"], "kind")),
        (&json!(false), json!(["advance"]))
    );

    project.decide("phase_approved --reviewer qa --run agent");
    assert_eq!(ask("phase-advance", json!({}))["phase"], "b");
    assert_eq!(ask("flow-execute", json!({}))["ok"], true);
    let back = json!({ "to": "a", "run": "agent" });
    assert_eq!(
        call(&project, "strict", "phase-rollback", back.clone())["error_code"],
        "policy_denied"
    );
    assert_eq!(ask("phase-rollback", back)["deleted"], json!(["b.out"]));
    assert_eq!(ask("phase-show", json!({})), project.ask("phase show flow.yaml --run agent", 0));
    ask("flow-execute", json!({ "restart": true }));
    assert_eq!(project.ran(), "a b a");
}
