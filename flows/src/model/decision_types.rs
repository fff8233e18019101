//! Which types of decision a flow admits in each phase.

use stepwell_runner::{Rejection, codes, echo};

use super::{APPROVED, Phase, Predicate, SKIPPED};

/// Each type that a flow's prerequisites name, with the index and the id of the first phase that
/// does.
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

    /// Each type with its minimum phase, counted from 1. The two that are always admitted have
    /// none.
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
