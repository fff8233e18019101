//! What stands between a run and its next phase.

use std::collections::HashSet;

use stepwell_runner::Scrubber;

use super::run::SavedRun;
use super::standing::Standing;
use super::{Decision, validate};
use crate::model::{APPROVED, AdvanceRule, Phase, Predicate, SKIPPED};
use crate::plan::span;
use crate::report::Requirement;

#[derive(Default)]
pub(super) struct Checklist {
    pub met: Vec<Requirement>,
    pub unmet: Vec<Requirement>,
}

impl Checklist {
    fn add(&mut self, (holds, mut requirement): (bool, Requirement)) {
        if holds {
            (requirement.reason, requirement.command, requirement.parts) = (None, None, Vec::new());
        }
        if holds { &mut self.met } else { &mut self.unmet }.push(requirement);
    }
}

fn requirement(kind: &str, description: impl Into<String>, command: Option<String>) -> Requirement {
    Requirement {
        kind: kind.to_owned(),
        description: description.into(),
        reason: None,
        command,
        parts: Vec::new(),
    }
}

/// Judges one phase's gate.
pub(super) struct Judge<'a> {
    pub run: &'a SavedRun<'a>,
    /// Those in force, oldest first.
    pub decisions: Vec<&'a Decision>,
    history: &'a [Decision],
    scrubber: &'a Scrubber,
}

impl<'a> Judge<'a> {
    pub fn new(run: &'a SavedRun<'a>, history: &'a [Decision], scrubber: &'a Scrubber) -> Self {
        Self {
            run,
            decisions: history.iter().filter(|decision| decision.is_in_force()).collect(),
            history,
            scrubber,
        }
    }

    pub fn checklist(&self, standing: Standing) -> Checklist {
        let mut list = Checklist::default();
        let Some(phase) = self.run.phases().get(standing.phase) else { return list };
        let step_count = span(&self.run.flow.plan.phases[standing.phase]).len();
        if step_count > 0 {
            list.add(self.steps(standing, step_count));
        }
        for predicate in &phase.prerequisites {
            list.add(self.predicate(predicate));
        }
        if let Some(judged) = self.rule(phase) {
            list.add(judged);
        }
        let last_withdrawn = self
            .history
            .iter()
            .rfind(|decision| decision.phase == phase.id && !decision.is_in_force());
        if let Some(cause) = last_withdrawn.and_then(|decision| decision.withdrawn_because.as_ref())
        {
            for unmet in list
                .unmet
                .iter_mut()
                .filter(|unmet| unmet.command.is_some() && unmet.kind != "steps")
            {
                let known = unmet.reason.take().map(|reason| reason + "; ").unwrap_or_default();
                unmet.reason =
                    Some(format!("{known}an earlier approval was withdrawn, since {cause}"));
            }
        }
        list
    }

    fn steps(&self, standing: Standing, count: usize) -> (bool, Requirement) {
        let Standing { finished, in_mid_step, .. } = standing;
        let command = self.run.command("run", if in_mid_step { &["--retry-step"] } else { &[] });
        let mut steps = requirement("steps", "its steps have run", Some(command));
        let next = if in_mid_step {
            "; the next is running, or its process ended in mid-step"
        } else {
            ""
        };
        steps.reason = Some(format!("{finished} of {count} have finished{next}"));
        (finished == count, steps)
    }

    fn predicate(&self, predicate: &Predicate) -> (bool, Requirement) {
        match predicate {
            Predicate::DecisionExists(kind) => {
                let holds = self.decisions.iter().any(|decision| decision.kind == *kind);
                (
                    holds,
                    requirement(
                        "decision_exists",
                        format!("a `{kind}` decision"),
                        self.decide(kind, None),
                    ),
                )
            }
            Predicate::DecisionSubjectExists(kind, subject) => {
                let is_it = |decision: &&Decision| {
                    decision.kind == *kind && decision.subject.as_ref() == Some(subject)
                };
                let (description, command) = (
                    format!("a `{kind}` decision on `{subject}`"),
                    self.decide(kind, Some(subject)),
                );
                (
                    self.decisions.iter().any(is_it),
                    requirement("decision_subject_exists", description, command),
                )
            }
            Predicate::FileValidates { file, schema } => {
                let (file, schema) = (file.in_run(self.run.id), schema.in_run(self.run.id));
                let mut valid = requirement(
                    "file_validates",
                    format!("{} meets {}", file.display(), schema.display()),
                    None,
                );
                valid.reason =
                    validate::validates(&self.run.flow.runner, self.scrubber, &file, &schema).err();
                (valid.reason.is_none(), valid)
            }
            Predicate::AllApproved(stem) => self.all_approved(stem),
            Predicate::Any(inner) | Predicate::All(inner) => {
                let mut list = Checklist::default();
                let judged: Vec<_> = inner.iter().map(|part| self.predicate(part)).collect();
                let descriptions: Vec<_> =
                    judged.iter().map(|(_, part)| part.description.clone()).collect();
                for part in judged {
                    list.add(part);
                }
                let (kind, holds) = match predicate {
                    Predicate::Any(_) => ("any", !list.met.is_empty()),
                    _ => ("all", list.unmet.is_empty()),
                };
                let command = list.unmet.iter().find_map(|part| part.command.clone());
                let group =
                    requirement(kind, format!("{kind} of ({})", descriptions.join("; ")), command);
                (holds, Requirement { parts: list.unmet, ..group })
            }
        }
    }

    fn all_approved(&self, stem: &str) -> (bool, Requirement) {
        let (proposed, approved) = (format!("{stem}_proposed"), format!("{stem}_approved"));
        // Newest first, so that an approval answers only the proposals before it.
        let (mut settled, mut waiting, mut any_proposed) = (HashSet::new(), Vec::new(), false);
        for decision in self.decisions.iter().rev() {
            let subject = decision.subject.as_deref();
            any_proposed |= decision.kind == proposed;
            if decision.kind == approved {
                settled.insert(subject);
            } else if decision.kind == proposed && settled.insert(subject) {
                waiting.push(subject);
            }
        }
        waiting.reverse();
        let mut all = requirement(
            "all_approved",
            format!("every `{proposed}` has a later `{approved}`"),
            None,
        );
        (all.reason, all.command) = match waiting.first() {
            None => (
                Some("nothing has been proposed".to_owned()),
                self.decide(&proposed, Some("SUBJECT")),
            ),
            Some(first) => {
                let subjects: Vec<_> =
                    waiting.iter().map(|subject| subject.unwrap_or("(no subject)")).collect();
                (
                    Some(format!("not yet approved: {}", subjects.join(", "))),
                    self.decide(&approved, *first),
                )
            }
        };
        (any_proposed && waiting.is_empty(), all)
    }

    fn rule(&self, phase: &Phase) -> Option<(bool, Requirement)> {
        let own: Vec<_> =
            self.decisions.iter().filter(|decision| decision.phase == phase.id).collect();
        let has = |kind: &str| own.iter().any(|decision| decision.kind == kind);
        let (holds, description) = match phase.advance {
            AdvanceRule::Auto => return None,
            AdvanceRule::KindPhase => (has(APPROVED), "a `phase_approved` decision in this phase"),
            AdvanceRule::AutoIfEmpty => (
                own.is_empty() || has(APPROVED),
                "no decisions in this phase, or else `phase_approved`",
            ),
            AdvanceRule::AutoIfEmptyOrSkipped => (
                own.is_empty() || has(APPROVED) || has(SKIPPED),
                "no decisions in this phase, or else `phase_approved` or `phase_skipped`",
            ),
            AdvanceRule::ReviewerDecide => {
                let command = self.run.command("phase decide", &[APPROVED, "--reviewer", "NAME"]);
                let mut review = requirement(
                    "advance",
                    "`phase_approved` from a named reviewer at the command line",
                    Some(command),
                );
                review.reason = has(APPROVED)
                    .then(|| "an approval that names no reviewer does not count".to_owned());
                return Some((
                    own.iter()
                        .any(|decision| decision.kind == APPROVED && decision.reviewer.is_some()),
                    review,
                ));
            }
        };
        Some((holds, requirement("advance", description, self.decide(APPROVED, None))))
    }

    fn decide(&self, kind: &str, subject: Option<&str>) -> Option<String> {
        Some(match subject {
            None => self.run.command("phase decide", &[kind]),
            Some(subject) if subject.starts_with('-') => {
                self.run.command("phase decide", &[kind, &format!("--subject={subject}")])
            }
            Some(subject) => self.run.command("phase decide", &[kind, "--subject", subject]),
        })
    }
}
