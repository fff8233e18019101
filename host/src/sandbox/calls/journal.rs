//! The host calls that an instance made, and whether another step gets the same replies.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::fault::{Fault, OpResult};
use super::step::Step;
use super::table::{Effect, Ops, Reply, encode};

/// The most bytes of calls that are kept.
const MAX_SIZE: usize = 4 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Call {
    name: Arc<str>,
    args: Arc<[u8]>,
    reply: blake3::Hash,
}

/// Calls as they are being made.
#[derive(Default)]
pub(crate) struct Journal(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    calls: Questions,
    seen: HashSet<Call>,
    spoilt: bool,
}

/// The calls of a journal that nothing spoilt, in order and without repeats.
#[derive(Default)]
pub(crate) struct Questions {
    list: Vec<Call>,
    pub(crate) size: usize,
}

impl Journal {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn spoil(&self) {
        self.pages().spoilt = true;
    }

    /// The guest's word counts only against itself: it knows whether it read the clock or a random number.
    pub(crate) fn is_repeatable(&self, in_guest: bool) -> bool {
        let mut pages = self.pages();
        pages.spoilt |= !in_guest;
        !pages.spoilt
    }

    pub(crate) fn note(&self, effect: Effect, name: &str, args: &[u8], reply: &OpResult<Vec<u8>>) {
        let mut pages = self.pages();
        if pages.spoilt || effect == Effect::Pure {
            return;
        }
        let can_be_asked_again = effect == Effect::Reads && pages.calls.size + args.len() < MAX_SIZE;
        let Some(reply) = can_be_asked_again.then(|| digest(reply)).flatten() else {
            pages.spoilt = true;
            return;
        };
        let call = Call { name: name.into(), args: args.into(), reply };
        if pages.seen.insert(call.clone()) {
            pages.calls.size += size_of::<Call>() + args.len();
            pages.calls.list.push(call);
        }
    }

    pub(crate) fn close(&self) -> Option<Questions> {
        let pages = std::mem::take(&mut *self.pages());
        (!pages.spoilt).then_some(pages.calls)
    }
}

impl Questions {
    /// Makes each call again for this step. It stops at the first difference, so it makes no call that the step would
    /// not have made itself.
    pub(crate) async fn get_the_same_replies(&self, ops: &Ops, step: &Arc<Step>) -> bool {
        for call in &self.list {
            let reply = Reply::resolve(ops.dispatch(step, &call.name, &call.args)).await;
            if digest(&reply) != Some(call.reply) {
                return false;
            }
            tokio::task::consume_budget().await;
        }
        true
    }
}

/// A denial has no digest, since the host remembers it for the step that met it.
fn digest(reply: &OpResult<Vec<u8>>) -> Option<blake3::Hash> {
    match reply {
        Ok(bytes) => Some(blake3::hash(bytes)),
        Err(Fault::Throw(exception)) if exception.blame.is_none() => {
            Some(blake3::derive_key("exception", &encode(exception).ok()?).into())
        }
        Err(_) => None,
    }
}
