//! A run as server-sent events. The run never waits for its reader.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::channel::mpsc;
use futures::{FutureExt, StreamExt};
use stepwell_flows::Event;

use super::job::Wait;

/// A log written a byte at a time makes events far larger than itself. The report has the log all
/// the same.
const MAX_LOG_EVENTS: usize = 10_000;

pub(super) fn wanted(headers: &HeaderMap) -> bool {
    let mut kinds = headers
        .get_all(ACCEPT)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|list| list.split([',', ';']));
    kinds.any(|kind| kind.trim().eq_ignore_ascii_case("text/event-stream"))
}

/// What the channel can hold is bounded by the report, which holds the same steps.
pub(super) fn channel() -> (Sink, Feed) {
    let (sender, receiver) = mpsc::unbounded();
    (Sink { sender, log_events: AtomicUsize::new(0) }, Feed(receiver))
}

pub(super) struct Sink {
    sender: mpsc::UnboundedSender<sse::Event>,
    log_events: AtomicUsize,
}

impl Sink {
    pub fn send(&self, event: &Event<'_>) {
        if matches!(event, Event::Log { .. })
            && self.log_events.fetch_add(1, Relaxed) >= MAX_LOG_EVENTS
        {
            return;
        }
        if let Ok(json) = serde_json::to_string(event) {
            let name = json
                .strip_prefix(r#"{"event":""#)
                .and_then(|rest| rest.split('"').next())
                .unwrap_or("message");
            _ = self.sender.unbounded_send(sse::Event::default().event(name).data(&json));
        }
    }
}

pub(super) struct Feed(mpsc::UnboundedReceiver<sse::Event>);

impl Feed {
    /// The run's events, and then the document that a plain request would have got.
    pub fn into_response(self, wait: Wait) -> Response {
        let last = wait.answer().map(|answer| {
            let name = if answer.status.is_success() { "report" } else { "rejection" };
            sse::Event::default().event(name).data(String::from_utf8_lossy(&answer.json))
        });
        let events = self.0.chain(last.into_stream()).map(Ok::<_, Infallible>);
        // Without this header, nginx holds events back until its buffer is full.
        ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
            .into_response()
    }
}
