//! The conformance table: each case of `tests/cases/` is one test for each backend.
//! `tests/cases/README.md` gives the format.
//!
//! This is a binary of its own because its tests are found at run time. It must not use the
//! `stepwell` library, which would link wasmtime a second time.

mod case;
mod expected;
mod faults;
mod run;
#[allow(dead_code, unused_imports, reason = "the other test binary uses the rest")]
#[path = "../it/support/mod.rs"]
mod support;

use std::process::ExitCode;
use std::sync::Arc;
use std::{fs, thread};

use libtest_mimic::{Arguments, Failed, Trial};

use crate::case::{BACKENDS, Case};
use crate::support::{REFERENCE_NODE, installed_node, is_reference_node, repository};

/// Reports nest over 512 deep, and unoptimised recursion is costly.
const STACK: usize = 16 << 20;

fn main() -> ExitCode {
    let mut trials = vec![Trial::test("harness::every_expectation_can_fail", || {
        faults::every_expectation_can_fail();
        Ok(())
    })];
    let mut suites: Vec<_> =
        fs::read_dir(repository("tests/cases")).unwrap().map(|file| file.unwrap().path()).collect();
    suites.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    suites.sort();
    for (name, case) in suites.iter().flat_map(|path| Case::read_all(path)) {
        match case {
            Ok(case) => trials.extend(trials_of(&name, case)),
            Err(fault) => trials.push(Trial::test(name, || Err(fault.into()))),
        }
    }

    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    if conclusion.num_ignored > 0 {
        let (count, reference, installed) =
            (conclusion.num_ignored, REFERENCE_NODE, installed_node());
        eprintln!(
            "{count} cases skipped their Node side: their values are Node {reference}'s, and this is {installed}."
        );
    }
    conclusion.exit_code()
}

fn trials_of(name: &str, case: Case) -> Vec<Trial> {
    let case = Arc::new(case);
    let mut trials = Vec::new();
    for backend in BACKENDS.into_iter().filter(|backend| case.runs_on(backend)) {
        let is_skipped = backend == "node" && case.needs_reference && !is_reference_node();
        let case = Arc::clone(&case);
        trials.push(
            Trial::test(format!("{name}::{backend}"), move || check(case, backend))
                .with_ignored_flag(is_skipped),
        );
    }
    trials
}

fn check(case: Arc<Case>, backend: &'static str) -> Result<(), Failed> {
    let runner =
        thread::Builder::new().stack_size(STACK).spawn(move || run::faults_of(&case, backend))?;
    let found = runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    if found.is_empty() { Ok(()) } else { Err(found.join("\n").into()) }
}
