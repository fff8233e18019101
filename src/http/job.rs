//! A request to run something, from its body to its answer.

use std::sync::{Arc, Weak};

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use stepwell_flows::phases::Resume;
use stepwell_flows::{Event, Replay};
use stepwell_runner::{CancellationToken, Json, Rejection, codes, echo};
use tokio::sync::watch;
use tokio_util::sync::DropGuard;
use tracing::Instrument;

use super::answer::Answer;
use super::connections::{Busy, Connection};
use super::events;
use super::idempotency::{self, Pending};
use super::service::{Service, draining};
use crate::request::{Claim, Prepared, RepeatKey, RequestKind, may_repeat};

/// One client's wait for an answer. The run is cancelled when the last such wait is dropped.
pub(super) struct Wait {
    answer: watch::Receiver<Option<Answer>>,
    _interest: Option<Arc<DropGuard>>,
    _busy: Option<Busy>,
}

impl Wait {
    pub async fn answer(mut self) -> Answer {
        let answer =
            self.answer.wait_for(Option::is_some).await.ok().and_then(|answer| answer.clone());
        answer.unwrap_or_else(|| {
            Rejection::new(codes::INTERNAL_ERROR, "the run ended without a report").into()
        })
    }

    /// The rejection, if the request has already been refused.
    fn refusal(&self) -> Option<Answer> {
        self.answer.borrow().clone().filter(|answer| !answer.status.is_success())
    }
}

pub(super) async fn submit(
    service: Arc<Service>,
    kind: RequestKind,
    request: Request,
) -> Result<Response, Answer> {
    let (mut head, body) = request.into_parts();
    let (body, share) = service
        .draining
        .run_until_cancelled(service.bodies.read(&head.headers, body))
        .await
        .ok_or_else(draining)??;
    let key = idempotency::key(&head.headers, kind, &body).await?;
    let busy = head.extensions.remove::<Arc<Connection>>().map(Connection::busy);
    let (sink, feed) = events::wanted(&head.headers).then(events::channel).unzip();

    // Taken before the check, so that a drain either waits for this run or refuses it.
    let tracked = service.jobs.token();
    if service.draining.is_cancelled() {
        return Err(draining().into());
    }
    let cancel = service.abort.child_token();
    let interest = Arc::new(cancel.clone().drop_guard());
    let (publish, answer) = watch::channel(None);
    let pending = Pending { answer: answer.clone(), interest: Arc::downgrade(&interest) };
    let first = match key
        .as_ref()
        .map(|key| service.keys.claim(key, pending))
        .transpose()
        .map_err(idempotency::rejection)?
    {
        None | Some(Claim::First) => None,
        Some(Claim::Running(first)) => Some(first),
        Some(Claim::Answered(answer)) => {
            Some(Pending { answer: watch::channel(Some(answer)).1, interest: Weak::new() })
        }
    };
    if let Some(first) = first {
        drop(sink);
        let wait = Wait { answer: first.answer, _interest: first.interest.upgrade(), _busy: busy };
        let mut response = respond(wait, feed).await;
        response.headers_mut().insert("idempotency-replayed", HeaderValue::from_static("true"));
        return Ok(response);
    }

    if let Some(tenant) = tenant_for_log(&body) {
        tracing::Span::current().record("tenant", tenant);
    }
    let mut job = Job { service, key, publish, has_started: false };
    let prepared = Prepared::new(&job.service.runner, kind, body)
        .await
        .map_err(|no| job.end(no.into(), true))?;
    let mut work = Box::pin(async move {
        job.run(prepared, cancel, sink).await;
        drop((share, tracked));
    });
    // The first poll finds a full queue while the status can still be 429, and a quick script needs
    // no task at all. Any other run gets its own, so that it cleans up even if its client goes.
    if work.as_mut().now_or_never().is_none() {
        tokio::spawn(work.in_current_span());
    }
    Ok(respond(Wait { answer, _interest: Some(interest), _busy: busy }, feed).await)
}

/// It is not yet checked, so it is shown as any text of a caller's is.
fn tenant_for_log(body: &Json) -> Option<String> {
    if tracing::Span::current().is_disabled() {
        return None;
    }
    body.entries().find(|(key, _)| key == "tenant").map(|(_, tenant)| echo(&tenant.to_text()))
}

async fn respond(wait: Wait, feed: Option<events::Feed>) -> Response {
    match feed {
        Some(feed) if wait.refusal().is_none() => feed.into_response(wait),
        _ => wait.answer().await.into_response(),
    }
}

/// The right to give a request's answer, to its own client and to those that repeat its key.
struct Job {
    service: Arc<Service>,
    key: Option<RepeatKey>,
    publish: watch::Sender<Option<Answer>>,
    has_started: bool,
}

impl Job {
    async fn run(
        &mut self,
        prepared: Prepared,
        cancel: CancellationToken,
        sink: Option<events::Sink>,
    ) {
        self.has_started = true;
        let listener = |event: Event<'_>| {
            if let Event::StepEnded(step) = event {
                self.service.metrics.count_step(step);
            }
            if let Some(sink) = &sink {
                sink.send(&event);
            }
        };
        let replay = Replay::new().interrupt(cancel).events(&listener);
        let ended = prepared
            .run(if sink.is_some() { replay.live_log() } else { replay }, &Resume::default())
            .await;
        match ended {
            Ok(report) => self.end(Answer::of(&report), may_repeat(&report)),
            Err(rejection) => self.end(rejection.into(), true),
        };
    }

    /// A request that failed with nothing run gives its key back, so that it can be tried again.
    fn end(&mut self, answer: Answer, repeatable: bool) -> Answer {
        match self.key.take() {
            Some(key) if repeatable => self.service.keys.release(&key),
            Some(key) => self.service.keys.settle(&key, answer.clone(), answer.json.len()),
            None => {}
        }
        self.publish.send_replace(Some(answer.clone()));
        answer
    }
}

impl Drop for Job {
    /// A job is dropped with no answer if its client leaves during the checks, or if its run
    /// panics.
    fn drop(&mut self) {
        if self.publish.borrow().is_some() {
            return;
        }
        let rejection = match self.has_started {
            true => Rejection::new(codes::INTERNAL_ERROR, "the run ended without a report"),
            false => Rejection::new(
                codes::SERVER_BUSY,
                "the first request with this key was abandoned before it ran",
            ),
        };
        self.end(rejection.into(), !self.has_started);
    }
}
