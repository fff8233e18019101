//! What steps that share one document have done so far.

use std::sync::Arc;

use stepwell_runner::{Json, Object};

use crate::StepReport;

pub(crate) struct Frame {
    /// Copied only when it is changed while shared.
    pub document: Arc<Object>,
    pub input: Json,
    /// What the ids of the steps that are now running begin with.
    pub path: String,
    /// Its name to the checkpoint, if its progress is kept.
    pub scope: Option<String>,
    /// It ends at the first failure, so that the next run takes up the step that failed.
    pub is_saving: bool,
    pub has_failed: bool,
    pub has_skipped: bool,
    pub reports: Vec<StepReport>,
}

impl Frame {
    pub fn new(document: Object, input: Json) -> Self {
        Self {
            document: Arc::new(document),
            input,
            path: String::new(),
            scope: None,
            is_saving: true,
            has_failed: false,
            has_skipped: false,
            reports: Vec::new(),
        }
    }

    pub fn lay_over(&mut self, keys: Object) {
        if !keys.is_empty() {
            Arc::make_mut(&mut self.document).extend(keys);
        }
    }
}
