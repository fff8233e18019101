//! The secrets that one run has been given, and the values that its scripts have masked.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::masks::Masks;
use super::vault::{Given, Vault};
use crate::{BoundSecret, Scrubber, Secret};

pub(crate) struct Masking {
    own: Arc<Vault>,
    /// A run has all that its request brings from the start.
    brought: Option<Arc<Vault>>,
    /// Of the runner's own secrets.
    given: Mutex<Arc<Given>>,
    masks: Mutex<Masks>,
}

impl Masking {
    pub(crate) fn new(own: Arc<Vault>, brought: Option<Arc<Vault>>) -> Self {
        Self { given: Mutex::new(own.first()), own, brought, masks: Mutex::default() }
    }

    /// The run now has this secret, which is in `vault`.
    pub(crate) fn give(&self, vault: &Vault, name: &str) {
        if std::ptr::eq(vault, &*self.own) {
            vault.give(&mut self.given(), name);
        }
    }

    /// It is false if the run already masks all that it may.
    pub(crate) fn mask(&self, value: &str) -> bool {
        self.masks().add(value)
    }

    pub(crate) fn masked_values(&self) -> Vec<Secret> {
        self.masks().values.clone()
    }

    pub(crate) fn scrubber(&self) -> Scrubber {
        self.secrets_scrubber().and(&self.masks().scrubber)
    }

    pub(crate) fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.scrubber().text(text)
    }

    /// Without what scripts have passed to `mask()`.
    pub(crate) fn secrets_scrubber(&self) -> Scrubber {
        self.joined(|given| &given.scrubber)
    }

    /// What masks the real values of bound secrets.
    pub(crate) fn bound_scrubber(&self) -> Scrubber {
        self.joined(|given| &given.reply_scrubber)
    }

    /// The secrets whose stand-ins the run has been given.
    pub(crate) fn bound_secrets(&self) -> Vec<BoundSecret> {
        let mut bound = self.given().bound.clone();
        if let Some(brought) = &self.brought {
            bound.extend_from_slice(&brought.first().bound);
        }
        bound
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.own.warnings(&self.given());
        if let Some(brought) = &self.brought {
            warnings.extend(brought.warnings(&brought.first()));
        }
        warnings
    }

    fn joined(&self, scrubber_of: fn(&Given) -> &Scrubber) -> Scrubber {
        let own = scrubber_of(&self.given()).clone();
        match &self.brought {
            Some(brought) => own.and(scrubber_of(&brought.first())),
            None => own,
        }
    }

    fn masks(&self) -> MutexGuard<'_, Masks> {
        self.masks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn given(&self) -> MutexGuard<'_, Arc<Given>> {
        self.given.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
