//! Who may call the service, and what a caller's script can learn.

use serde_json::json;

use super::client::Service;
use crate::support::{Project, Server};

#[test]
fn a_token_is_needed_on_every_route_once_it_is_set() {
    let service =
        Service::start(Project::new(), |command| _ = command.env("STEPWELL_TOKEN", "made-up\n"));
    for route in [
        "POST /v1/execute",
        "GET /metrics",
        "GET /v1/readiness",
        "GET /openapi.json",
        "GET /nowhere",
    ] {
        for headers in
            [&[][..], &["Authorization: Bearer made-u"], &["Authorization: Basic made-up"]]
        {
            let reply = service.send(route, headers, "{}").reply();
            assert_eq!(reply.refusal(), "401 unauthorized");
            assert!(reply.head.contains("www-authenticate: bearer"));
        }
    }
    let headers = ["Authorization: bearer made-up", "Host: behind-a-proxy.test"];
    assert_eq!(service.begin(&headers, &json!({ "code": "" })).reply().report()["ok"], true);
}

#[test]
fn a_server_that_cannot_listen_safely_does_not_start() {
    let taken = Service::strict();
    for (address, says) in [
        ("0.0.0.0:0", "STEPWELL_TOKEN"),
        (&taken.host, "cannot listen"),
        ("127.0.0.1", "not an address"),
    ] {
        let ended = taken.project.stepwell(&["serve", "--listen", address]).exits(2);
        assert!(ended.stdout.is_empty() && ended.stderr.contains(says), "{ended:?}");
    }
}

#[test]
fn a_web_page_cannot_call_the_service() {
    let service = Service::strict();
    let with = |header| service.begin(&[header], &json!({ "code": "" })).reply();
    for header in [
        "Origin: https://page.test",
        "Origin: null",
        "Sec-Fetch-Site: cross-site",
        "Host: rebound.test:80",
        "Host: localhost.page.test",
    ] {
        assert_eq!(with(header).refusal(), "403 origin_denied", "{header}");
    }
    assert_eq!(with("Content-Type: text/plain").refusal(), "400 invalid_value");
    for header in [
        "Host: localhost:1",
        "Host: [::1]:1",
        "Sec-Fetch-Mode: cors",
        "Content-Type: application/json; charset=utf-8",
    ] {
        assert_eq!(with(header).status, 200, "{header}");
    }
    let preflight = service.send("OPTIONS /v1/execute", &["Origin: https://page.test"], "").reply();
    assert!(preflight.status == 403 && !preflight.head.contains("access-control"));
}

#[test]
fn a_bound_secret_reaches_its_host_and_never_the_script() {
    let (bound, other) = (Server::start(), Server::start());
    let hosts = [bound.host(), other.host()];
    let policy = json!({ "backends": ["sandbox", "node"], "allow": { "net": hosts }, "secrets": { "K": { "hosts": [hosts[0]] } } });
    let service = Service::with_policy(
        &policy.to_string(),
        &[(".stepwell/secrets.env", "K=hunter2hunter2")],
        &[],
    );
    // Spacing the letters out defeats masking, so this shows all that the script could see.
    let code = "const seen = [process.env.K];
        for (const host of input) seen.push(await (await fetch(`http://${host}/echo`, { headers: { key: process.env.K } })).text());
        output.seen = [...seen.join()].join(' ');";
    let mut request = json!({ "code": code, "input": hosts, "secrets": { "K": { "name": "K" } }, "allow": { "net": hosts } });
    let seen =
        service.run(request.clone()).report()["output"]["seen"].as_str().unwrap().replace(' ', "");
    assert!(
        seen.starts_with("standin") && seen.contains("{{secret:K}}") && !seen.contains("hunter2"),
        "{seen}"
    );
    assert_eq!(bound.seen()[0]["headers"]["key"], "hunter2hunter2");
    assert!(!json!(other.seen()).to_string().contains("hunter2"));

    request["backend"] = json!("node");
    assert_eq!(service.run(request).refusal(), "403 secret_bound");
}
