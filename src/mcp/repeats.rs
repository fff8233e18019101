//! A call's `request_id`, and what the ledger of repeats holds for it.

use std::sync::Arc;

use stepwell_runner::{Json, Object, Rejection, codes};
use tokio::sync::watch;

use super::call::must_be;
use super::tool::Answer;
use crate::request::{Ledger, Refusal, RepeatKey};

const MAX_ID_BYTES: usize = 256;

pub(super) type Repeats = Ledger<Pending, Pending>;

/// Where a call's result will appear, and what it is doing until then.
#[derive(Clone)]
pub(super) struct Pending {
    pub answer: watch::Receiver<Option<Arc<Answer>>>,
    pub doing: watch::Receiver<String>,
}

/// Takes the id out of a call's keys.
pub(super) fn take_key(tool: &str, args: &mut Object) -> Result<Option<RepeatKey>, Rejection> {
    let Some(given) = args.shift_remove("request_id").filter(|id| !id.is_null()) else {
        return Ok(None);
    };
    let id = given.to_text();
    if (given.as_str().is_none() && given.as_f64().is_none())
        || !(1..=MAX_ID_BYTES).contains(&id.len())
    {
        return Err(must_be("request_id", &format!("text of 1 to {MAX_ID_BYTES} bytes")));
    }
    Ok(Some(RepeatKey::new(id.as_bytes(), tool, &Json::from(&*args))))
}

pub(super) fn rejection(refusal: Refusal) -> Rejection {
    let (code, message) = match refusal {
        Refusal::Reused => {
            (codes::REQUEST_ID_REUSED, "this request_id was used for a different call")
        }
        Refusal::Gone => {
            (codes::REQUEST_RESULT_GONE, "this request_id has run, and its result has been dropped")
        }
        Refusal::Full => (codes::SERVER_BUSY, "the server holds as many request ids as it can"),
    };
    Rejection::new(code, message).field("request_id")
}
