//! Queues, repeats, disconnections, slow clients and shutting down.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{HELD, OPEN, Service};
use crate::support::wait_until;

const KEY: &[&str] = &["Idempotency-Key: order-1"];
const EVENTS: &[&str] = &["Accept: text/event-stream"];
const TIDY_FLOW: [(&str, &str); 3] = [
    ("held.mjs", HELD),
    ("tidy.mjs", "import fs from 'node:fs'; fs.writeFileSync('tidied', '');"),
    (
        "flow.yaml",
        "steps: [{ script: { path: held.mjs, allow: { write: [.] }, timeout: 600000 } }]
cleanup: [{ script: { path: tidy.mjs, allow: { write: [.] } } }]",
    ),
];

fn held() -> Value {
    json!({ "code": HELD, "allow": { "write": ["."] }, "timeout": 600_000, "memory": 64 })
}

fn started(service: &Service, runs: usize) {
    wait_until("the script has started", || service.runs() == runs);
}

#[test]
fn a_full_queue_is_a_429_that_frees_its_key() {
    for limits in ["concurrency: 1", "totalMemoryMb: 100"] {
        let service =
            Service::with_policy(&format!("{OPEN}scripts: {{ {limits}, queue: 1 }}"), &[], &[]);
        let first = service.begin(&[], &held());
        started(&service, 1);
        let second = service.begin(&[], &held());
        service.wait_for_metric(r#"stepwell_steps_queued{backend="sandbox"} 1"#);
        for headers in [KEY, EVENTS] {
            let refused = service.begin(headers, &held()).reply();
            assert_eq!(
                (&*refused.refusal(), &refused.json()["disposition"]),
                ("429 queue_full", &json!("retry"))
            );
            assert!(refused.head.contains("retry-after: 1"));
        }
        service.project.write("go", "");
        assert!(
            [first, second]
                .map(|exchange| exchange.reply().report())
                .iter()
                .all(|report| report["ok"] == true)
        );
        assert_eq!(service.begin(KEY, &held()).reply().report()["ok"], true);
        assert_eq!(service.runs(), 3);
    }
}

#[test]
fn a_repeated_key_gets_the_first_answer_and_does_not_run() {
    let service = Service::with_policy(OPEN, &[], &[]);
    let first = service.begin(KEY, &held());
    started(&service, 1);
    let mut during = service.begin(&[KEY[0], EVENTS[0]], &held());
    during.read_until("idempotency-replayed: true");
    // The repeat keeps the run alive when the first client leaves.
    drop(first);
    assert_eq!(
        service.begin(KEY, &json!({ "code": "" })).reply().refusal(),
        "400 idempotency_key_reused"
    );
    service.project.write("go", "");
    let during = during.reply();
    let after = service.begin(KEY, &held()).reply().report();
    assert_eq!(
        (&after["ok"], during.events(), service.runs()),
        (&json!(true), vec![("report", after.clone())], 1)
    );
}

#[test]
fn a_client_that_leaves_cancels_its_step_and_cleanup_still_runs() {
    for (backend, headers) in [("sandbox", KEY), ("sandbox", EVENTS), ("node", &[][..])] {
        let service = Service::with_policy(OPEN, &TIDY_FLOW, &[]);
        let request = json!({ "flow": "flow.yaml", "backend": backend });
        let exchange = service.begin(headers, &request);
        started(&service, 1);
        drop(exchange);
        wait_until("cleanup has run", || service.project.path("tidied").exists());
        service.wait_for_metric(&format!(
            r#"stepwell_steps_total{{backend="{backend}",status="error",error_code="cancelled"}} 1"#
        ));
        if headers == KEY {
            let repeat = service.begin(KEY, &request).reply().report();
            assert_eq!(
                (&repeat["steps"][0]["failure"]["kind"], service.runs()),
                (&json!("cancelled"), 1)
            );
        }
    }
}

#[test]
fn a_slow_client_is_cut_off() {
    let service = Service::with_policy("", &[], &["--client-timeout", "200"]);
    let [silent, half_head] = ["", "POST /v1/execute HTTP/1.1\r\nHo"].map(|text| service.raw(text));
    let half_body = service.raw("POST /v1/execute HTTP/1.1\r\nContent-Length: 99\r\n\r\n{");
    assert!(!silent.rest().contains("200") && !half_head.rest().contains("200"));
    assert!(half_body.rest().contains("body_incomplete"));
}

#[test]
fn a_client_that_stops_reading_is_cut_off() {
    // The report is far larger than the sockets' buffers.
    let flow = json!({ "steps": vec![json!({ "script": { "path": "big.mjs" } }); 32] }).to_string();
    let files = [("big.yaml", flow.as_str()), ("big.mjs", "output.text = 'x'.repeat(1e6);")];
    let service = Service::with_policy("", &files, &["--client-timeout", "1000"]);
    let mut stalled = service.begin(&[], &json!({ "flow": "big.yaml" }));
    stalled.read_until("200 OK");
    wait_until("the connection is dropped", || stalled.was_dropped());
    assert!(stalled.rest().len() < 32_000_000);
}

#[test]
fn the_client_timeout_does_not_bound_a_run() {
    let service = Service::with_policy("", &[], &["--client-timeout", "1000"]);
    assert_eq!(
        service.run(json!({ "code": "await new Promise((r) => setTimeout(r, 2500));" })).report()["ok"],
        true
    );
}

#[test]
fn slow_clients_make_way_for_others_but_a_waiting_one_does_not() {
    let service =
        Service::with_policy(OPEN, &[], &["--max-connections", "4", "--client-timeout", "600000"]);
    let waiting = service.begin(&[], &held());
    started(&service, 1);
    let _slow: Vec<_> = (0..20)
        .map(|_| service.raw("POST /v1/execute HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"))
        .collect();
    assert_eq!(service.run(json!({ "code": "" })).report()["ok"], true);
    service.project.write("go", "");
    assert_eq!(waiting.reply().report()["ok"], true);
}

#[test]
fn sigterm_lets_runs_end_and_takes_no_more() {
    let service = Service::with_policy(
        OPEN,
        &[],
        &["--client-timeout", "600000", "--drain-timeout", "600000"],
    );
    let idle = service.raw("POST /v1/exec");
    let running = service.begin(&[], &held());
    let mut sending = service
        .raw("POST /v1/execute HTTP/1.1\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n");
    sending.read_until("100 Continue");
    started(&service, 1);
    service.process.signal(Signal::TERM);
    assert_eq!(idle.rest(), "");
    assert!(sending.rest().contains(r#""error_code":"draining""#));
    service.project.write("go", "");
    assert_eq!(running.reply().report()["output"], json!({ "done": true }));
    service.process.finish().exits(0);
}

#[test]
fn a_drain_that_takes_too_long_cancels_and_cleans_up() {
    let service = Service::with_policy(OPEN, &TIDY_FLOW, &["--drain-timeout", "1"]);
    let running = service.begin(&[], &json!({ "flow": "flow" }));
    started(&service, 1);
    service.process.signal(Signal::TERM);
    let report = running.reply().report();
    assert_eq!(
        [&report["steps"][0]["failure"]["kind"], &report["steps"][1]["status"]],
        ["cancelled", "pass"]
    );
    service.process.finish().exits(0);
}
