//! `--junit`: a test suite for each flow. `cases` says which steps make a test case.

use std::collections::HashSet;
use std::time::Duration;

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestRerun, TestSuite};
use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::{Rejection, Status};

use super::Ended;
use super::cases::{Case, cases};
use crate::cli::text::{safe, safe_line};

pub fn render(flows: &[Ended], took: Duration) -> Result<String, SerializeError> {
    let mut document = quick_junit::Report::new("stepwell");
    document.set_time(took);
    let mut taken = HashSet::new();
    for Ended { label, result } in flows {
        let name = match result.as_ref().ok().and_then(|report| report.name.as_ref()) {
            Some(name) if taken.insert(name) => name.clone(),
            // CI servers merge suites that share a name.
            Some(name) => format!("{name} ({label})"),
            None => label.clone(),
        };
        let name = safe_line(&name);
        let mut suite = TestSuite::new(&name);
        let test_cases = match result {
            Ok(report) => {
                suite.set_time(duration(report.duration_ms));
                let echoed: Vec<_> = report
                    .steps
                    .iter()
                    .filter(|step| is_said(step))
                    .map(|step| safe(&step.target))
                    .collect();
                if !echoed.is_empty() {
                    suite.set_system_out(echoed.join("\n"));
                }
                cases(&report.steps).iter().map(test_case).chain(unfinished(report)).collect()
            }
            Err(rejection) => vec![rejection_case(rejection)],
        };
        for mut case in test_cases {
            case.classname = Some((&name).into());
            suite.add_test_case(case);
        }
        document.add_test_suite(suite);
    }
    document.to_string()
}

fn is_said(step: &StepReport) -> bool {
    step.kind == StepKind::Echo && step.status == Status::Pass
}

fn test_case(case: &Case<'_>) -> TestCase {
    let failed = case.steps.iter().find(|step| step.failure.is_some());
    let mut status = match failed {
        Some(step) => TestCaseStatus::non_success(way_of_failing(step)),
        None if case.steps.iter().all(|step| step.status == Status::Skip) => {
            TestCaseStatus::skipped()
        }
        None => TestCaseStatus::success(),
    };
    if let Some(reason) = failed.or(case.steps.first()).and_then(|step| step.reason.as_deref()) {
        status.set_message(safe(reason.lines().next().unwrap_or_default()));
    }
    if let Some((step, failure)) = failed.and_then(|step| Some((step, step.failure.as_ref()?))) {
        status.set_type(&failure.error_code).set_description(safe(&description(step)));
    }
    status.add_reruns(case.earlier_failures.iter().map(|step| rerun(step)));
    let mut test_case = TestCase::new(safe_line(&case.name), status);
    test_case.time = case
        .steps
        .iter()
        .filter_map(|step| step.duration_ms)
        .map(duration)
        .reduce(|sum, time| sum + time);
    let log: String = case.steps.iter().filter_map(|step| step.script_log.as_deref()).collect();
    test_case.system_out = (!log.is_empty()).then(|| safe(&log).into());
    test_case
}

/// It is written as a flaky run if its case passed in the end.
fn rerun(step: &StepReport) -> TestRerun {
    let mut rerun = TestRerun::new(way_of_failing(step));
    let reason = step.reason.as_deref().unwrap_or_default();
    rerun
        .set_message(safe(reason.lines().next().unwrap_or_default()))
        .set_description(safe(&description(step)));
    rerun.ty = step.failure.as_ref().map(|failure| (&failure.error_code).into());
    rerun.time = step.duration_ms.map(duration);
    rerun.system_out =
        step.script_log.as_deref().filter(|log| !log.is_empty()).map(|log| safe(log).into());
    rerun
}

fn way_of_failing(step: &StepReport) -> NonSuccessKind {
    if step.status == Status::Fail { NonSuccessKind::Failure } else { NonSuccessKind::Error }
}

fn description(step: &StepReport) -> String {
    let mut lines = Vec::from_iter(step.reason.as_deref().map(str::to_owned));
    // An item's case does not name the step.
    if step.item.is_some() {
        lines.push(format!("in step {}: {} {}", step.id, step.kind, step.target));
    }
    if let Some(failure) = &step.failure {
        lines.extend(failure.stack.clone());
        lines.extend(failure.requests.iter().map(ToString::to_string));
        lines.push(failure.recovery.to_string());
    }
    lines.join("\n")
}

/// A flow that stopped between two steps would otherwise look as if it had passed.
fn unfinished(report: &Report) -> Option<TestCase> {
    if report.interrupted {
        Some(TestCase::new("interrupted", TestCaseStatus::non_success(NonSuccessKind::Error)))
    } else if report.is_skipped() && report.steps.is_empty() {
        let name = if report.already_complete { "already complete" } else { "no steps" };
        Some(TestCase::new(name, TestCaseStatus::skipped()))
    } else {
        report.gate.as_ref().map(|_| TestCase::new("waiting at a gate", TestCaseStatus::skipped()))
    }
}

fn rejection_case(rejection: &Rejection) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status
        .set_type(&rejection.error_code)
        .set_message(safe(&rejection.message))
        .set_description(safe(&rejection.recovery));
    TestCase::new("rejected", status)
}

fn duration(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default()
}
