//! Reads a request's body, within bounds on its size, its pace and the memory that all bodies take
//! together.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures::StreamExt;
use stepwell_runner::{Json, Rejection, codes};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::request::off_thread_if_large;

/// The memory that the bodies of all waiting and running requests may take, unless the limit on one
/// needs more.
const BUDGET: usize = 512 << 20;
/// What each request may take outside the budget, so that large requests cannot shut out small
/// ones.
const FREE: usize = 64 << 10;
/// A body is held as JSON text, as the keys that were read from it, and as the script's own copy of
/// those.
const COPIES: usize = 4;

pub(super) struct Bodies {
    max_bytes: usize,
    patience: Duration,
    /// One permit a KiB.
    budget: Arc<Semaphore>,
    total: usize,
}

/// A request's share of the budget, given back on drop.
#[derive(Default)]
pub(super) struct Share(Option<OwnedSemaphorePermit>);

impl Bodies {
    pub fn new(max_bytes: usize, patience: Duration) -> Self {
        let total = BUDGET.max(max_bytes.saturating_mul(COPIES + 1)) >> 10;
        Self { max_bytes, patience, budget: Arc::new(Semaphore::new(total)), total }
    }

    pub async fn read(&self, headers: &HeaderMap, body: Body) -> Result<(Json, Share), Rejection> {
        check_type(headers)?;
        let mut share = Share::default();
        let bytes = tokio::time::timeout(self.patience, self.receive(body, &mut share))
            .await
            .unwrap_or_else(|_| {
                let waited = self.patience.as_millis();
                Err(Rejection::new(
                    codes::BODY_INCOMPLETE,
                    format!("the body did not arrive within {waited} ms"),
                ))
            })?;
        self.grow(&mut share, bytes.len() * COPIES)?;
        let json = off_thread_if_large(bytes.len(), move || {
            let not_utf8 = |error| {
                Rejection::new(codes::JSON_INVALID, format!("the body is not UTF-8: {error}"))
            };
            Json::parse(std::str::from_utf8(&bytes).map_err(not_utf8)?).map_err(Rejection::from)
        });
        Ok((json.await?, share))
    }

    async fn receive(&self, body: Body, share: &mut Share) -> Result<Vec<u8>, Rejection> {
        let too_large = || {
            let max = self.max_bytes as u64;
            Rejection::new(codes::BODY_TOO_LARGE, format!("the body is over {max} bytes")).max(max)
        };
        if body.size_hint().lower() > self.max_bytes as u64 {
            return Err(too_large().given(body.size_hint().lower()));
        }
        let (mut bytes, mut chunks) = (Vec::new(), body.into_data_stream());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| {
                Rejection::new(codes::BODY_INCOMPLETE, format!("the body broke off: {error}"))
            })?;
            if bytes.len() + chunk.len() > self.max_bytes {
                return Err(too_large());
            }
            self.grow(share, bytes.len() + chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// No share is larger than the budget, so any request can be served by an idle server.
    fn grow(&self, share: &mut Share, bytes: usize) -> Result<(), Rejection> {
        let held = share.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        let more = (bytes.saturating_sub(FREE) >> 10).min(self.total).saturating_sub(held);
        if more > 0 {
            let permit = u32::try_from(more)
                .ok()
                .and_then(|more| self.budget.clone().try_acquire_many_owned(more).ok());
            let permit = permit.ok_or_else(|| {
                Rejection::new(
                    codes::SERVER_BUSY,
                    "the server holds as many large requests as it can",
                )
            })?;
            match &mut share.0 {
                Some(held) => held.merge(permit),
                none => *none = Some(permit),
            }
        }
        Ok(())
    }
}

/// An HTML form cannot send this type, so this stops the browsers that are too old to send
/// `Origin`.
fn check_type(headers: &HeaderMap) -> Result<(), Rejection> {
    let Some(given) =
        headers.get(CONTENT_TYPE).map(|value| String::from_utf8_lossy(value.as_bytes()))
    else {
        return Ok(());
    };
    if given
        .split(';')
        .next()
        .is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"))
    {
        return Ok(());
    }
    Err(Rejection::new(codes::INVALID_VALUE, "the body must be sent as application/json")
        .recovery("Send `Content-Type: application/json`; with curl, use --json.")
        .field("Content-Type")
        .among(&given, &["application/json"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn large_bodies_share_a_budget_that_small_ones_do_not_need() {
        let budget = Arc::new(Semaphore::new(1 << 10));
        let bodies =
            Bodies { budget, total: 1 << 10, ..Bodies::new(4 << 20, Duration::from_secs(600)) };
        let read = async |text: &str| {
            bodies.read(&HeaderMap::new(), text.to_owned().into()).await.map(|(_, share)| share)
        };
        let large = format!("\"{}\"", ",".repeat(300 << 10));
        let first = read(&large).await.unwrap();
        assert!(read(&large).await.is_err_and(|rejection| rejection.is(codes::SERVER_BUSY)));
        assert!(read("{}").await.is_ok());
        drop(first);
        assert!(read(&large).await.is_ok());
    }
}
