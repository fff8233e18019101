//! What each route answers.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{HELD, OPEN, Service};

#[test]
fn a_script_gets_a_report_whatever_its_verdict() {
    let service = Service::with_policy(OPEN, &[("double.mjs", "output.n = input.n * 2;")], &[]);
    for backend in ["sandbox", "node"] {
        let report = service
            .run(json!({ "path": "double.mjs", "backend": backend, "input": { "n": 21 } }))
            .report();
        assert_eq!(
            (&report["output"], &report["steps"][0]["backend"]),
            (&json!({ "n": 42 }), &json!(backend))
        );
        for (code, kind) in [
            ("throw new Error('boom')", "runtime"),
            ("const = 1", "load"),
            ("process.exit(2)", "exit"),
        ] {
            let report = service.run(json!({ "code": code, "backend": backend })).report();
            assert_eq!(
                (&report["ok"], &report["steps"][0]["failure"]["kind"]),
                (&json!(false), &json!(kind))
            );
        }
        let report =
            service.run(json!({ "code": "for (;;);", "backend": backend, "timeout": 50 })).report();
        assert_eq!(report["steps"][0]["failure"]["kind"], "timeout");
    }
}

#[test]
fn a_callers_input_and_code_are_plain_data() {
    let flow = "steps: [{ script: { path: ../../copy.mjs, input: { text: '{{input:text}}' } } }]";
    let files = [
        (".stepwell/flows/copy.yaml", flow),
        ("copy.mjs", "output = input;"),
        (".stepwell/secrets.env", "K=hunter2"),
    ];
    let service = Service::with_policy("{ secrets: { K: {} }, env: [PATH] }", &files, &[]);
    let input = json!({ "text": "{{secret:K}} {{env:PATH}} {{output:x}} {{" });
    for request in [
        json!({ "code": "output = input; // {{secret:K}}", "input": input }),
        json!({ "flow": "copy", "input": input }),
    ] {
        assert_eq!(service.run(request).report()["output"], input);
    }
    let report = service.run(json!({ "flow": "copy", "input": input, "backend": "" })).report();
    assert_eq!(
        report["steps"][0]["normalized"],
        json!([{ "field": "backend", "from": "", "to": "sandbox" }])
    );
}

#[test]
fn the_deepest_output_travels_both_ways() {
    let deep = (1..512).fold(json!({}), |inner, _| Value::from_iter([("n", inner)]));
    let request = Value::from_iter([("code", json!("output = input")), ("input", deep.clone())]);
    assert!(Service::strict().run(request).report()["output"] == deep);
}

#[test]
fn a_bad_request_is_rejected_with_its_status() {
    let service = Service::strict();
    service.project.write("../outside.yaml", "steps: []");
    service.project.write("needs.yaml", "steps: [{ echo: '{{input:name}}' }]");
    service.project.write(".env", "hunter2: CANARY");
    for (request, expected) in [
        (json!({}), "400 missing_field"),
        (json!([]), "400 invalid_value"),
        (json!({ "code": "", "path": "a.mjs" }), "400 invalid_value"),
        (json!({ "code": "", "timout": 5 }), "400 unknown_field"),
        (json!({ "code": "", "timeout": 900_000 }), "400 timeout_over_cap"),
        (json!({ "path": "gone.mjs" }), "400 script_not_found"),
        (json!({ "flow": "gone" }), "400 flow_not_found"),
        (json!({ "flow": "needs" }), "400 reference_not_found"),
        (json!({ "flow": "needs", "inputs": {} }), "400 unknown_field"),
        (json!({ "code": "", "backend": "node" }), "403 policy_denied"),
        (json!({ "code": "", "allow": { "read": ["."] } }), "403 policy_denied"),
        (json!({ "code": "", "secrets": { "A": { "name": "K" } } }), "403 policy_denied"),
        (json!({ "path": "../gone.mjs" }), "403 policy_denied"),
        (json!({ "flow": "../outside.yaml" }), "403 policy_denied"),
    ] {
        assert_eq!(service.run(request.clone()).refusal(), expected, "{request}");
    }
    for key in ["flow", "path"] {
        let reply = service.run(json!({ key: ".env" }));
        assert!(
            reply.status >= 400
                && !reply.body.contains("hunter2")
                && !reply.body.contains("CANARY"),
            "{reply:?}"
        );
    }
    let post = |body: &str| service.send("POST /v1/execute", &[], body).reply().refusal();
    assert_eq!([post("{\"code\":"), post(""), post(&"[".repeat(100_000))], ["400 json_invalid"; 3]);
    assert_eq!(post(&" ".repeat(20 << 20)), "413 body_too_large");
    assert_eq!(service.get("/v1/execute").refusal(), "405 method_not_allowed");
    let lost = service.get("/v2/run");
    assert_eq!(
        (&*lost.refusal(), &lost.json()["detail"]["admitted"][0]),
        ("404 route_not_found", &json!("POST /v1/execute"))
    );
}

#[test]
fn a_chunked_body_is_bounded_too() {
    let service = Service::with_policy("", &[], &["--max-body", "20"]);
    let head =
        "POST /v1/execute HTTP/1.1\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n";
    let send = |chunks: usize| {
        service.raw(&format!(
            "{head}b\r\n{{\"code\":\"\"}}\r\n{}0\r\n\r\n",
            "1\r\n \r\n".repeat(chunks)
        ))
    };
    assert_eq!((send(9).reply().status, send(10).reply().status), (200, 413));
}

#[test]
fn events_arrive_while_the_script_runs_and_end_with_the_report() {
    let service = Service::with_policy(OPEN, &[], &[]);
    let mut exchange = service.begin(
        &["Accept: text/event-stream"],
        &json!({ "code": HELD, "allow": { "write": ["."] } }),
    );
    exchange.read_until(r#""text":"waiting\n""#);
    service.project.write("go", "");
    let reply = exchange.reply();
    let (names, data): (Vec<_>, Vec<_>) = reply.events().into_iter().unzip();
    assert_eq!(names, ["flow_started", "step_started", "log", "step_ended", "report"]);
    assert!(
        reply.head.contains("content-type: text/event-stream")
            && data[4]["output"] == json!({ "done": true })
    );

    let refused = service.begin(&["Accept: text/event-stream"], &json!({ "code": 5 })).reply();
    assert_eq!(refused.refusal(), "400 invalid_value");
}

#[test]
fn readiness_is_by_backend() {
    let readiness = Service::strict().get("/v1/readiness").report();
    let [sandbox, node] = ["sandbox", "node"].map(|name| &readiness["backends"][name]);
    assert_eq!(
        [&readiness["ready"], &sandbox["ready"], &node["ready"], &node["admitted"]],
        [true, true, false, false]
    );

    let project = crate::support::Project::with(&[("policy.yaml", "backends: [node]")]);
    let without_node = Service::start(project, |command| {
        _ = command.args(["--policy", "policy.yaml"]).env("PATH", "")
    });
    let reply = without_node.get("/v1/readiness");
    assert_eq!((reply.status, &reply.json()["backends"]["node"]["admitted"]), (503, &json!(true)));
}

#[test]
fn metrics_and_logs_count_each_step_and_show_no_secret() {
    let files = [(".stepwell/secrets.env", "K=hunter2hunter2")];
    let service = Service::with_policy("secrets: { K: {} }", &files, &["--log-format", "json"]);
    let reply = service.run(
        json!({ "code": "throw new Error(process.env.K)", "secrets": { "K": { "name": "K" } } }),
    );
    assert_eq!(reply.report()["steps"][0]["reason"], "Error: {{secret:K}}");
    service
        .wait_for_metric(r#"stepwell_steps_total{backend="sandbox",status="fail",error_code="uncaught_exception"} 1"#);
    service.wait_for_metric(r#"stepwell_http_requests_total{route="/v1/execute",status="200"} 1"#);
    let metrics = service.get("/metrics");
    assert!(
        metrics.head.contains("content-type: application/openmetrics-text")
            && metrics.body.ends_with("# EOF\n")
    );
    let events = service.begin(&["Accept: text/event-stream"], &json!({ "code": "" })).reply();
    assert!(events.head.contains("x-accel-buffering: no"));

    service.process.signal(Signal::TERM);
    let logs = service.process.finish().exits(0).stderr;
    let mut lines = logs.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let step = lines.find(|line| line["span"]["name"] == "step").expect("a step's span");
    assert_eq!(
        (&step["span"]["backend"], &step["error_code"]),
        (&json!("sandbox"), &json!("uncaught_exception"))
    );
    assert!(!logs.contains("hunter2"));
}

#[test]
fn the_openapi_document_has_the_real_routes_and_keys() {
    let service = Service::strict();
    let document = service.get("/openapi.json").report();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let routes = keys(&document["paths"])
        .into_iter()
        .map(|path| format!("{} {path}", keys(&document["paths"][&path])[0].to_uppercase()));
    assert_eq!(Value::from_iter(routes), service.get("/").json()["detail"]["admitted"]);

    let schemas = &document["components"]["schemas"];
    let admitted = |request| service.run(request).json()["detail"]["admitted"].take();
    assert_eq!(
        json!(keys(&schemas["FlowRequest"]["properties"])),
        admitted(json!({ "flow": "a", "zzz": 1 }))
    );
    let with_code = [vec!["path".to_owned()], keys(&schemas["CodeRequest"]["properties"])].concat();
    assert_eq!(json!(with_code), admitted(json!({ "zzz": 1 })));
    assert_eq!(
        [&schemas["CodeRequest"]["required"][0], &schemas["PathRequest"]["required"][0]],
        ["code", "path"]
    );

    // Generated clients cannot read a `oneOf` of `const`, and make a union of two media types.
    assert!(schemas["Status"]["enum"].is_array() && !document.to_string().contains(r#""const":"#));
    assert_eq!(
        keys(&document["paths"]["/v1/execute"]["post"]["responses"]["200"]["content"]),
        ["application/json"]
    );
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
}
