//! A workflow around each activity. It always completes, with a report or a rejection.
//!
//! Temporal replays these against old histories, so the commands that they give must not change.

use std::time::{Duration, SystemTime};

use stepwell_runner::{Rejection, codes};
use temporalio_common::RetryPolicy;
use temporalio_common::error::IncomingError;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, WorkflowContext,
    WorkflowResult,
};

use super::activities::Activities;
use super::lost;
use super::payload::JsonPayload;

/// A worker that is silent for this long is lost.
const LOST_AFTER: Duration = Duration::from_secs(10);
/// Temporal wants a bound. Each step has its own deadline.
const LONGEST_RUN: Duration = Duration::from_secs(30 * 24 * 3600);
const ATTEMPTS: u32 = 10;

#[workflow]
#[derive(Default)]
pub struct Execute;

#[workflow_methods]
impl Execute {
    #[run(name = "stepwell.execute")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        request: JsonPayload,
    ) -> WorkflowResult<JsonPayload> {
        let began = context.workflow_time();
        let ended = context.execute_activity(Activities::execute, request.clone(), options()).await;
        Ok(answer(&request, ended, began.zip(context.workflow_time())))
    }
}

#[workflow]
#[derive(Default)]
pub struct RunFlow;

#[workflow_methods]
impl RunFlow {
    #[run(name = "stepwell.run")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        request: JsonPayload,
    ) -> WorkflowResult<JsonPayload> {
        let began = context.workflow_time();
        let ended = context.execute_activity(Activities::run, request.clone(), options()).await;
        Ok(answer(&request, ended, began.zip(context.workflow_time())))
    }
}

fn options() -> ActivityOptions {
    let retries = RetryPolicy::builder()
        .initial_interval(Duration::from_millis(250))
        .maximum_interval(LOST_AFTER);
    ActivityOptions::with_start_to_close_timeout(LONGEST_RUN)
        .heartbeat_timeout(LOST_AFTER)
        .retry_policy(retries.maximum_attempts(ATTEMPTS).build())
        // Otherwise a run that is still going would be reported as cancelled.
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .build()
}

fn answer(
    request: &JsonPayload,
    ended: Result<JsonPayload, ActivityExecutionError>,
    span: Option<(SystemTime, SystemTime)>,
) -> JsonPayload {
    let could_be_lost = span.is_none_or(|(from, to)| from + LOST_AFTER <= to);
    let said = match &ended {
        Ok(report) => Some(report.clone()),
        // An attempt that is under way answers a cancellation with its report.
        Err(error) if error.as_cancelled().is_some() && could_be_lost => {
            Some(lost::while_waiting(request))
        }
        Err(error) if error.as_cancelled().is_some() => Some(JsonPayload::of(&Rejection::new(
            codes::CANCELLED_BEFORE_START,
            "the run was cancelled while it waited for a worker",
        ))),
        Err(error) => match error.cause() {
            Some(IncomingError::Application(failure)) => failure.details().ok().flatten(),
            _ => None,
        },
    };
    said.unwrap_or_else(|| lost::with_its_worker(request))
}
