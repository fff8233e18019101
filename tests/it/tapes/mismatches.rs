//! Replays of scripts that have been edited, or that do what no tape holds.

use serde_json::{Value, json};

use super::{BACKENDS, Taped};

#[track_caller]
fn mismatch(taped: &Taped, backend: &str) -> String {
    let step = taped.replay("sandbox", backend).exits(1).json()["steps"][0].take();
    assert_eq!(step["failure"]["error_code"], "tape_mismatch", "{step}");
    step["reason"].as_str().unwrap().to_owned()
}

#[test]
fn a_request_that_is_not_on_the_tape_fails_the_step_and_never_goes_out() {
    let taped = Taped::new("await post('/count', 'qty=1'); await post('/echo');");
    taped.record("sandbox").exits(0);
    for backend in BACKENDS {
        taped.edit("await post('/count', 'qty=2').catch(() => {});");
        let reason = mismatch(&taped, backend);
        let nearest =
            format!("the nearest entry is POST http://{}/count, and the body differs", taped.host);
        assert!(
            reason.contains(&nearest)
                && reason.contains("taped: qty=1")
                && reason.contains("now:   qty=2"),
            "{reason}"
        );

        taped.edit("await post('/count', 'qty=1'); await post('/count', 'qty=1');");
        assert!(mismatch(&taped, backend).contains("more often"));
    }
    taped.edit("output.count = await post('/count');");
    assert_eq!(taped.record("node").json()["output"]["count"], "2");
}

#[test]
fn an_edited_script_may_reorder_and_drop_requests_and_what_is_left_is_reported() {
    let taped = Taped::new(
        "await Promise.all(['a', 'b', 'c'].map((body) => post('/echo', body))); await post('/count');",
    );
    taped.record("sandbox").exits(0);
    taped.edit("output.got = [await post('/echo', 'c'), await post('/echo', 'a'), await post('/echo', 'b'), Math.random() < 1];");
    for backend in BACKENDS {
        let report = taped.replay("sandbox", backend).exits(0).json();
        assert_eq!(report["output"]["got"], json!(["c", "a", "b", true]));
        let warnings: Vec<&Value> =
            report["warnings"].as_array().unwrap().iter().map(|it| &it["message"]).collect();
        assert_eq!(
            warnings,
            [&format!("unused on the tape: POST http://{}/count, of step 0", taped.host)]
        );
    }
}

#[test]
fn raw_sockets_and_upgrades_run_live_with_a_warning_and_are_refused_by_name() {
    let socket = "await (await import('node:net')).connect(new URL(BASE).port, '127.0.0.1').end('hello\\r\\n').toArray();";
    let probe = "const socket = (await import('node:net')).connect(new URL(process.env.REFUSING).port, '127.0.0.1');
        await new Promise((resolve, reject) => socket.on('connect', reject).on('error', resolve));";
    let upgrade = "const request = (await import('node:http')).get(BASE, { headers: { connection: 'upgrade', upgrade: 'websocket' } });
        await new Promise((resolve) => request.on('response', (reply) => resolve(reply.resume())));";
    for (script, name) in
        [(socket, "a raw socket to 127.0.0.1"), (probe, "a raw socket"), (upgrade, "a WebSocket")]
    {
        let taped = Taped::new(script);
        for backend in BACKENDS {
            let live = taped.record(backend).exits(0);
            assert!(live.stderr.contains(name), "{backend}: {}", live.stderr);
            let reason = mismatch(&taped, backend);
            assert!(
                reason.contains(name) && reason.contains("cannot be replayed"),
                "{backend}: {reason}"
            );
        }
    }
}

#[test]
fn grants_and_the_policy_still_apply() {
    let taped = Taped::new("await post('/count');");
    taped.record("sandbox").exits(0);
    let strict = taped.project.stepwell(&[
        "run",
        "flow.yaml",
        "--json",
        "--replay",
        "sandbox.har",
        "--policy",
        "strict",
    ]);
    assert_eq!(strict.exits(2).json()["error_code"], "policy_denied");
    let base = format!("BASE=http://{}", taped.host);
    let exec = |more: &[&str]| {
        let args = [
            &[
                "exec",
                "s.mjs",
                "--json",
                "--replay",
                "sandbox.har",
                "--env",
                &base,
                "--env",
                "KEY={{secret:KEY}}",
            ][..],
            more,
        ]
        .concat();
        taped.project.stepwell(&args)
    };
    assert!(exec(&[]).exits(1).stdout.contains("permission_denied"));
    exec(&["--allow-net", &taped.host]).exits(0);
}
