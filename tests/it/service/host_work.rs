//! What the host does for a step ends with that step, and what the host lacks is named.

use std::fs;
use std::os::unix::process::CommandExt;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};

use super::client::{OPEN, Service};
use crate::support::{Project, wait_until};

/// oxc backtracks on this for longer than it is given. The comments keep it from running out of
/// memory first.
fn slow_typescript() -> String {
    format!("f{}{};", format!("<(a = /*{}*/ f", " ".repeat(50_000)).repeat(40), ")".repeat(40))
}

fn step_of(service: &Service, request: Value) -> Value {
    service.run(request).json()["steps"][0].clone()
}

/// The parser's helpers, whether working, waiting or not yet reaped.
fn helpers(service: &Service) -> usize {
    let is_server = |pid: &str| {
        fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd == service.project.root())
    };
    let is_helper = |stat: &String| {
        stat.split_once("(stepwell-parser) ")
            .is_some_and(|(_, rest)| rest.split(' ').nth(1).is_some_and(is_server))
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter_map(|process| fs::read_to_string(process.path().join("stat")).ok())
        .filter(is_helper)
        .count()
}

#[test]
fn the_parser_is_killed_with_its_step_and_gives_no_verdict_on_the_file() {
    let policy = format!("{OPEN}scripts: {{ concurrency: 1 }}");
    let service = Service::with_policy(
        &policy,
        &[("slow.ts", &slow_typescript()), ("s.ts", "output.n = 1 as 1")],
        &[],
    );
    for backend in ["sandbox", "node", "sandbox"] {
        let step =
            step_of(&service, json!({ "path": "slow.ts", "timeout": 200, "backend": backend }));
        assert_eq!(step["failure"]["error_code"], "timed_out", "{step}");
        // With one slot, this starts only once all of the work before it has ended.
        step_of(&service, json!({ "code": "", "backend": backend }));
        assert_eq!(helpers(&service), 0);
    }
    assert_eq!(step_of(&service, json!({ "path": "s.ts" }))["status"], "pass");
    service.project.write("s.ts", "output.n = 2 as 2");
    assert_eq!(step_of(&service, json!({ "path": "s.ts" }))["output"]["n"], 2);
    assert_eq!(helpers(&service), 1, "one helper serves both");
}

#[test]
fn only_a_few_parsers_run_at_once() {
    let service = Service::with_policy(OPEN, &[("slow.ts", &slow_typescript())], &[]);
    let requests: Vec<_> =
        (0..8).map(|_| service.begin(&[], &json!({ "path": "slow.ts" }))).collect();
    service.wait_for_metric("stepwell_steps_running{backend=\"sandbox\"} 8");
    wait_until("four helpers are working", || helpers(&service) == 4);
    step_of(&service, json!({ "code": "" }));
    assert!(helpers(&service) <= 4);
    drop(requests);
    wait_until("the helpers are gone", || helpers(&service) == 0);
}

/// Each would hold the one slot for far longer than the next step will wait.
#[test]
fn long_cryptography_stops_with_its_step() {
    let service =
        Service::with_policy("scripts: { concurrency: 1, queueTimeoutMs: 20000 }", &[], &[]);
    for work in [
        "c.scryptSync('a', 'b', 8, { N: 2 ** 14, p: 60000, maxmem: 2 ** 30 })",
        "c.pbkdf2Sync('a', 'b', 2 ** 31 - 1, 64, 'sha512')",
        "for (;;) c.generateKeyPairSync('rsa', { modulusLength: 4096 })",
    ] {
        let step = step_of(
            &service,
            json!({ "code": format!("import c from 'node:crypto'; {work}"), "timeout": 100 }),
        );
        assert_eq!(step["failure"]["error_code"], "timed_out", "{step}");
        assert_eq!(step_of(&service, json!({ "code": "" }))["status"], "pass");
    }
}

#[test]
fn the_peak_shows_a_small_heap_and_deep_stacks() {
    let service = Service::strict();
    let peak = |code: &str| {
        step_of(&service, json!({ "code": code }))["peakMemoryBytes"].as_u64().unwrap()
    };
    let dive = "const dive = () => dive() + 1; try { dive(); } catch {}";
    // Later rounds use the pool, where a step must not be charged for the stack of the one before
    // it.
    for _ in 0..4 {
        assert!(peak(dive) > 6 << 20);
        assert!(peak("") < 100_000);
        assert!((500_000..700_000).contains(&peak("new Uint8Array(500_000)")));
    }
}

#[test]
fn a_server_outlives_its_cache_files_being_cut_short() {
    let service = Service::start(Project::new(), |command| {
        let own_cache = command.get_current_dir().unwrap().with_file_name("cache");
        command.env("XDG_CACHE_HOME", own_cache);
    });
    assert_eq!(step_of(&service, json!({ "code": "" }))["status"], "pass");
    let entries: Vec<_> = fs::read_dir(service.project.path("../cache/stepwell/sandbox"))
        .unwrap()
        .flatten()
        .collect();
    assert!(entries.iter().any(|entry| entry.metadata().unwrap().len() > 1 << 20));
    for entry in entries {
        fs::File::options().write(true).open(entry.path()).unwrap().set_len(10).unwrap();
    }
    for _ in 0..12 {
        assert_eq!(
            step_of(&service, json!({ "code": "output.a = /a+/.test('a')" }))["status"],
            "pass"
        );
    }
}

#[test]
fn too_little_address_space_or_too_few_descriptors_is_named() {
    for (resource, most, advice) in
        [(Resource::As, 4_000_000_000, "ulimit -v"), (Resource::Nofile, 16, "ulimit -n")]
    {
        let limit = Rlimit { current: Some(most), maximum: Some(most) };
        let service = Service::start(Project::with(&[("s.ts", "")]), |command| {
            // SAFETY: one system call, which allocates nothing.
            unsafe { command.pre_exec(move || Ok(setrlimit(resource, limit)?)) };
        });
        let readiness = service.get("/v1/readiness");
        assert_eq!(readiness.status, 503, "{}", readiness.body);
        assert!(
            readiness.json()["backends"]["sandbox"]["detail"].as_str().unwrap().contains(advice),
            "{}",
            readiness.body
        );
        let step = step_of(&service, json!({ "path": "s.ts" }));
        if step["status"] != "pass" || resource == Resource::As {
            assert_eq!(step["failure"]["error_code"], "host_exhausted", "{step}");
            assert!(step["reason"].as_str().unwrap().contains(advice), "{step}");
        }
    }
}

#[test]
fn cpu_time_is_reported_and_leaves_out_waiting() {
    let service = Service::with_policy(OPEN, &[], &[]);
    for backend in ["sandbox", "node"] {
        let run = |code: &str| {
            step_of(&service, json!({ "code": code, "cpuTime": 400, "backend": backend }))
        };
        let waiting = run("await new Promise((wake) => setTimeout(wake, 800))");
        assert_eq!(waiting["status"], "pass", "{waiting}");
        assert!((0.001..400.0).contains(&waiting["usage"]["cpuMs"].as_f64().unwrap()), "{waiting}");
        let spinning = run("for (;;);");
        assert!(spinning["usage"]["cpuMs"].as_f64().unwrap() >= 400.0, "{spinning}");
    }
}

/// Each module is slow to compile, and quick to read and to run.
#[test]
fn compiling_a_module_is_not_charged_to_the_step_unless_it_could_have_written_it() {
    let module = |name| {
        format!("export function {name}() {{ return;{} }}", " a = [b(1), c + 2];".repeat(100_000))
    };
    let (a, b) = (module("a"), module("b"));
    let files = [("node_modules/a/a.mjs", &*a), ("out/b.mjs", &*b)];
    let service = Service::with_policy(OPEN, &files, &[]);
    let cpu_ms = |code: &str| {
        let step = step_of(
            &service,
            json!({ "code": code, "allow": { "read": ["out"], "write": ["out"] } }),
        );
        step["usage"]["cpuMs"]
            .as_f64()
            .filter(|_| step["status"] == "pass")
            .unwrap_or_else(|| panic!("{step}"))
    };
    let (excused, charged) = (cpu_ms("import 'a/a.mjs'"), cpu_ms("import './out/b.mjs'"));
    assert!(2.0 * excused < charged, "{excused} ms against {charged}");
}
