//! Decisions, as they are asked for and as they are recorded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A decision to record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewDecision {
    /// The type of decision, such as `phase_approved`.
    pub kind: String,
    /// What it is about, for `decision_subject_exists` and `all_approved`.
    pub subject: Option<String>,
    /// Free text, which is kept with it.
    pub note: Option<String>,
    /// It opens a `reviewer_decide` gate, so set it only from what a person typed.
    pub reviewer: Option<String>,
}

impl NewDecision {
    /// A decision of this type, with nothing more said.
    pub fn new(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), subject: None, note: None, reviewer: None }
    }
}

/// A decision that was recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The type of decision, such as `phase_approved`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The id of the phase in which it was made.
    pub phase: String,
    /// What it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Free text that was given with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Who made it, if that was named at the command line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// RFC 3339, in UTC.
    pub decided_at: String,
    /// When a rollback, a restart or a changed artifact withdrew it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn_at: Option<String>,
    /// Which artifact changed, if that is why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn_because: Option<String>,
}

impl Decision {
    pub(super) fn is_in_force(&self) -> bool {
        self.withdrawn_at.is_none()
    }
}
