//! Decisions, and which types of them a flow admits in each phase.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stepwell_runner::{Rejection, codes, echo};

use super::model::{APPROVED, Phase, Predicate, SKIPPED};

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

/// Each type that a flow's prerequisites name, with the index and the id of the first phase that does.
#[derive(Default)]
pub(crate) struct DecisionTypes(Vec<(String, usize, String)>);

impl DecisionTypes {
    pub fn of(phases: &[Phase]) -> Self {
        let mut seen = std::collections::HashSet::from([APPROVED.to_owned(), SKIPPED.to_owned()]);
        let mut types = Vec::new();
        for (index, phase) in phases.iter().enumerate() {
            let named = phase.leaves().into_iter().flat_map(|leaf| match leaf {
                Predicate::DecisionExists(kind) | Predicate::DecisionSubjectExists(kind, _) => {
                    vec![kind.clone()]
                }
                Predicate::AllApproved(stem) => {
                    vec![format!("{stem}_proposed"), format!("{stem}_approved")]
                }
                _ => Vec::new(),
            });
            types.extend(
                named
                    .filter(|kind| seen.insert(kind.clone()))
                    .map(|kind| (kind, index, phase.id.clone())),
            );
        }
        Self(types)
    }

    /// Each type with its minimum phase, counted from 1. The two that are always admitted have none.
    pub fn minimums(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().map(|(kind, index, _)| (&**kind, index + 1))
    }

    /// Whether `kind` may be decided in the phase at index `phase`.
    pub fn admit(&self, kind: &str, phase: usize) -> Result<(), Rejection> {
        let names = |until: usize| -> Vec<&str> {
            let named =
                self.0.iter().filter(|(_, first, _)| *first <= until).map(|(kind, ..)| &**kind);
            named.chain([APPROVED, SKIPPED]).collect()
        };
        let rejection = match self.0.iter().find(|(known, ..)| known == kind) {
            Some((_, first, id)) if *first > phase => {
                let (shown, id, first, now) = (echo(kind), echo(id), first + 1, phase + 1);
                let message = format!(
                    "`{shown}` is decided from phase {first} (`{id}`) on, and this is phase {now}"
                );
                let rejection = Rejection::new(codes::DECISION_TOO_EARLY, message);
                rejection
                    .constraint(format!("phase {first} or later"))
                    .given(kind)
                    .admitted(names(phase))
            }
            None if kind != APPROVED && kind != SKIPPED => Rejection::not_among(
                codes::DECISION_UNKNOWN,
                "type of decision",
                kind,
                &names(usize::MAX),
            ),
            _ => return Ok(()),
        };
        Err(rejection.field("type"))
    }
}
