//! What a run is given, and what it gives back.

use stepwell_runner::tape::Deck;
use stepwell_runner::{Access, CancellationToken, Json, Object, Secret};

use crate::{Event, Report};

pub(super) type Listener<'a> = &'a (dyn Fn(Event<'_>) + Send + Sync);

/// How to run a flow. The default has no input, is never interrupted and reports no events.
#[derive(Default)]
#[must_use]
pub struct Replay<'a> {
    pub(crate) input: Option<Json>,
    pub(crate) document: Object,
    pub(super) interrupt: Interrupt,
    pub(super) listener: Option<Listener<'a>>,
    pub(super) live_log: bool,
    pub(super) deck: Option<Deck>,
    /// What scripts of an earlier process passed to `mask`.
    pub(crate) masked: Vec<Secret>,
    /// Whether sandbox steps may only make new files.
    pub(crate) keeps_existing_files: bool,
}

impl<'a> Replay<'a> {
    /// The same as [`Replay::default`].
    pub fn new() -> Self {
        Self::default()
    }

    /// What `{{input:...}}` reads. It is data: references in it are not resolved.
    pub fn input(self, input: impl Into<Json>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// Starts from this document in place of an empty one.
    pub fn document(self, document: Object) -> Self {
        Self { document, ..self }
    }

    /// Lets the caller give up. A plain [`CancellationToken`] cancels the step and lets cleanup
    /// run.
    pub fn interrupt(self, interrupt: impl Into<Interrupt>) -> Self {
        Self { interrupt: interrupt.into(), ..self }
    }

    /// Calls `listener` with each event. The run waits for it.
    pub fn events(self, listener: &'a (dyn Fn(Event<'_>) + Send + Sync)) -> Self {
        Self { listener: Some(listener), ..self }
    }

    /// Records the run on a tape, or takes its outside world from one. It is not for a flow with
    /// phases.
    pub fn tape(self, deck: Option<Deck>) -> Self {
        Self { deck, ..self }
    }

    /// Adds [`Event::Log`] to the events.
    pub fn live_log(self) -> Self {
        Self { live_log: true, ..self }
    }
}

/// Gives up on runs in two stages, as Ctrl-C does. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    pub(super) steps: CancellationToken,
    pub(super) cleanup: CancellationToken,
}

impl Interrupt {
    /// One that has not been raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// The first call cancels the running step and lets cleanup run. The second stops cleanup too.
    pub fn raise(&self) {
        if self.steps.is_cancelled() { &self.cleanup } else { &self.steps }.cancel();
    }

    /// Whether it has been raised at least once.
    pub fn is_raised(&self) -> bool {
        self.steps.is_cancelled()
    }

    /// Resolves once it has been raised.
    pub async fn raised(&self) {
        self.steps.cancelled().await;
    }
}

impl From<CancellationToken> for Interrupt {
    fn from(steps: CancellationToken) -> Self {
        Self { steps, cleanup: CancellationToken::new() }
    }
}

/// A finished run. Only `report` is redacted, so this has no `Debug`.
#[non_exhaustive]
pub struct Replayed {
    /// What may be shown or stored, with secrets masked.
    pub report: Report,
    /// The document with its real values, to go on from.
    pub document: Object,
    /// The granted accesses that its sandbox steps used, sorted.
    pub accesses: Vec<Access>,
    /// Whether they used more than are listed.
    pub accesses_truncated: bool,
    /// What has been passed to `mask`.
    pub(crate) masked: Vec<Secret>,
}
