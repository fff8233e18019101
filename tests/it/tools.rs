//! Tool servers as scripts and steps meet them, on every transport.

use serde_json::{Value, json};

use crate::support::{Finished, Project, Running};

const LONG_ID: &str = "89441000300012345671";

/// A project whose server `raw` is started with these words. An HTTP server runs until the pair is
/// dropped.
fn with_raw_server(words: &[&str]) -> (Project, Option<Running>) {
    let project = Project::with(&[("raw.mjs", include_str!("fixtures/raw-tool-server.mjs"))]);
    let args = [&["raw.mjs"], words].concat();
    let is_http = words.iter().any(|word| ["http", "sse"].contains(word));
    let server = is_http.then(|| Running::start(project.program("node").args(&args)));
    let entry = match &server {
        Some(server) => json!({ "url": server.wait_for("\n").trim() }),
        None => json!({ "command": "node", "args": args }),
    };
    project.write(".mcp.json", json!({ "mcpServers": { "raw": entry } }).to_string());
    (project, server)
}

fn first_step(project: &Project, step: &str) -> Value {
    project.write("flow.yaml", format!("steps: [{step}]"));
    project.stepwell(&["run", "flow.yaml", "--json"]).json()["steps"][0].take()
}

#[test]
fn any_json_reaches_a_server_and_comes_back_in_either_protocol() {
    let deep = format!("{}{}", "[".repeat(400), "]".repeat(400));
    for words in [&[][..], &["modern"], &["http"], &["sse"], &["http", "modern"]] {
        let (project, _server) = with_raw_server(words);
        let flow = "steps:
  - { tool: raw/mirror, args: '{{input:}}', as: seen }
  - assert: { value: '{{output:seen.request.params.arguments}}', equals: '{{input:}}' }
  - { tool: raw/half, as: half }
  - assert: { value: '{{output:half}}', equals: \"hi \\uFFFD\" }";
        project.write("flow.yaml", flow);
        let input = format!(r#"{{"id": {LONG_ID}, "deep": {deep}}}"#);
        // A slim image has no store of certificates.
        let mut run = project.command(&["run", "flow.yaml", "--json", "--input", &input]);
        let done = Finished::from_command(
            run.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", "/dev/null"),
        );
        assert!(done.stdout.contains(&format!(r#""id":{LONG_ID}"#)), "{words:?}: {}", done.stdout);
        done.exits(0);
    }
}

#[test]
fn a_script_s_long_integer_reaches_a_server_as_a_number_on_both_backends() {
    let (project, _server) = with_raw_server(&[]);
    let code = format!(
        "const {{ id }} = (await tools.raw.mirror({{ id: {LONG_ID}n }})).request.params.arguments;
        return {{ type: typeof id, digits: String(id) }};"
    );
    for backend in ["sandbox", "node"] {
        let keys = json!({ "code": code, "backend": backend, "allow": { "tools": ["raw/*"] } });
        let step = first_step(&project, &json!({ "script": keys }).to_string());
        assert_eq!(step["output"], json!({ "type": "bigint", "digits": LONG_ID }), "{backend}");
    }
}

#[test]
fn an_answer_that_cannot_be_read_fails_the_step_with_the_cause() {
    for words in [&[][..], &["http"], &["sse"]] {
        let (project, _server) = with_raw_server(words);
        let step = first_step(&project, "{ tool: raw/bottomless }");
        assert!(step["reason"].as_str().unwrap().contains("nested more than"), "{words:?}: {step}");
    }
}

#[test]
fn a_server_s_reason_for_refusing_is_passed_on() {
    for words in [&["refusing"][..], &["http", "refusing"]] {
        let (project, _server) = with_raw_server(words);
        let step = first_step(&project, "{ tool: raw/mirror }");
        assert_eq!(step["failure"]["error_code"], "tool_server_failed");
        assert!(step["reason"].as_str().unwrap().contains("the licence has expired"), "{step}");
    }
}

#[test]
fn types_declares_the_admitted_tools_of_every_page() {
    let (project, _) = with_raw_server(&[]);
    project.write("../policy.yaml", "tools: [raw/mirror, raw/plant*]");
    let declared = project.stepwell(&["types", "--policy", "../policy.yaml"]).exits(0).stdout;
    let tools = r#"declare const tools: {
  raw: {
    /** The mirror tool. *\/ x */
    mirror(args?: Record<string, any>): Promise<any>;
    /** The plant-tree tool. *\/ x */
    "plant-tree"(args: {
      /** What it is. */
      kind: "leaf" | "branch";
      "x-size"?: number | null;
      tags?: Array<string | 0>;
    }): Promise<any>;
  };
};
"#;
    assert!(declared.contains("declare const input") && declared.ends_with(tools), "{declared}");
}

fn with_kit() -> Project {
    let project = Project::with(&[
        ("kit.mjs", include_str!("fixtures/tool-server.mjs")),
        (".mcp.json", r#"{"mcpServers": {"kit": {"command": "node", "args": ["kit.mjs"]}}}"#),
        (".stepwell/secrets.env", "K=hunter2hunter2"),
    ]);
    project.add_packages();
    project
}

#[test]
fn a_misspelt_tool_is_told_only_of_those_that_the_policy_admits() {
    let project = with_kit();
    project.write("../policy.yaml", "tools: ['kit/c*']");
    project.write("flow.yaml", "steps: [{ tool: kit/creet }]");
    let report = project.stepwell(&["run", "flow.yaml", "--json", "--policy", "../policy.yaml"]);
    let step = report.exits(1).json()["steps"][0].take();
    assert_eq!(step["failure"]["detail"]["admitted"], json!(["count", "crash"]), "{step}");
    assert!(!step.to_string().contains("greet"), "{step}");
}

#[test]
fn a_script_calls_the_tools_that_it_is_granted_on_both_backends() {
    let project = with_kit();
    let code = "await tools.kit.count();
        output.count = (await tools.kit.count({})).count;
        output.greeting = (await tools.kit.greet({ who: process.env.K })).greeting;
        const tried = (call) => call.catch((error) => error.message);
        output.errors = await Promise.all([tools.kit.refuse(), tools.kit.cuont(), tools.kit.greet(7)].map(tried));";
    let errors = [
        "the tool kit/refuse failed: no such button",
        "unknown tool `cuont`; did you mean `count`?",
        "the tool kit/greet takes an object of named arguments",
    ];
    for backend in ["sandbox", "node"] {
        let script = |code: &str, tools: &str, timeout: u32| {
            let (env, allow) = (json!({ "K": "{{secret:K}}" }), json!({ "tools": [tools] }));
            let keys = json!({ "code": code, "backend": backend, "env": env, "allow": allow, "timeout": timeout });
            first_step(&project, &json!({ "script": keys }).to_string())
        };
        let output = json!({ "count": 2, "greeting": "hello {{secret:K}}", "errors": errors });
        assert_eq!(script(code, "kit/*", 120_000)["output"], output, "{backend}");

        let denied = script("await tools.kit.crash()", "kit/count", 120_000)["failure"].take();
        assert_eq!(denied["error_code"], "permission_denied");
        assert_eq!(denied["detail"]["allow"], r#"allow: { tools: ["kit/crash"] }"#);

        assert_eq!(
            script("await tools.kit.hang()", "*", 300)["failure"]["error_code"],
            "timed_out"
        );
        crate::support::wait_until("the server has gone with the run", || !project.is_in_use());
    }
}

#[test]
fn a_script_s_tools_are_under_the_policy() {
    let project = with_kit();
    project.write("../policy.yaml", "tools: [kit/count, gone/*]");
    project.write("s.mjs", "");
    for (tools, code) in
        [("kit/*", "policy_denied"), ("gone/a", "tool_server_not_found"), ("kit", "invalid_value")]
    {
        let done = project.stepwell(&[
            "exec",
            "s.mjs",
            "--json",
            "--policy",
            "../policy.yaml",
            "--allow-tools",
            tools,
        ]);
        assert_eq!(done.exits(2).json()["error_code"], code, "{tools}");
    }
    assert!(!project.path("server.log").exists());
}
