//! Decisions, as they are asked for and as they are recorded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A decision to record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewDecision {
    pub kind: String,
    pub subject: Option<String>,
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
    #[serde(rename = "type")]
    pub kind: String,
    /// The id of the phase in which it was made.
    pub phase: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
