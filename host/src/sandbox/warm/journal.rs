//! The host calls that an instance made, and whether another step gets the same replies.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::sandbox::capabilities;
use crate::sandbox::fault::{Fault, OpResult};
use crate::sandbox::ops::{Reply, encode};
use crate::sandbox::step::Step;

/// The calls that change nothing, and whose replies do not belong to one run. Any other spoils a journal.
const REPEATABLE: [&str; 7] =
    ["module.entry", "module.load", "module.resolve", "process.env", "process.facts", "step.begin", "url.parse"];
/// The guest's question about the journal itself.
const ABOUT_ITSELF: &str = "step.isRepeatable";
/// The most bytes of calls that are kept.
const MAX_SIZE: usize = 4 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Call {
    name: &'static str,
    args: Arc<[u8]>,
    reply: blake3::Hash,
}

/// Calls as they are being made.
#[derive(Default)]
pub(in crate::sandbox) struct Journal(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    calls: Calls,
    seen: HashSet<Call>,
    spoilt: bool,
}

/// The calls of a journal that nothing spoilt, in order and without repeats.
#[derive(Default)]
pub(super) struct Calls {
    list: Vec<Call>,
    pub(super) size: usize,
}

impl Journal {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::sandbox) fn spoil(&self) {
        self.pages().spoilt = true;
    }

    /// The guest's word counts only against itself: it knows whether it read the clock or a random number.
    pub(in crate::sandbox) fn is_repeatable(&self, in_guest: bool) -> bool {
        let mut pages = self.pages();
        pages.spoilt |= !in_guest;
        !pages.spoilt
    }

    pub(in crate::sandbox) fn note(&self, name: &str, args: &[u8], reply: &OpResult<Vec<u8>>) {
        let mut pages = self.pages();
        if pages.spoilt || name == ABOUT_ITSELF {
            return;
        }
        let name =
            REPEATABLE.into_iter().find(|known| *known == name).filter(|_| pages.calls.size + args.len() < MAX_SIZE);
        let Some((name, reply)) = name.and_then(|name| Some((name, digest(reply)?))) else {
            pages.spoilt = true;
            return;
        };
        let call = Call { name, args: args.into(), reply };
        if pages.seen.insert(call.clone()) {
            pages.calls.size += size_of::<Call>() + args.len();
            pages.calls.list.push(call);
        }
    }

    pub(super) fn close(&self) -> Option<Calls> {
        let pages = std::mem::take(&mut *self.pages());
        (!pages.spoilt).then_some(pages.calls)
    }
}

impl Calls {
    /// Makes each call again for this step. It stops at the first difference, so it makes no call that the step would
    /// not have made itself.
    pub(super) async fn hold_for(&self, step: &Arc<Step>) -> bool {
        for call in &self.list {
            let reply = Reply::resolve(capabilities::for_scripts().dispatch(step, call.name, &call.args)).await;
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
