//! `--junit`: a test suite for each flow, and a test case for each counted step.

use std::time::Duration;

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};
use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::{Rejection, Status};

use super::Ended;
use crate::cli::text::{safe, safe_line};

pub fn render(flows: &[Ended], took: Duration) -> Result<String, SerializeError> {
    let mut document = quick_junit::Report::new("stepwell");
    document.set_time(took);
    for Ended { label, result } in flows {
        let name = safe_line(label);
        let mut suite = TestSuite::new(&name);
        let mut cases = match result {
            Ok(report) => {
                suite.set_time(duration(report.duration_ms));
                let echoed: Vec<_> =
                    report.steps.iter().filter(|step| is_said(step)).map(|step| safe(&step.target)).collect();
                if !echoed.is_empty() {
                    suite.set_system_out(echoed.join("\n"));
                }
                report.steps.iter().filter(|step| !is_said(step)).map(step_case).chain(unfinished(report)).collect()
            }
            Err(rejection) => vec![rejection_case(rejection)],
        };
        cases.iter_mut().for_each(|case| case.classname = Some((&name).into()));
        suite.add_test_cases(cases);
        document.add_test_suite(suite);
    }
    document.to_string()
}

fn is_said(step: &StepReport) -> bool {
    step.kind == StepKind::Echo && step.status == Status::Pass
}

fn step_case(step: &StepReport) -> TestCase {
    let mut status = match step.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Skip => TestCaseStatus::skipped(),
    };
    let reason = step.reason.as_deref().unwrap_or_default();
    if !reason.is_empty() {
        status.set_message(safe(reason.lines().next().unwrap_or_default()));
    }
    if let Some(failure) = &step.failure {
        let parts = [Some(reason), failure.stack.as_deref(), Some(&*failure.recovery)];
        let description = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
        status.set_type(&failure.error_code).set_description(safe(&description));
    }
    // The index keeps names apart, since CI servers merge cases that share one.
    let mut case = TestCase::new(safe_line(&format!("{} {} {}", step.index, step.kind, step.target)), status);
    case.time = step.duration_ms.map(duration);
    case.system_out = step.script_log.as_deref().filter(|log| !log.is_empty()).map(|log| safe(log).into());
    case
}

/// A flow that stopped between two steps would otherwise look as if it had passed.
fn unfinished(report: &Report) -> Option<TestCase> {
    if report.interrupted {
        Some(TestCase::new("interrupted", TestCaseStatus::non_success(NonSuccessKind::Error)))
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
