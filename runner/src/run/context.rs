//! What the steps of one run share.

use std::borrow::Cow;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::log::RunBudget;
use crate::secrets::Masking;
use crate::tape::{Deck, Track};
use crate::{Backend, Json, Rejection, Runner, Scrubber, Secret};

/// One flow, or one script on its own: its cancellation, its log budget and the secrets that it has
/// been given. Clones share all three.
#[derive(Clone)]
pub struct Run {
    pub(super) state: Arc<State>,
    pub(super) cancel: CancellationToken,
}

pub(super) struct State {
    pub(super) runner: Runner,
    pub(super) budget: RunBudget,
    pub(super) masking: Arc<Masking>,
}

impl Runner {
    /// Begins a run: one flow, or one script on its own.
    pub fn begin(&self, cancel: CancellationToken) -> Run {
        let masking = Arc::new(Masking::new(self.vault.clone(), self.scope.secrets.clone()));
        let state = State { runner: self.clone(), budget: RunBudget::default(), masking };
        Run { state: Arc::new(state), cancel }
    }
}

impl Run {
    /// The same run under another token, for the steps that clean up after a cancellation.
    #[must_use]
    pub fn with_cancel(&self, cancel: CancellationToken) -> Self {
        Self { state: self.state.clone(), cancel }
    }

    /// The runner that began it.
    pub fn runner(&self) -> &Runner {
        &self.state.runner
    }

    /// Cancelling this stops the run's steps.
    pub fn cancel_token(&self) -> &CancellationToken {
        &self.cancel
    }

    /// The value of `{{secret:NAME}}` for a script on `backend`, or for a tool if that is `None`.
    /// A bound secret gives its stand-in. From now on the run masks it.
    pub fn secret(&self, name: &str, backend: Option<Backend>) -> Result<Secret, Rejection> {
        let (vault, name) = self.runner().find_secret(name, backend)?;
        self.state.masking.give(vault, name);
        vault.get(name).cloned()
    }

    /// Masks a value from now on, as a script's `mask()` does. It is false if the run already masks
    /// all that it may.
    pub fn mask(&self, value: &str) -> bool {
        self.state.masking.mask(value)
    }

    /// What has been passed to [`Run::mask`], in order.
    pub fn masked_values(&self) -> Vec<Secret> {
        self.state.masking.masked_values()
    }

    /// What masks this run's secrets, as they stand now.
    pub fn scrubber(&self) -> Scrubber {
        self.state.masking.scrubber()
    }

    /// Masks text. Do it before cutting or escaping the text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.state.masking.redact(text)
    }

    /// Masks a document: its strings, keys and numbers.
    pub fn redact_json(&self, value: &Json) -> Json {
        self.scrubber().json(value)
    }

    /// A line for each masked secret that is too short to mask sensibly.
    pub fn warnings(&self) -> Vec<String> {
        self.state.masking.warnings()
    }

    /// A step's place on a tape. `id` tells the step from every other of the run, and is the same
    /// in each run of the flow.
    pub fn track(&self, deck: &Deck, id: &str) -> Track {
        deck.track(&self.state.masking, &self.cancel, id)
    }
}
