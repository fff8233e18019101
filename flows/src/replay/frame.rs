//! What steps that share one document have done so far.

use std::sync::Arc;

use stepwell_runner::{Json, Object};

use super::Decided;
use crate::StepReport;

pub(crate) struct Frame {
    /// Copied only when it is changed while shared.
    pub document: Arc<Object>,
    /// The keys that this frame's steps have laid over it.
    pub(super) added: Object,
    /// What steps that failed had made by then. Only cleanup reads it.
    pub(super) leftovers: Object,
    pub input: Json,
    pub(super) item: Option<Item>,
    /// What the ids of the steps that are now running begin with.
    pub(super) path: String,
    pub(super) iteration: Vec<usize>,
    pub(super) attempt: Option<u64>,
    /// Its name to the checkpoint, if its progress is kept.
    pub scope: Option<String>,
    /// It ends at the first failure, so that the next run takes up the step that failed.
    pub is_saving: bool,
    /// Those made while it had no scope, to be saved with the step that it lies within.
    pub(super) decisions: Vec<Decided>,
    pub(super) has_failed: bool,
    pub has_skipped: bool,
    pub(super) reports: Vec<StepReport>,
    /// Whether its steps are told as they end. Otherwise they are told once their place in the
    /// report is known.
    pub(super) is_live: bool,
}

#[derive(Clone)]
pub(super) struct Item {
    pub value: Json,
    /// Whether it is a row of a CSV file.
    pub is_text: bool,
    /// Masked.
    pub label: Arc<str>,
}

impl Frame {
    pub fn new(document: impl Into<Arc<Object>>, input: Json) -> Self {
        Self {
            document: document.into(),
            added: Object::new(),
            leftovers: Object::new(),
            input,
            item: None,
            path: String::new(),
            iteration: Vec::new(),
            attempt: None,
            scope: None,
            is_saving: true,
            decisions: Vec::new(),
            has_failed: false,
            has_skipped: false,
            reports: Vec::new(),
            is_live: true,
        }
    }

    /// A frame with a copy of the document and no scope. `segment` is added to the ids of its
    /// steps.
    pub(super) fn child(&self, segment: &str) -> Self {
        Self {
            item: self.item.clone(),
            path: format!("{}{segment}.", self.path),
            iteration: self.iteration.clone(),
            attempt: self.attempt,
            is_saving: self.is_saving,
            has_failed: self.has_failed,
            has_skipped: self.has_skipped,
            is_live: self.is_live,
            ..Self::new(self.document.clone(), self.input.clone())
        }
    }

    pub fn lay_over(&mut self, keys: Object) {
        for (key, value) in keys {
            self.leftovers.swap_remove(&key);
            Arc::make_mut(&mut self.document).insert(key.clone(), value.clone());
            self.added.insert(key, value);
        }
    }

    /// All that its steps made, whether or not they passed.
    pub(super) fn take_made(&mut self) -> Object {
        let mut made = std::mem::take(&mut self.added);
        made.append(&mut self.leftovers);
        made
    }
}
