//! Telling the runner of an exchange: for a step's usage and its failure, and for its tape.
//!
//! It sees what the script sees, so stand-ins and never the real values of bound secrets.

use stepwell_runner::tape::{Ending, NetError, Note, Reply, Request, Track};
use stepwell_runner::{TooManyRequests, Traffic};

use crate::sandbox::calls::{Fault, OpResult, Step};

#[derive(Clone)]
pub(super) struct Witness {
    traffic: Traffic,
    id: u64,
    /// Set while the step is being recorded.
    track: Option<Track>,
}

impl From<TooManyRequests> for Fault {
    fn from(TooManyRequests(limit): TooManyRequests) -> Self {
        Self::denied(
            None,
            format!("A further request is denied, since the step's `maxRequests` is {limit}"),
        )
    }
}

/// Lets a step do something that no tape holds, unless it is being replayed, which then ends it.
pub(super) fn admit_untaped(step: &Step, what: impl FnOnce() -> String) -> OpResult<()> {
    if step.link.traffic().track().is_none_or(|track| track.admits_untaped(what())) {
        Ok(())
    } else {
        Err(Fault::Stopped)
    }
}

impl Witness {
    /// Counts a request. `whole` describes it for a tape, unless no tape can hold it.
    pub(super) fn begin(
        step: &Step,
        method: &str,
        url: &str,
        whole: Option<impl FnOnce() -> Request>,
    ) -> OpResult<Self> {
        let traffic = step.link.traffic().clone();
        let id = traffic.request(method, url)?;
        let track = traffic
            .track()
            .filter(|track| matches!(track, Track::Record(_)) && whole.is_some())
            .cloned();
        if let (Some(track), Some(whole)) = (&track, whole) {
            track.note(Note::Request(id, whole()));
        }
        Ok(Self { traffic, id, track })
    }

    /// A piece of the request's body, or its end.
    pub(super) fn sent(&self, piece: Option<&[u8]>) {
        self.note(|id| piece.map_or(Note::SentAll(id), |bytes| Note::Sent(id, bytes.into())));
    }

    pub(super) fn answered(&self, head: &Reply, is_decoded: bool) {
        self.traffic.answered(self.id, head.status);
        self.note(|id| Note::Reply(id, head.clone(), is_decoded));
    }

    pub(super) fn received(&self, bytes: &[u8]) {
        self.note(|id| Note::Received(id, bytes.into()));
    }

    pub(super) fn completed(&self) {
        self.note(|id| Note::Ended(id, Ending::Complete));
    }

    pub(super) fn failed(&self, fault: &Fault) {
        let Fault::Throw(exception) = fault else { return };
        let error = NetError {
            message: exception.message.clone(),
            properties: exception.properties.clone(),
        };
        self.traffic.failed(self.id, error.code());
        self.note(|id| Note::Ended(id, Ending::Failed(error)));
    }

    fn note(&self, note: impl FnOnce(u64) -> Note) {
        if let Some(track) = &self.track {
            track.note(note(self.id));
        }
    }
}
