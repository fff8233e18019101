//! What a request brings with it: its secrets, its application, its files and its tenant.

use serde_json::{Value, json};

use super::client::{HELD, OPEN, Service};
use crate::support::{Project, Server, wait_until};

const BACKENDS: [&str; 2] = ["sandbox", "node"];
const BOTH: &str = "backends: [sandbox, node]\n";

fn code_of(report: &Value) -> &Value {
    &report["steps"][0]["failure"]["error_code"]
}

#[test]
fn a_request_s_values_are_data_and_a_refusal_names_no_other_secret() {
    let files = [(".stepwell/secrets.env", "OTHER_TENANT=hunter2hunter2\nUNLISTED=x")];
    let service = Service::with_policy("secrets: { OTHER_TENANT: {}, UNSET: {} }", &files, &[]);
    for setting in ["{{secret:OTHER_TENANT}}", "a {{{ secret :OTHER_TENANT}}}", "{{env:HOME}}"] {
        assert_eq!(
            service.run(json!({ "code": "", "env": { "A": setting } })).refusal(),
            "400 reference_in_data"
        );
    }
    let template = "{{input:a}} {{output.b}} {{\"{{\"}}";
    let echoed = service
        .run(json!({ "code": "output.a = process.env.A", "env": { "A": template } }))
        .report();
    assert_eq!(echoed["output"]["a"], template);
    for (name, refusal) in [("UNLISTED", "403 policy_denied"), ("UNSET", "400 secret_not_found")] {
        let reply = service.run(json!({ "code": "", "secrets": { "A": { "name": name } } }));
        assert!(reply.refusal() == refusal && !reply.body.contains("OTHER_TENANT"), "{reply:?}");
    }
}

#[test]
fn a_secret_that_a_request_brings_is_masked_and_goes_with_it() {
    let flow =
        "steps: [{ script: { code: 'output.a = process.env.A', env: { A: '{{secret:KEY}}' } } }]";
    let service = Service::with_policy(BOTH, &[("flow.yaml", flow)], &[]);
    let secrets = json!({ "KEY": { "value": "tenant-made-up" } });
    for backend in BACKENDS {
        let code = "console.log(btoa(process.env.KEY)); output.length = process.env.KEY.length";
        let report =
            service.run(json!({ "code": code, "backend": backend, "secrets": secrets })).report();
        assert_eq!(report["output"]["length"], 14);
        assert_eq!(report["steps"][0]["scriptLog"], "{{secret:KEY}}\n");
    }
    let report = service.run(json!({ "flow": "flow", "secrets": secrets })).report();
    assert_eq!(report["output"]["a"], "{{secret:KEY}}");
    let next = service
        .run(json!({ "code": "output.a = [process.env.KEY ?? null, 'tenant-made-up']" }))
        .report();
    assert_eq!(next["output"]["a"], json!([null, "tenant-made-up"]));
    assert_eq!(service.run(json!({ "flow": "flow" })).refusal(), "403 policy_denied");
}

#[test]
fn a_brought_secret_with_hosts_is_bound() {
    let (bound, other) = (Server::start(), Server::start());
    let service = Service::with_policy(&format!("{BOTH}allow: {{ net: [127.0.0.1] }}"), &[], &[]);
    let code = "for (const host of input) await fetch(`http://${host}/?k=${process.env.KEY}`);";
    let mut request = json!({
        "code": code,
        "input": [bound.host(), other.host()],
        "allow": { "net": ["127.0.0.1"] },
        "secrets": { "KEY": { "value": "tenant-made-up", "hosts": [bound.host()], "in": ["query"] } },
    });
    assert_eq!(service.run(request.clone()).report()["ok"], true);
    assert_eq!(bound.seen()[0]["url"], "/?k=tenant-made-up");
    assert!(other.seen()[0]["url"].as_str().unwrap().starts_with("/?k=standin"));
    request["backend"] = json!("node");
    assert_eq!(service.run(request).refusal(), "403 secret_bound");
}

#[test]
fn a_malformed_scope_is_refused_without_quoting_a_credential() {
    let service = Service::with_policy("callbacks: ['*', app.test]", &[], &[]);
    let host = |url: &str, headers: Value| json!({ "host": { "url": url, "headers": headers, "functions": ["f"] } });
    for (keys, refusal) in [
        (json!({ "secrets": { "K": "hunter2" } }), "400 invalid_value"),
        (json!({ "secrets": "hunter2" }), "400 invalid_value"),
        (json!({ "secrets": { "K": { "name": "A", "value": "hunter2" } } }), "400 invalid_value"),
        (
            json!({ "secrets": { "K": { "value": "hunter2", "hosts": ["*"] } } }),
            "400 invalid_value",
        ),
        (json!({ "secrets": { "K": { "value": "hunter2".repeat(9000) } } }), "400 invalid_value"),
        (
            json!({ "secrets": { "K": { "value": json!(Vec::from_iter(10_000_000..10_000_300)).to_string() } } }),
            "400 invalid_value",
        ),
        (
            json!({ "secrets": { "K": { "value": "hunter2" } }, "env": { "K": "" } }),
            "400 env_invalid",
        ),
        (host("ftp://u:hunter2@app.test", json!({})), "400 invalid_value"),
        (host("http://app.test", json!({ "key": "hunter2\n" })), "400 invalid_value"),
        (host("http://app.test", json!({ "Host": "other.test" })), "400 invalid_value"),
        (host("http://127.0.0.1/?hunter2", json!({})), "403 policy_denied"),
        (json!({ "tenant": "a\nb" }), "400 invalid_value"),
        (json!({ "files": { "../a": "hunter2" } }), "400 files_invalid"),
        (json!({ "files": { "/a": "" } }), "400 files_invalid"),
        (json!({ "files": { "a": "", "a/b": "" } }), "400 files_invalid"),
        (json!({ "files": { "a": { "base64": "hunter2!" } } }), "400 files_invalid"),
        (json!({ "collect": ["../*"] }), "400 files_invalid"),
        (json!({ "allow": { "net": vec![0; 30_000] } }), "400 invalid_value"),
    ] {
        let mut request = keys.clone();
        request["code"] = "".into();
        let reply = service.run(request);
        assert!(reply.refusal() == refusal && !reply.body.contains("hunter2"), "{reply:?}");
    }
}

#[test]
fn a_script_calls_its_application_and_learns_nothing_of_it() {
    let (application, unlisted) = (Server::start(), Server::start());
    let service =
        Service::with_policy(&format!("{BOTH}callbacks: ['{}']", application.host()), &[], &[]);
    let request = |backend: &str, url: String| {
        let host = json!({ "url": url, "headers": { "Authorization": "Bearer app-made-up" }, "functions": ["find"] });
        let code = "output.got = await host.find({ id: 7 }).catch((error) => error.message)";
        json!({ "code": code, "backend": backend, "tenant": "acme", "host": host })
    };
    for backend in BACKENDS {
        let call = |path: &str| {
            let report = service
                .run(request(backend, format!("http://{}{path}", application.host())))
                .report();
            report["output"]["got"].clone()
        };
        let echoed = call("/calls");
        assert_eq!(echoed["body"], r#"{"function":"find","argument":{"id":7},"tenant":"acme"}"#);
        assert_eq!(echoed["headers"]["authorization"], "Bearer {{secret:host}}");
        assert_eq!(
            application.seen().last().unwrap()["headers"]["authorization"],
            "Bearer app-made-up"
        );
        assert_eq!(call("/status/204"), Value::Null);
        let redirected = call(&format!("/redirect?to=http://{}", unlisted.host()));
        assert_eq!(redirected, "host.find failed: the application answered 302 Found");
    }
    assert_eq!(
        service.run(request("sandbox", format!("http://{}", unlisted.host()))).refusal(),
        "403 policy_denied"
    );
    assert!(unlisted.seen().is_empty());
}

#[test]
fn a_wildcard_in_callbacks_reaches_no_private_address() {
    let application = Server::start();
    let service = Service::with_policy("callbacks: ['*']", &[], &[]);
    let url = format!("http://{}", application.host().replace("127.0.0.1", "localhost"));
    let report = service
        .run(json!({ "code": "await host.f()", "host": { "url": url, "functions": ["f"] } }))
        .report();
    assert!(
        report["steps"][0]["reason"].as_str().unwrap().contains("could not be reached"),
        "{report}"
    );
    assert!(application.seen().is_empty());
}

/// A server whose temporary folder is `../tmp`.
fn with_own_temporary_folder(policy: &str) -> Service {
    let project = Project::with(&[("../policy.yaml", policy), ("../tmp/other", "")]);
    project.add_packages();
    let temporary = project.path("../tmp");
    Service::start(project, |command| {
        _ = command.args(["--policy", "../policy.yaml"]).env("TMPDIR", temporary)
    })
}

fn private_folders(service: &Service) -> usize {
    let names =
        service.project.path("../tmp").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("stepwell-files-")).count()
}

#[test]
fn files_come_in_a_private_folder_and_those_written_come_back() {
    let service = with_own_temporary_folder(BOTH);
    let main = "import fs from 'node:fs';
        import semver from 'semver';
        import own from 'own';
        import { twice } from './lib/twice.ts';
        fs.mkdirSync('out');
        fs.writeFileSync('out/bytes.bin', fs.readFileSync('in.bin').reverse());
        fs.writeFileSync('note.txt', `${twice(own)} ${semver.major('3.0.0')} ${process.env.KEY}`);
        fs.writeFileSync('unwanted.csv', '');
        fs.symlinkSync('unwanted.csv', 'link.txt');";
    let files = json!({
        "main.mjs": main,
        "lib/twice.ts": "export const twice = (n: number) => 2 * n;",
        "node_modules/own/index.js": "module.exports = 21;",
        "in.bin": { "base64": "AP8=" },
        "unchanged.txt": "as it came",
    });
    for (backend, key, script) in
        BACKENDS.into_iter().flat_map(|it| [(it, "code", main), (it, "path", "main.mjs")])
    {
        let secrets = json!({ "KEY": { "value": "tenant-made-up" } });
        let collect = ["out", "*.txt", "absent"];
        let request = json!({ key: script, "backend": backend, "files": files, "collect": collect, "secrets": secrets });
        let report = service.run(request).report();
        let written =
            json!({ "note.txt": "42 3 {{secret:KEY}}", "out/bytes.bin": { "base64": "/wA=" } });
        assert_eq!(report["files"], written, "{report}");
        assert_eq!(private_folders(&service), 0);
    }
}

#[test]
fn the_private_folder_is_bounded_hidden_and_always_goes() {
    let service = with_own_temporary_folder("allow: { read: [../tmp] }");
    let run = |code: &str| {
        service
            .run(json!({ "code": format!("import fs from 'node:fs'; {code}"), "collect": ["."] }))
    };
    let write = |mib| {
        format!("for (let n = 0; n < {mib}; n++) fs.appendFileSync('big', Buffer.alloc(1 << 20));")
    };
    assert_eq!(code_of(&run(&write(17)).report()), "collect_failed");
    assert!(run(&write(65)).body.contains("EDQUOT"));
    let nest = "fs.mkdirSync('a');
        for (let n = 0; n < 30; n++) {
            const deep = 'b' + '/b'.repeat(100);
            fs.mkdirSync(deep, { recursive: true });
            fs.renameSync('a', `${deep}/a`);
            fs.renameSync('b', 'a');
        }
        fs.chmodSync('a', 0);";
    assert_eq!(run(nest).report()["ok"], false);
    assert_eq!(private_folders(&service), 0);

    let code = "console.log(process.cwd()); await new Promise((never) => setTimeout(never, 1e7));";
    let mut waiting = service
        .begin(&["Accept: text/event-stream"], &json!({ "code": code, "files": { "own": "x" } }));
    waiting.read_until("stepwell-files-");
    let holder =
        service.project.path("../tmp").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = holder
        .filter(|path| path.is_dir())
        .map(|path| path.join(".stepwell/work/own"))
        .find(|it| it.exists());
    let peek = json!({ "code": "(await import('node:fs')).readFileSync(input);", "input": file.unwrap(), "allow": { "read": ["../tmp"] } });
    assert_eq!(code_of(&service.run(peek).report()), "permission_denied");
    drop(waiting);
    wait_until("the folder of a request whose client left has gone", || {
        private_folders(&service) == 0
    });
}

#[test]
fn a_flooding_tenant_gets_the_429s_and_a_quiet_one_runs() {
    let service = Service::with_policy(
        &format!("{OPEN}scripts: {{ concurrency: 1, queue: 1 }}"),
        &[],
        &["--log-format", "json"],
    );
    let flood = json!({ "code": HELD, "tenant": "flood", "allow": { "write": ["."] } });
    let running = service.begin(&[], &flood);
    wait_until("the flood has the slot", || service.runs() == 1);
    let queued = service.begin(&[], &flood);
    service.wait_for_metric(r#"stepwell_steps_queued{backend="sandbox"} 1"#);
    assert_eq!(service.run(flood).refusal(), "429 queue_full");

    let quiet = service.begin(&[], &json!({ "code": "output.a = 1", "tenant": "quiet" }));
    assert_eq!(queued.reply().refusal(), "429 queue_full");
    service.project.write("go", "");
    assert!([running, quiet].map(|exchange| exchange.reply().report()["ok"] == true) == [true; 2]);

    service.process.signal(rustix::process::Signal::TERM);
    let logs = service.process.finish().stderr;
    assert!(
        logs.lines()
            .any(|line| line.contains("step ended") && line.contains(r#""tenant":"quiet""#)),
        "{logs}"
    );
}

#[test]
fn each_tenant_has_idempotency_keys_of_its_own() {
    let service = Service::strict();
    for tenant in ["a", "b"] {
        let request = json!({ "code": "output.of = input", "input": tenant, "tenant": tenant });
        assert_eq!(
            service.begin(&["Idempotency-Key: 1"], &request).reply().report()["output"]["of"],
            tenant
        );
    }
}

#[test]
fn the_policy_caps_the_limits_that_a_step_may_ask_for() {
    let policy = format!(
        "{BOTH}scripts: {{ maxCpuTimeMs: 60000, maxRequests: 5, maxOutputBytes: 3145728 }}"
    );
    let service = Service::with_policy(&policy, &[], &[]);
    for (key, over) in [("cpuTime", 60_001), ("maxRequests", 6)] {
        assert_eq!(service.run(json!({ "code": "", key: over })).refusal(), "400 limit_over_cap");
    }
    for backend in BACKENDS {
        let run = |mib: u32| {
            service
                .run(json!({ "code": "output.a = 'x'.repeat(input << 20)", "input": mib, "backend": backend }))
                .report()
        };
        assert_eq!(run(2)["output"]["a"].as_str().map(str::len), Some(2 << 20));
        assert_eq!(code_of(&run(3)), "output_too_large");
    }
}

#[test]
fn any_valid_json_is_read_with_its_digits() {
    let body =
        r#"{"code": "output = input", "input": {"id": 89441000300012345671, "cut": "hi \ud83d"}}"#;
    let reply = Service::strict().send("POST /v1/execute", &[], body).reply();
    assert!(
        reply.body.contains("\"output\":{\"id\":89441000300012345671,\"cut\":\"hi \u{fffd}\"}"),
        "{reply:?}"
    );
}
