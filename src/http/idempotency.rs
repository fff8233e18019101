//! The `Idempotency-Key` header, and what the ledger of repeats holds for it.

use std::sync::Weak;

use axum::http::HeaderMap;
use stepwell_runner::{Json, Rejection, codes};
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use super::answer::Answer;
use crate::request::{Ledger, Refusal, RepeatKey, RequestKind, off_thread_if_large};

const HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;

pub(super) type Keys = Ledger<Pending, Answer>;

/// Where a request's answer will appear, and the means to keep its run alive.
#[derive(Clone)]
pub(super) struct Pending {
    pub answer: watch::Receiver<Option<Answer>>,
    pub interest: Weak<DropGuard>,
}

pub(super) async fn key(
    headers: &HeaderMap,
    kind: RequestKind,
    body: &Json,
) -> Result<Option<RepeatKey>, Rejection> {
    let Some(name) = headers.get(HEADER).cloned() else { return Ok(None) };
    if !(1..=MAX_KEY_BYTES).contains(&name.len()) {
        let rule = format!("1 to {MAX_KEY_BYTES} bytes");
        let rejection = Rejection::new(codes::INVALID_VALUE, format!("{HEADER} must be {rule}"));
        return Err(rejection.field(HEADER).constraint(rule));
    }
    let (bytes, body) = (body.as_json().len(), body.clone());
    off_thread_if_large(bytes, move || {
        Ok(Some(RepeatKey::new(name.as_bytes(), &format!("{kind:?}"), &body)))
    })
    .await
}

pub(super) fn rejection(refusal: Refusal) -> Rejection {
    let (code, message) = match refusal {
        Refusal::Reused => {
            (codes::IDEMPOTENCY_KEY_REUSED, "this key was used for a different request")
        }
        Refusal::Gone => (
            codes::IDEMPOTENCY_RESULT_GONE,
            "this request has run, and its report has been dropped",
        ),
        Refusal::Full => {
            (codes::SERVER_BUSY, "the server holds as many idempotency keys as it can")
        }
    };
    Rejection::new(code, message).field(HEADER)
}
