//! What the steps of one run share.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use super::masks::Masks;
use crate::log::RunBudget;
use crate::secrets::Given;
use crate::{Backend, BoundSecret, Json, Rejection, Runner, Scrubber, Secret};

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
    /// Of the runner's own secrets. A run has all that its scope brings from the start.
    given: Mutex<Arc<Given>>,
    masks: Mutex<Masks>,
}

impl Run {
    pub(crate) fn new(runner: Runner, cancel: CancellationToken) -> Self {
        let given = Mutex::new(runner.vault.first());
        Self {
            state: Arc::new(State {
                runner,
                budget: RunBudget::default(),
                given,
                masks: Mutex::default(),
            }),
            cancel,
        }
    }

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
        let runner = self.runner();
        let (vault, name) = runner.find_secret(name, backend)?;
        if std::ptr::eq(vault, &*runner.vault) {
            vault.give(&mut self.given(), name);
        }
        vault.get(name).cloned()
    }

    /// Masks a value from now on, as a script's `mask()` does. It is false if the run already masks
    /// all that it may.
    pub fn mask(&self, value: &str) -> bool {
        self.masks().add(value)
    }

    /// What has been passed to [`Run::mask`], in order.
    pub fn masked_values(&self) -> Vec<Secret> {
        self.masks().values.clone()
    }

    /// What masks this run's secrets, as they stand now.
    pub fn scrubber(&self) -> Scrubber {
        self.secrets_scrubber().and(&self.masks().scrubber)
    }

    /// The same without what scripts have passed to `mask()`.
    pub(crate) fn secrets_scrubber(&self) -> Scrubber {
        let (own, brought) =
            (self.given().scrubber.clone(), self.brought().map(|it| it.scrubber.clone()));
        own.and(&brought.unwrap_or_default())
    }

    /// The secrets whose stand-ins the run has been given.
    pub(crate) fn bound_secrets(&self) -> Vec<BoundSecret> {
        let own = self.given().clone();
        [own].into_iter().chain(self.brought()).flat_map(|given| given.bound.clone()).collect()
    }

    /// What masks their real values.
    pub(super) fn bound_scrubber(&self) -> Scrubber {
        self.given()
            .reply_scrubber
            .and(&self.brought().map(|it| it.reply_scrubber.clone()).unwrap_or_default())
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
        let mut warnings = self.runner().vault.warnings(&self.given());
        warnings.extend(
            self.runner().scope.secrets.iter().flat_map(|vault| vault.warnings(&vault.first())),
        );
        warnings
    }

    fn brought(&self) -> Option<Arc<Given>> {
        self.runner().scope.secrets.as_ref().map(|vault| vault.first())
    }

    fn masks(&self) -> MutexGuard<'_, Masks> {
        self.state.masks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn given(&self) -> MutexGuard<'_, Arc<Given>> {
        self.state.given.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
