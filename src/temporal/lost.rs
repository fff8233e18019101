//! The report of a run whose own report will never come.

use std::path::Path;
use std::time::Duration;

use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::{Code, Failure, Json, Object, Script};

use super::payload::JsonPayload;

/// One step stands for the whole run, since nobody knows how far it came.
pub fn report(request: &JsonPayload, code: &'static Code, reason: String) -> Report {
    let request = Json::parse(&request.0).unwrap_or_else(|_| Json::empty_map());
    let (kind, target) = match request["flow"].as_str() {
        Some(flow) => (StepKind::Run, flow),
        None => (StepKind::Script, request["path"].as_str().unwrap_or(Script::INLINE_NAME)),
    };
    let mut step = StepReport::new(0, kind, target);
    step.fail(reason, Failure::new(code));
    Report::new(
        Path::new(target).file_stem().unwrap_or_default().to_string_lossy(),
        vec![step],
        Object::new(),
        Duration::ZERO,
    )
}

pub fn with_its_worker(request: &JsonPayload) -> JsonPayload {
    let reason =
        "the worker that had this run stopped answering, so some or all of it may have run";
    JsonPayload::of(&report(request, stepwell_runner::codes::WORKER_LOST, reason.to_owned()))
}

/// Temporal does not say whether a waiting activity is on its first attempt.
pub fn while_waiting(request: &JsonPayload) -> JsonPayload {
    let reason = "the run was cancelled while it waited for a worker, long enough that an earlier one may have been lost";
    let mut report = report(request, stepwell_runner::codes::RESULT_LOST, reason.to_owned());
    report.interrupted = true;
    JsonPayload::of(&report)
}
