//! What only the Node backend has: its channel, its reaper, its spares, and a Node that is missing
//! or too old.

use std::future::pending;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use rustix::process::Signal;
use serde_json::{Value, json};
use stepwell_host::node::{NodeBackend, Supervised};
use stepwell_runner::{
    Access, ByteSize, Confinement, Ending, Executor, Job, Link, Script, Stream, Traffic, Verdict,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::support::{Finished, Project, wait_until};

/// Starts a process in a session of its own, by way of a shell that exits at once.
const LEAVE_AN_ORPHAN: &str = r#"
    import { execFileSync } from "node:child_process";
    execFileSync("sh", ["-c", "setsid sleep 600 &"], { stdio: "ignore" });
"#;

#[derive(Default)]
struct Recorder {
    log: Mutex<Vec<(Stream, u8)>>,
    peak: Mutex<ByteSize>,
    stop: CancellationToken,
    traffic: Traffic,
}

#[async_trait]
impl Link for Recorder {
    fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    fn started(&self) {}

    fn log(&self, stream: Stream, bytes: &[u8]) {
        self.log.lock().unwrap().extend(bytes.iter().map(|&byte| (stream, byte)));
    }

    async fn call_host(&self, name: &str, argument_json: &str) -> Result<String, String> {
        match name {
            "echo" => Ok(argument_json.to_owned()),
            "refuse" => Err("not today".to_owned()),
            _ => {
                self.stop.cancel();
                pending().await
            }
        }
    }

    fn used(&self, _: Access) {}

    fn mask(&self, _: &str) {}

    fn partial_output(&self, _: &str) {}

    fn cpu_used(&self, _: Duration) {}

    fn peak_memory(&self, peak: ByteSize) {
        *self.peak.lock().unwrap() = peak;
    }

    async fn stopped(&self) {
        self.stop.cancelled().await;
    }
}

fn job(project: &Project, code: &str) -> Job {
    Job {
        script: Script::Inline(code.into(), Default::default()),
        project: project.root().into(),
        input_json: "{}".into(),
        env: Vec::new(),
        timeout: Duration::from_secs(600),
        cpu_time: None,
        memory: ByteSize::from_mib(128),
        max_requests: None,
        max_output_bytes: 1 << 20,
        tool_servers: Arc::default(),
        confinement: Confinement::default(),
        host_functions: ["echo", "refuse", "stop"].map(String::from).into(),
    }
}

async fn execute(backend: &NodeBackend, job: Job) -> (Ending, Arc<Recorder>) {
    let link = Arc::new(Recorder::default());
    (backend.execute(Arc::new(job), link.clone()).await, link)
}

async fn ending_of(project: &Project, code: &str) -> Ending {
    execute(&NodeBackend::new(), job(project, code)).await.0
}

#[track_caller]
fn output(ending: Ending) -> Value {
    let Ending::Verdict(Verdict::Output(json)) = ending else { panic!("no output: {ending:?}") };
    serde_json::from_str(&json).unwrap()
}

#[tokio::test]
async fn the_bootstrap_leaves_what_a_plain_node_has() {
    let survey = r#"
        import { builtinModules } from "node:module";
        const own = ["input", "output", "host", "tools", "mask"];
        const found = {
            globals: Object.getOwnPropertyNames(globalThis).filter((name) => !own.includes(name)).sort(),
            builtinModules, execArgv: process.execArgv, argv: process.argv, url: import.meta.url,
            bootstrap: "STEPWELL_CHILD" in process.env,
        };
        if (globalThis.output) output = found; else console.log(JSON.stringify(found));
    "#;
    let project = Project::with(&[(Script::INLINE_NAME, survey)]);
    let plain = Finished::from_command(project.program("node").arg(Script::INLINE_NAME)).json();
    assert_eq!(output(ending_of(&project, survey).await), plain);
}

#[tokio::test]
async fn the_two_log_streams_keep_their_order_and_their_names() {
    let code = r#"for (let i = 0; i < 500; i++) { process.stdout.write("o"); process.stderr.write("e"); }"#;
    let (_, link) = execute(&NodeBackend::new(), job(&Project::new(), code)).await;
    assert_eq!(
        *link.log.lock().unwrap(),
        [(Stream::Stdout, b'o'), (Stream::Stderr, b'e')].repeat(500)
    );
}

#[tokio::test]
async fn host_functions_answer_many_calls_at_once() {
    let code = r#"
        const big = "é\n".repeat(300_000);
        const numbers = await Promise.all(Array.from({ length: 1000 }, (_, n) => host.echo(n)));
        output.inOrder = numbers.every((value, n) => value === n);
        output.big = (await Promise.all([host.echo(big), host.echo(big)])).every((text) => text === big);
        output.nothing = await host.echo();
        output.refused = await host.refuse({}).catch((error) => error instanceof Error && error.message);
    "#;
    let expected = json!({ "inOrder": true, "big": true, "nothing": null, "refused": "not today" });
    assert_eq!(output(ending_of(&Project::new(), code).await), expected);
}

#[tokio::test]
async fn junk_on_the_channel_fails_that_step_alone() {
    let (project, backend) = (Project::new(), NodeBackend::new());
    backend.expect_more();
    for junk in [
        r#"fs.writeSync(3, "junk\n"); for (;;);"#,
        r#"fs.writeSync(3, "no line break")"#,
        r#"fs.writeSync(3, '{"ready":{"pid":1,"version":"v20"}}\n')"#,
        r#"fs.writeSync(3, '{"call":{"id":0,"name":"unknown","argument":"1"}}\n')"#,
        r#"for (;;) fs.writeSync(3, Buffer.alloc(1 << 16, "x"))"#,
        "fs.closeSync(3)",
    ] {
        let (ending, _) =
            execute(&backend, job(&project, &format!("import fs from 'node:fs'; {junk}"))).await;
        assert!(matches!(ending, Ending::Protocol(_)), "{junk}: {ending:?}");
        assert_eq!(
            output(execute(&backend, job(&project, "output.ok = 1")).await.0),
            json!({ "ok": 1 })
        );
    }
}

#[tokio::test]
async fn nothing_is_left_by_the_time_a_step_has_ended() {
    let project = Project::new();
    for (then, expected) in [
        ("", Ending::Verdict(Verdict::Output("{}".into()))),
        ("process.on('SIGTERM', () => {}); host.stop(); for (;;);", Ending::Stopped),
        ("host.stop(); process.kill(process.pid, 'SIGSTOP');", Ending::Stopped),
        ("process.kill(0, 'SIGKILL');", Ending::Signal("SIGKILL".into())),
    ] {
        assert_eq!(ending_of(&project, &format!("{LEAVE_AN_ORPHAN}{then}")).await, expected);
        assert!(!project.is_in_use(), "{then}");
    }
}

#[tokio::test]
async fn nothing_outlives_a_dropped_step() {
    let project = Project::new();
    let (backend, link) = (NodeBackend::new(), Arc::new(Recorder::default()));
    let job = job(&project, &format!("{LEAVE_AN_ORPHAN} console.log('up'); for (;;);"));
    let logged = async {
        while link.log.lock().unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert!(project.is_in_use());
    };
    tokio::select! {
        ending = backend.execute(Arc::new(job), link.clone()) => panic!("{ending:?}"),
        () = logged => {}
    }
    wait_until("the step's processes have gone", || !project.is_in_use());
}

#[tokio::test]
async fn node_and_its_group_die_with_a_killed_reaper() {
    let project = Project::new();
    let code = r#"
        import { spawn } from "node:child_process";
        spawn("sleep", ["600"]); process.kill(process.ppid, "SIGKILL"); for (;;);
    "#;
    assert_eq!(ending_of(&project, code).await, Ending::Signal("SIGKILL".into()));
    wait_until("the step's processes have gone", || !project.is_in_use());
}

#[test]
fn nothing_outlives_a_stepwell_that_is_killed() {
    let spin =
        format!("{LEAVE_AN_ORPHAN} (await import('node:fs')).writeFileSync('up', ''); for (;;);");
    let steps = "  - script: { path: first.mjs }\n".repeat(3)
        + &"  - script: { path: spin.mjs }\n".repeat(9);
    let project = Project::with(&[
        ("first.mjs", ""),
        ("spin.mjs", &spin),
        ("flow.yaml", &format!("steps:\n{steps}")),
    ]);
    let running = project.start(&["run", "flow.yaml", "--backend", "node"]);
    wait_until("the script is spinning", || project.path("up").exists());
    running.signal(Signal::KILL);
    wait_until("the step, its orphan and the spares have gone", || !project.is_in_use());
}

#[tokio::test]
async fn a_spare_gives_its_step_exactly_what_a_new_child_would() {
    let code = r#"
        import v8 from "node:v8";
        output = {
            env: Object.entries(process.env).sort(), cwd: process.cwd(), hour: new Date(0).getHours(),
            locale: new Intl.NumberFormat().resolvedOptions().locale, heap: v8.getHeapStatistics().heap_size_limit,
            seen: globalThis.seen ?? null, argv: process.argv,
        };
        globalThis.seen = true;
    "#;
    let (one, other, ahead) = (Project::new(), Project::new(), NodeBackend::new());
    ahead.expect_more();
    type Variables<'a> = &'a [(&'a str, &'a str)];
    let steps: [(&Project, u64, Variables<'_>); 7] = [
        (&one, 128, &[("COLOR", "red")]),
        (&one, 128, &[]),
        (&one, 128, &[("TZ", "Asia/Tokyo"), ("SHAPE", "a=b\n😀")]),
        (&one, 128, &[("LC_ALL", "de_DE.UTF-8")]),
        (&one, 64, &[]),
        (&other, 128, &[("COLOR", "blue")]),
        (&one, 128, &[("COLOR", "")]),
    ];
    for (project, mib, env) in steps {
        let step = || Job {
            memory: ByteSize::from_mib(mib),
            env: env.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            ..job(project, code)
        };
        let expected = output(execute(&NodeBackend::new(), step()).await.0);
        assert!(env.iter().all(|pair| expected["env"].as_array().unwrap().contains(&json!(pair))));
        for _ in 0..2 {
            assert_eq!(output(execute(&ahead, step()).await.0), expected);
            wait_until("a spare is waiting", || project.is_in_use());
        }
    }
    drop(ahead);
    wait_until("the spares have gone with their backend", || {
        !one.is_in_use() && !other.is_in_use()
    });
}

#[tokio::test]
async fn a_step_takes_a_child_that_was_started_before_it() {
    let (project, backend) = (Project::new(), NodeBackend::new());
    backend.expect_more();
    execute(&backend, job(&project, "")).await;
    let nodes = || -> Vec<Value> {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let here = processes.filter(|entry| {
            entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == project.root())
        });
        here.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    };
    wait_until("a spare is waiting", || !nodes().is_empty());
    let waiting = nodes();
    let pid = &output(execute(&backend, job(&project, "output.pid = process.pid")).await.0)["pid"];
    assert!(waiting.contains(pid), "{pid} is not among {waiting:?}");
}

#[tokio::test]
async fn the_peak_counts_what_the_script_held_and_not_the_runtime() {
    let (project, backend) = (Project::new(), NodeBackend::new());
    for (code, range) in [("", 0..8), ("Buffer.alloc(48 << 20, 1)", 44..64)] {
        let peak = execute(&backend, job(&project, code)).await.1.peak.lock().unwrap().mib();
        assert!(range.contains(&peak), "{code}: {peak} MiB");
    }
}

/// The failure of a Node step when `PATH` holds only this `node`, or none.
fn failure_with_node(stand_in: Option<&str>) -> Value {
    let project = Project::with(&[("s.mjs", "")]);
    if let Some(text) = stand_in {
        project.write("bin/node", format!("#!/bin/sh\n{text}\n"));
        std::fs::set_permissions(project.path("bin/node"), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let exec = |backend| {
        let mut command = project.command(&["exec", "s.mjs", "--json", "--backend", backend]);
        Finished::from_command(command.env("PATH", project.path("bin")).env_remove("STEPWELL_NODE"))
    };
    exec("sandbox").exits(0);
    exec("node").exits(1).json()["steps"][0].take()
}

#[test]
fn a_node_that_hangs_on_its_way_out_does_not_time_its_step_out() {
    let project = Project::with(&[
        ("plain.mjs", "output.done = true;"),
        (
            "handler.mjs",
            "process.on('exit', () => console.log('bye')); output.done = true; process.exit();",
        ),
        ("bin/lingering", "#!/bin/sh\nnode \"$@\"\n[ \"$1\" = --version ] || sleep 600\n"),
    ]);
    let lingering = project.path("bin/lingering");
    std::fs::set_permissions(&lingering, PermissionsExt::from_mode(0o755)).unwrap();
    for (script, log) in [("plain.mjs", ""), ("handler.mjs", "bye\n")] {
        let mut command = project.command(&["exec", script, "--json", "--backend", "node"]);
        let report =
            Finished::from_command(command.env("STEPWELL_NODE", &lingering)).exits(0).json();
        assert_eq!(report["output"]["done"], true);
        assert_eq!(report["steps"][0]["scriptLog"].as_str().unwrap_or_default(), log);
    }
}

#[test]
fn a_missing_or_old_node_is_unavailable_and_a_broken_one_is_not() {
    for (stand_in, disposition, says) in [
        (None, "unavailable", "not on PATH"),
        (Some(r#"[ "$1" = --version ] && echo v18.20.4 || exit 9"#), "unavailable", "v18.20.4"),
        (Some("exit 9"), "retry", "exited with code 9"),
    ] {
        let step = failure_with_node(stand_in);
        let failure = &step["failure"];
        assert_eq!(
            [&failure["kind"], &failure["ran"], &failure["disposition"]],
            ["spawn", "no", disposition]
        );
        assert!(step.to_string().contains(says), "{step}");
    }
}

#[tokio::test]
async fn a_supervised_program_has_its_pipes_and_ends_with_all_that_it_started() {
    let project = Project::new();
    let mut command = project.program("/bin/sh");
    let (mut program, mut stdin, mut stdout, _) =
        Supervised::start(command.args(["-c", "setsid sleep 600 & read word; echo $word; exit 3"]))
            .unwrap();
    stdin.write_all(b"hello\n").await.unwrap();
    let mut said = String::new();
    stdout.read_to_string(&mut said).await.unwrap();
    assert_eq!((said.as_str(), program.ended().await.as_str()), ("hello\n", "exited with code 3"));
    assert!(!project.is_in_use());

    let (mut missing, ..) = Supervised::start(&project.program("no-such-program")).unwrap();
    assert!(missing.ended().await.starts_with("could not be started"));
}
