//! What the steps of one run share.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::log::RunBudget;
use crate::secrets::Given;
use crate::{Backend, Json, Rejection, Runner, Scrubber, Secret};

/// One flow, or one script on its own: its cancellation, its log budget and the secrets that it has been given.
/// Clones share all three.
#[derive(Clone)]
pub struct Run {
    pub(super) state: Arc<State>,
    pub(super) cancel: CancellationToken,
}

pub(super) struct State {
    pub(super) runner: Runner,
    pub(super) budget: RunBudget,
    given: Mutex<Arc<Given>>,
}

impl Run {
    pub(crate) fn new(runner: Runner, cancel: CancellationToken) -> Self {
        let given = Mutex::new(runner.vault.first());
        Self { state: Arc::new(State { runner, budget: RunBudget::default(), given }), cancel }
    }

    /// The same run under another token, for the steps that clean up after a cancellation.
    #[must_use]
    pub fn with_cancel(&self, cancel: CancellationToken) -> Self {
        Self { state: self.state.clone(), cancel }
    }

    pub fn runner(&self) -> &Runner {
        &self.state.runner
    }

    pub fn cancel_token(&self) -> &CancellationToken {
        &self.cancel
    }

    /// The value of `{{secret:NAME}}` for a script on `backend`, or for a tool if that is `None`.
    /// A bound secret gives its stand-in. From now on the run masks it.
    pub fn secret(&self, name: &str, backend: Option<Backend>) -> Result<Secret, Rejection> {
        let runner = self.runner();
        runner.check_secret(name, backend)?;
        runner.vault.give(&mut self.given(), name);
        runner.vault.get(name).cloned()
    }

    /// What masks this run's secrets, as they stand now.
    pub fn scrubber(&self) -> Scrubber {
        self.given().scrubber.clone()
    }

    /// Masks text. Do it before cutting or escaping the text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.scrubber().text(text)
    }

    /// Masks a document: its strings, keys and numbers.
    pub fn redact_json(&self, value: &Json) -> Json {
        self.scrubber().json(value)
    }

    /// A line for each masked secret that is too short to mask sensibly.
    pub fn warnings(&self) -> Vec<String> {
        self.runner().vault.warnings(&self.given())
    }

    pub(super) fn given(&self) -> MutexGuard<'_, Arc<Given>> {
        self.state.given.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
