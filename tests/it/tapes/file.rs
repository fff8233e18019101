//! What a tape's file holds, and what becomes of a bad one.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{BACKENDS, KEY, Taped};
use crate::support::{Finished, Project, Server, wait_until};

#[test]
fn a_tape_is_private_and_holds_no_secret_masked_value_or_credential() {
    let mut taped = Taped::new(
        "const logIn = () => fetch(`${BASE}/login?key=${encodeURIComponent(KEY)}`, { method: 'POST', body: 'pass=typed-31b7d0' });
        const replies = [await logIn(), await logIn()];
        const [ada, bob] = await Promise.all(replies.map(async (reply) => mask((await reply.json()).token)));
        mask('typed-31b7d0');
        const made = mask((await import('node:crypto')).randomBytes(12).toString('base64url'));
        (await import('node:fs')).appendFileSync('made', `${made}\\n`);
        const cookie = replies[0].headers.get('set-cookie').split(';')[0];
        const headers = { cookie, authorization: 'Bearer literal-55e1c9', 'x-api-key': KEY };
        const zipped = await (await fetch(`${BASE}/zipped`, { method: 'POST', headers, body: `${bob} ${made}` })).json();
        output.same = [ada === bob, zipped.key === KEY, zipped.body === `${bob} ${made}`, cookie.split('=')[0]];
        output.paged = (await fetch(`${BASE}/none?after=${replies[0].headers.get('x-next-token')}`)).status;",
    );
    taped.set_steps(json!([{ "script": { "path": "s.mjs", "allow": { "net": ["127.0.0.1"], "write": ["made"] } } }]));
    taped.project.write("node.har", "an older tape, which anyone could read");
    assert_eq!(taped.replays_alike(0)[0]["output"]["same"], json!([false, true, true, "sid"]));

    taped.project.add_packages();
    let made = taped.project.read("made");
    for (backend, made) in BACKENDS.into_iter().zip(made.lines()) {
        let name = format!("{backend}.har");
        let text = taped.project.read(&name);
        for secret in
            [KEY, "7f3a", "8d02b6aa", "typed-31b7d0", "cookie-4f9a77", "literal-55e1c9", made]
        {
            assert!(!text.contains(secret), "{name} holds {secret}");
        }
        let tape: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(
            tape["log"]["entries"][0]["request"]["queryString"][0]["value"],
            "{{secret:KEY}}"
        );
        assert_eq!(
            tape["log"]["_stepwell"]["steps"][0]["chance"]["draws"]["bytes:12"],
            json!([null])
        );
        assert_eq!(
            taped.project.path(&name).metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
        taped.validate(&name);
    }
}

#[test]
fn a_bound_secrets_value_never_reaches_a_tape() {
    let taped = Taped::new(
        "output.key = (await (await fetch(`${BASE}/zipped`, { headers: { 'x-api-key': KEY } })).json()).key;",
    );
    let policy = "allow: { net: [127.0.0.1], connect: [127.0.0.1] }\nsecrets: { KEY: { hosts: [127.0.0.1] } }";
    taped.project.write("../policy.yaml", policy);
    let run = |flag| {
        taped.project.command(&[
            "run",
            "flow.yaml",
            "--json",
            "--policy",
            "../policy.yaml",
            flag,
            "t.har",
        ])
    };
    let live =
        Finished::from_command(run("--tape").env("STEPWELL_SECRET_KEY", KEY)).exits(0).json();
    let text = taped.project.read("t.har");
    assert!(!text.contains(KEY) && !text.contains("standin"), "{text}");
    assert_eq!(
        Finished::from_command(&mut run("--replay")).exits(0).json()["output"],
        live["output"]
    );
}

#[test]
fn an_interrupted_run_leaves_its_tape() {
    let server = Server::start();
    let script = format!(
        "await fetch('http://{0}/first'); await fetch('http://{0}/second'); setInterval(() => {{}}, 1000);",
        server.host()
    );
    let project = Project::with(&[("s.mjs", &script)]);
    let running =
        project.start(&["exec", "s.mjs", "--allow-net", server.host(), "--tape", "out/t.har"]);
    wait_until("the second request has come", || server.seen().len() == 2);
    running.signal(Signal::INT);
    running.finish().exits(130);
    let tape: Value = serde_json::from_str(&project.read("out/t.har")).unwrap();
    assert_eq!(tape["log"]["entries"][0]["response"]["status"], 200);
}

#[test]
fn a_full_tape_is_an_error_and_the_run_goes_on() {
    let taped = Taped::new(
        "for (let n = 0; n < 9; n++) output.size = (await post('/echo', new Uint8Array(4 << 20).fill(97))).length;",
    );
    let live = taped.record("sandbox").exits(1);
    assert!(live.stderr.contains("over its limit of 64 MiB"), "{}", live.stderr);
    assert_eq!(
        (&live.json()["ok"], &live.json()["output"]["size"]),
        (&json!(true), &json!(4 << 20))
    );
    let step = taped.replay("sandbox", "sandbox").exits(1).json()["steps"][0].take();
    assert!(
        step["failure"]["error_code"] == "tape_mismatch"
            && step["reason"].as_str().unwrap().contains("limit"),
        "{step}"
    );
}

#[test]
fn a_bad_tape_is_rejected_with_its_cause_and_one_that_was_saved_again_is_read() {
    let taped = Taped::new("await post('/count');");
    taped.record("sandbox").exits(0);
    let good = taped.project.read("sandbox.har");
    let edited = |pointer: &str, value: Value| {
        let mut tape: Value = serde_json::from_str(&good).unwrap();
        *tape.pointer_mut(pointer).unwrap() = value;
        tape.to_string().into_bytes()
    };
    let bad = [
        (good.as_bytes()[..good.len() / 2].to_vec(), "is damaged: EOF"),
        (Vec::new(), "is damaged"),
        (good.encode_utf16().flat_map(u16::to_le_bytes).chain([0xff]).collect(), "is not UTF-8"),
        (edited("/log/_stepwell/version", 2.into()), "a newer version, 2"),
        (edited("/log/_stepwell", Value::Null), "did not record"),
        (edited("/log/entries/0/response/status", 7.into()), "entry 0 has no status"),
        (edited("/log/entries/0/_stepwell/step", "9".into()), "entry 0 names a step"),
    ];
    for (bytes, says) in bad {
        taped.project.write("bad.har", bytes);
        let rejection = taped.replay("bad", "sandbox").exits(2).json();
        assert!(
            rejection["error_code"] == "tape_invalid"
                && rejection["message"].as_str().unwrap().contains(says),
            "{rejection}"
        );
    }
    assert_eq!(taped.replay("missing", "sandbox").exits(2).json()["error_code"], "tape_invalid");
    taped.project.write("saved.har", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    taped.replay("saved", "sandbox").exits(0);
}

#[test]
fn a_flow_with_phases_takes_no_tape() {
    let project = Project::copy_of("examples");
    for flag in ["--tape", "--replay"] {
        let rejection = project
            .stepwell(&["run", "phases/migration.yaml", "--json", flag, "t.har"])
            .exits(2)
            .json();
        assert_eq!(
            (&rejection["error_code"], &rejection["detail"]["field"]),
            (&json!("flag_invalid"), &json!(flag))
        );
    }
    assert!(!project.path("t.har").exists());
}
