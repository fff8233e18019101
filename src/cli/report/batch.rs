//! What several flows came to.

use std::time::Duration;

use serde::{Serialize, Serializer};
use stepwell_flows::Report;
use stepwell_runner::{Rejection, codes};

use crate::cli::exit::Exit;

/// How one flow ended. Some refusals, such as a saved run that is in use, come only when its turn
/// does.
pub struct Ended {
    /// Its file, as a person would type it.
    pub label: String,
    pub result: Result<Report, Rejection>,
}

/// The document for a folder or several flows. Its counts are of steps.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch<'a> {
    pub ok: bool,
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub skipped: usize,
    pub duration_ms: f64,
    /// How many flows lie in subfolders that were not entered.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: usize,
    pub flows: &'a [Ended],
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl<'a> Batch<'a> {
    pub fn new(flows: &'a [Ended], left_out: usize, took: Duration) -> Self {
        let sum = |count: fn(&Report) -> usize| {
            flows.iter().filter_map(|flow| flow.result.as_ref().ok()).map(count).sum()
        };
        Self {
            ok: flows.iter().all(|flow| flow.exit() == Exit::Passed),
            passed: sum(|report| report.passed),
            failed: sum(|report| report.failed),
            errored: sum(|report| report.errored),
            skipped: sum(|report| report.skipped),
            duration_ms: took.as_micros() as f64 / 1000.0,
            left_out,
            flows,
        }
    }

    /// Exit code 2 promises that nothing ran, so a refusal beside a flow that did run is a failure.
    pub fn exit(&self) -> Exit {
        match self.flows.iter().map(Ended::exit).max() {
            Some(Exit::Rejected) if self.flows.iter().any(|flow| flow.result.is_ok()) => {
                Exit::Failed
            }
            heaviest => heaviest.unwrap_or(Exit::Passed),
        }
    }
}

impl Ended {
    pub fn is_skipped(&self) -> bool {
        self.result.as_ref().is_ok_and(Report::is_skipped)
    }

    pub fn exit(&self) -> Exit {
        match &self.result {
            Ok(report) => Exit::of(report),
            Err(rejection) if rejection.is(codes::CANCELLED_BEFORE_START) => Exit::Interrupted,
            Err(_) => Exit::Rejected,
        }
    }
}

/// The report or the rejection, after the `file` that it concerns.
impl Serialize for Ended {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            file: &'a str,
            #[serde(flatten)]
            report: Option<&'a Report>,
            #[serde(flatten)]
            rejection: Option<&'a Rejection>,
        }
        Entry {
            file: &self.label,
            report: self.result.as_ref().ok(),
            rejection: self.result.as_ref().err(),
        }
        .serialize(serializer)
    }
}
