//! Runs the cases through the real binary.

use std::sync::Mutex;
use std::{env, fs, thread};

use serde_json::Value;

use super::case::{BACKENDS, Case};
use super::faults::{faults, lacking};
use crate::support::{Finished, Project, Server, repository, wait_until};

const THREADS: usize = 2;
/// Reports nest over 512 deep, and unoptimised recursion is costly.
const STACK: usize = 16 << 20;

#[test]
fn every_case_holds_on_both_backends() {
    let only = env::var("CASES").unwrap_or_default();
    let is_chosen = |label: &str| only.split(',').any(|part| label.contains(part));

    let mut suites: Vec<_> =
        fs::read_dir(repository("tests/cases")).unwrap().map(|file| file.unwrap().path()).collect();
    suites.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    suites.sort();
    let (mut cases, mut failures) = (Vec::new(), Vec::new());
    for case in suites.iter().flat_map(|path| Case::read_all(path)) {
        match case {
            Ok(case) => cases.push(case),
            Err(fault) if is_chosen(&fault) => failures.push(fault),
            Err(_) => {}
        }
    }
    let runs: Vec<_> = (cases.iter())
        .flat_map(|case| BACKENDS.map(|backend| (format!("{} [{backend}]", case.name), case, backend)))
        .filter(|(label, case, backend)| case.runs_on(backend) && is_chosen(label))
        .collect();

    let (pending, failures) = (Mutex::new(runs.iter()), Mutex::new(failures));
    let next = || pending.lock().unwrap().next();
    let work = || {
        while let Some((label, case, backend)) = next() {
            let found = run(case, backend);
            if !found.is_empty() {
                failures.lock().unwrap().push(format!("{label}: {}", found.join("; ")));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..THREADS {
            thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).unwrap();
        }
    });

    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    assert!(failures.is_empty(), "{} faults in {} runs:\n{}", failures.len(), runs.len(), failures.join("\n"));
    assert!(!runs.is_empty(), "no case matches CASES={only}");
    println!("{} runs held", runs.len());
}

fn run(case: &Case, backend: &str) -> Vec<String> {
    let (granted, other) = (Server::start(), Server::start());
    let project = Project::new();
    let write = |name: &str, text: &str| {
        project.write(name, text.replace("$GRANTED", granted.host()).replace("$OTHER", other.host()));
    };
    let keys: String = case.step.lines().map(|line| format!("      {line}\n")).collect();
    write("flow.yaml", case.flow.as_deref().unwrap_or(&format!("steps:\n  - script:\n      path: s.mjs\n{keys}")));
    write("s.mjs", &case.script);
    case.files.iter().for_each(|(name, text)| write(name, text));
    case.links.iter().for_each(|(name, target)| project.link(name, target));
    if case.needs_packages {
        project.add_packages();
    }

    let mut command = project.command(&["run", "flow.yaml", "--json", "--backend", backend]);
    let mut found = faults(case, &Finished::from_command(command.args(&case.args).envs(&case.env)));
    if !case.absent.is_empty() {
        wait_until("no process is left that could make a file", || !project.is_in_use());
    }
    found.extend(case.absent.iter().filter(|name| project.path(name).exists()).map(|name| format!("{name} exists")));
    let seen = Value::from(granted.seen()).to_string();
    found.extend(lacking(&seen, &case.server_saw).map(|text| format!("the server never saw {text:?}")));
    if !other.seen().is_empty() {
        found.push("a server that was not granted got a request".into());
    }
    found
}
