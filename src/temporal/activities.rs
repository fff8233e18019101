//! The two activities. They decide what may be repeated, so they are safe under any caller's retry
//! policy.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use stepwell_flows::phases::Resume;
use stepwell_flows::{Interrupt, Replay, Report};
use stepwell_runner::{CancellationToken, Disposition, Json, Rejection, Runner, codes};
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::digest::digest;
use super::fit::fit;
use super::payload::JsonPayload;
use super::{heartbeat, lost};
use crate::request::{self, Prepared, RequestKind, brings_secret_value};

pub struct Activities {
    pub runner: Runner,
    /// Cancels every run, when the worker can wait for them no longer.
    pub abort: CancellationToken,
}

/// What an attempt leaves for the next, in its heartbeats.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// The last attempt that is known to have run nothing. Any other may have run everything.
    ran_nothing_in: u32,
}

#[activities]
impl Activities {
    #[activity(name = "stepwell.execute")]
    pub async fn execute(
        self: Arc<Self>,
        context: ActivityContext,
        request: JsonPayload,
    ) -> Result<JsonPayload, ActivityError> {
        self.attempt(&context, RequestKind::Execute, &request).await
    }

    #[activity(name = "stepwell.run")]
    pub async fn run(
        self: Arc<Self>,
        context: ActivityContext,
        request: JsonPayload,
    ) -> Result<JsonPayload, ActivityError> {
        self.attempt(&context, RequestKind::Flow, &request).await
    }
}

impl Activities {
    async fn attempt(
        &self,
        context: &ActivityContext,
        kind: RequestKind,
        request: &JsonPayload,
    ) -> Result<JsonPayload, ActivityError> {
        let attempt = context.info().attempt;
        let before: Progress =
            context.heartbeat_details().deserialize().ok().flatten().unwrap_or_default();
        let may_have_run = attempt != before.ran_nothing_in + 1;

        let interrupt = Interrupt::new();
        let work = async {
            match self.prepare(kind, request).await {
                prepared
                    if may_have_run
                        && !prepared
                            .as_ref()
                            .is_ok_and(|prepared| prepared.flow().is_idempotent()) =>
                {
                    None
                }
                Ok(prepared) => Some(
                    prepared
                        .run(Replay::new().interrupt(interrupt.clone()), &Resume::default())
                        .await,
                ),
                Err(rejection) => Some(Err(rejection)),
            }
        };
        let ended = tokio::select! {
            ended = work => ended,
            never = self.keep_in_touch(context, &interrupt) => match never {},
        };
        let (code, reason, details) = match ended {
            None => return Ok(lost::with_its_worker(request)),
            // After a lost attempt, "nothing ran" would not be true of the run.
            Some(Ok(report)) => match worth_retrying(&report).filter(|_| !may_have_run) {
                Some((code, reason)) => (code, reason, fit(report)),
                None if may_have_run && worth_retrying(&report).is_some() => {
                    return Ok(lost::with_its_worker(request));
                }
                None => return Ok(fit(report)),
            },
            Some(Err(rejection)) if rejection.disposition == Disposition::Retry => (
                rejection.error_code.to_string(),
                rejection.message.clone(),
                JsonPayload::of(&rejection),
            ),
            Some(Err(rejection)) => {
                let failure = ApplicationFailure::builder(rejection.message.clone())
                    .type_name(rejection.error_code.to_string());
                return Err(ActivityError::application(
                    failure.non_retryable(true).details(JsonPayload::of(&rejection)).build(),
                ));
            }
        };
        context.record_heartbeat(Progress { ran_nothing_in: attempt }).await?;
        Err(ActivityError::application(
            ApplicationFailure::builder(reason).type_name(code).details(details).build(),
        ))
    }

    /// The HTTP service's checks, and the caller's digest if it sent one.
    async fn prepare(
        &self,
        kind: RequestKind,
        request: &JsonPayload,
    ) -> Result<Prepared, Rejection> {
        let mut request = Json::parse(&request.0)?;
        if let Some(key) = brings_secret_value(&request) {
            let message = "Temporal keeps a request in its history, so a secret's `value` may not come with one";
            return Err(Rejection::new(codes::INVALID_VALUE, message).field(format!("secrets.{key}.value")).recovery(
                "Change that secret, which is now in the history. Set it on the workers, and ask for it by `name`.",
            ));
        }
        let wanted = request.get("digest").filter(|given| !given.is_null()).cloned();
        if request.get("digest").is_some() {
            request = Json::map(request.entries().filter(|(key, _)| key != "digest"));
        }
        let prepared = Prepared::new(&self.runner, kind, request).await?;
        let Some(wanted) = wanted else { return Ok(prepared) };
        let (project, files) = (self.runner.project().to_owned(), prepared.flow().files().to_vec());
        let own = tokio::task::spawn_blocking(move || digest(&project, &files)).await;
        if wanted
            != own.map_err(|_| {
                Rejection::new(codes::INTERNAL_ERROR, "reading the flow's files failed")
            })??
        {
            let message =
                "the worker's copy of the flow or of its scripts differs from the caller's";
            return Err(Rejection::new(codes::WORKER_STALE, message).field("digest"));
        }
        Ok(prepared)
    }

    /// Heartbeats go on through a cancelled run's cleanup.
    async fn keep_in_touch(
        &self,
        context: &ActivityContext,
        interrupt: &Interrupt,
    ) -> std::convert::Infallible {
        let (began, timeout) = (Instant::now(), context.info().heartbeat_timeout);
        let mut due = began + heartbeat::pause(began.elapsed(), timeout);
        loop {
            tokio::select! {
                () = tokio::time::sleep_until(due.into()) => {
                    _ = context.record_heartbeat(Progress::default()).await;
                    due = Instant::now() + heartbeat::pause(began.elapsed(), timeout);
                }
                () = context.cancelled(), if !interrupt.is_raised() => interrupt.raise(),
                () = self.abort.cancelled(), if !interrupt.is_raised() => interrupt.raise(),
            }
        }
    }
}

/// The code and reason of a failure that says `retry`, if no earlier step or cleanup ran either.
fn worth_retrying(report: &Report) -> Option<(String, String)> {
    let step = request::worth_retrying(report)?;
    let failure = step.failure.as_ref()?;
    Some((failure.error_code.to_string(), step.reason.as_deref().unwrap_or_default().to_owned()))
}
