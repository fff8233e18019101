//! What a step's report says of its requests, and the limit on them.

use serde_json::{Value, json};

use super::{KEY, MASK, Network};

const BACKENDS: [&str; 2] = ["sandbox", "node"];

fn listed(step: &Value) -> Vec<String> {
    let line = |request: &Value| {
        assert!(request["durationMs"].as_f64().is_some(), "{request}");
        let url = request["url"].as_str().unwrap();
        let end = request.get("status").or(request.get("error")).unwrap_or(&Value::Null);
        format!(
            "{} {} {end}",
            request["method"].as_str().unwrap(),
            url.splitn(4, '/').last().unwrap()
        )
    };
    step["failure"]["requests"]
        .as_array()
        .unwrap_or_else(|| panic!("{step}"))
        .iter()
        .map(line)
        .collect()
}

#[test]
fn a_failure_lists_its_last_ten_requests_masked() {
    let mut network = Network::start();
    network.env.push(("STEPWELL_SECRET_KEY", KEY.into()));
    let script = "import { trace } from './probe.mjs';
        for (let n = 0; n < 7; n++) await (await fetch(`http://$MAIN/${n}`)).text();
        await fetch(`http://$MAIN/?key=${encodeURIComponent(process.env.KEY)}`, { method: 'POST' });
        await fetch('http://$MAIN/?status=302&header=location:/to');
        await trace('http://$MAIN/?status=401', { method: 'PUT' });
        await trace('http://$REFUSING/client');
        await fetch('http://$REFUSING/fetch');";
    let last = [
        format!("POST ?key={MASK} 200"),
        "GET ?status=302&header=location:/to 302".into(),
        "GET to 200".into(),
        "PUT ?status=401 401".into(),
        "GET client \"ECONNREFUSED\"".into(),
        "GET fetch \"ECONNREFUSED\"".into(),
    ];
    let expected: Vec<_> = (3..7).map(|n| format!("GET {n} 200")).chain(last).collect();
    for backend in BACKENDS {
        let step = network.run(script, json!({ "backend": backend, "env": { "KEY": MASK } }));
        assert_eq!(listed(&step), expected, "{backend}");
    }
}

#[test]
fn a_step_that_timed_out_shows_what_it_was_waiting_for() {
    let network = Network::start();
    for backend in BACKENDS {
        let step = network.run(
            "await fetch('http://$MAIN/stall');",
            json!({ "backend": backend, "timeout": 3000 }),
        );
        assert_eq!(listed(&step), ["GET stall null"], "{backend}");
    }
}

#[test]
fn usage_counts_requests_connections_and_their_bytes() {
    let network = Network::start().trusting("NODE_EXTRA_CA_CERTS", "authority.pem");
    let script = "import net from 'node:net'; import { trace } from './probe.mjs';
        await (await fetch('https://$SECURE/text?is=a&times=100000')).text();
        await trace('http://$MAIN/size', { method: 'POST' }, (request) => request.end('b'.repeat(50000)));
        await net.connect(input.ECHO.split(':')[1], '127.0.0.1').end('c'.repeat(20000)).toArray();";
    for backend in BACKENDS {
        let allow = json!({ "net": ["127.0.0.1"], "connect": ["127.0.0.1"] });
        let step = network.run(script, json!({ "backend": backend, "allow": allow }));
        let [requests, bytes_in, bytes_out] =
            ["requests", "bytesIn", "bytesOut"].map(|key| step["usage"][key].as_u64());
        assert_eq!(requests, Some(3), "{step}");
        assert!(
            (120_000..121_000).contains(&bytes_in.unwrap())
                && (70_000..71_000).contains(&bytes_out.unwrap()),
            "{step}"
        );
    }
}

#[test]
fn max_requests_counts_redirects_and_sockets() {
    let network = Network::start();
    let script = "import net from 'node:net';
        await net.connect(input.ECHO.split(':')[1], '127.0.0.1').end().toArray();
        await fetch('http://$MAIN/loop');";
    let step = network.run(
        script,
        json!({ "maxRequests": 3, "allow": { "net": ["127.0.0.1"], "connect": ["127.0.0.1"] } }),
    );
    assert_eq!(
        (&step["failure"]["error_code"], &step["usage"]["requests"]),
        (&json!("permission_denied"), &json!(3))
    );
    assert!(step["reason"].as_str().unwrap().contains("`maxRequests` is 3"), "{step}");
    assert_eq!(network.seen().len(), 2);
}
