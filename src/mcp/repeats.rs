//! Answers a repeated `request_id` with the first result, whether that call has ended or is still running.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use stepwell_runner::{Json, Object, Rejection, codes, echo};
use tokio::sync::watch;

use super::call::must_be;
use super::tool::Answer;

const MAX_ID_BYTES: usize = 256;
const MAX_IDS: usize = 100_000;
/// Counted as JSON text. Past it the oldest results go, and their ids stay.
const MAX_RESULT_BYTES: usize = 32 << 20;

/// Where a call's result will appear, and what it is doing until then.
#[derive(Clone)]
pub(super) struct Pending {
    pub answer: watch::Receiver<Option<Arc<Answer>>>,
    pub doing: watch::Receiver<String>,
}

/// A `request_id`, with a digest of the call that it names.
#[derive(Clone)]
pub(super) struct RequestId {
    id: String,
    digest: blake3::Hash,
}

impl RequestId {
    /// Takes the id out of a call's keys.
    pub fn take(tool: &str, args: &mut Object) -> Result<Option<Self>, Rejection> {
        let Some(given) = args.shift_remove("request_id").filter(|id| !id.is_null()) else { return Ok(None) };
        let id = given.to_text().into_owned();
        if (given.as_str().is_none() && given.as_f64().is_none()) || !(1..=MAX_ID_BYTES).contains(&id.len()) {
            return Err(must_be("request_id", &format!("text of 1 to {MAX_ID_BYTES} bytes")));
        }
        Ok(Some(Self { id, digest: blake3::hash(Json::of(&(tool, args)).fingerprint().as_bytes()) }))
    }
}

#[derive(Default)]
pub(super) struct Repeats {
    calls: HashMap<String, (blake3::Hash, Option<Pending>)>,
    /// Calls that have ended and still have their results, oldest first, with the size of each.
    held: VecDeque<(String, usize)>,
    held_bytes: usize,
    /// Calls whose results have been dropped, oldest first.
    dropped: VecDeque<String>,
}

impl Repeats {
    /// The earlier call with this id. If there is none, `pending` becomes it.
    pub fn claim(
        &mut self,
        RequestId { id, digest }: &RequestId,
        pending: &Pending,
    ) -> Result<Option<Pending>, Rejection> {
        let refuse =
            |code, what| Rejection::new(code, format!("the request_id `{}` {what}", echo(id))).field("request_id");
        match self.calls.get(id) {
            None => {
                self.calls.insert(id.clone(), (*digest, Some(pending.clone())));
                Ok(None)
            }
            Some((first, _)) if first != digest => {
                Err(refuse(codes::REQUEST_ID_REUSED, "was used for a different call"))
            }
            Some((_, None)) => Err(refuse(codes::REQUEST_RESULT_GONE, "has run, and its result has been dropped")),
            Some((_, first)) => Ok(first.clone()),
        }
    }

    /// Notes that a call has ended. One that ran nothing gives its id back.
    pub fn settle(&mut self, RequestId { id, .. }: RequestId, answer: &Answer) {
        if answer.ran_nothing {
            self.calls.remove(&id);
            return;
        }
        let bytes = answer.value.as_json().len();
        self.held_bytes += bytes;
        self.held.push_back((id, bytes));
        while self.held_bytes > MAX_RESULT_BYTES
            && let Some((oldest, bytes)) = self.held.pop_front()
        {
            self.held_bytes -= bytes;
            self.calls.entry(oldest.clone()).and_modify(|(_, pending)| *pending = None);
            self.dropped.push_back(oldest);
        }
        while self.dropped.len() > MAX_IDS
            && let Some(oldest) = self.dropped.pop_front()
        {
            self.calls.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(id: &str) -> RequestId {
        RequestId::take("tool", &mut Object::from([("request_id".to_owned(), id.into())])).unwrap().unwrap()
    }

    #[test]
    fn a_dropped_result_is_never_run_again() {
        let pending = Pending { answer: watch::channel(None).1, doing: watch::channel(String::new()).1 };
        let large = Answer::new(&"x".repeat(MAX_RESULT_BYTES * 2 / 3), true);
        let mut repeats = Repeats::default();
        for name in ["first", "second"] {
            assert!(repeats.claim(&id(name), &pending).unwrap().is_none());
            repeats.settle(id(name), &large);
        }
        assert!(repeats.claim(&id("first"), &pending).err().unwrap().is(codes::REQUEST_RESULT_GONE));
        assert!(repeats.claim(&id("second"), &pending).unwrap().is_some());
    }
}
