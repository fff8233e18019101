//! What a flow's file says of its phases, with no run in mind.

use std::collections::BTreeMap;
use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{AdvanceRule, DecisionTypes, Phase, Predicate};

/// A flow's phases, as derived from its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Meta {
    /// Always true.
    pub ok: bool,
    /// The flow that is described.
    pub flow: String,
    /// How many phases there are.
    pub max_phase: usize,
    /// In order.
    pub phases: Vec<PhaseMeta>,
    /// For each type of decision, the first phase whose prerequisites name it, counted from 1.
    /// `phase_approved` and `phase_skipped` are admitted in every phase, and are not listed.
    pub decision_min_phase: BTreeMap<String, usize>,
}

/// One phase, as its file declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseMeta {
    /// The phase's `id`.
    pub id: String,
    /// Its `name`, or else its id.
    pub name: String,
    /// The paths that it writes, relative to the project.
    pub artifacts_out: Vec<String>,
    /// Each in one line.
    pub prerequisites: Vec<String>,
    /// What lets a run leave it.
    pub advance: AdvanceRule,
}

impl Meta {
    pub(super) fn of(flow: &str, phases: &[Phase]) -> Self {
        let describe = |phase: &Phase| PhaseMeta {
            id: phase.id.clone(),
            name: phase.name.clone(),
            artifacts_out: phase
                .artifacts
                .iter()
                .map(|artifact| artifact.written.to_string())
                .collect(),
            prerequisites: phase.prerequisites.iter().map(in_one_line).collect(),
            advance: phase.advance,
        };
        Self {
            ok: true,
            flow: flow.to_owned(),
            max_phase: phases.len(),
            phases: phases.iter().map(describe).collect(),
            decision_min_phase: DecisionTypes::of(phases)
                .minimums()
                .map(|(kind, first)| (kind.to_owned(), first))
                .collect(),
        }
    }

    /// A Mermaid flowchart: a box for each phase, and its gate on the arrow that leaves it.
    pub fn mermaid(&self) -> String {
        let mut chart = "flowchart TD\n".to_owned();
        for (number, phase) in (1..).zip(&self.phases) {
            let title = if phase.name == phase.id {
                phase.id.clone()
            } else {
                format!("{}: {}", phase.id, phase.name)
            };
            _ = writeln!(
                chart,
                "  p{number}[\"{}\"]",
                label([&title].into_iter().chain(&phase.artifacts_out))
            );
            let rule =
                (phase.advance != AdvanceRule::Auto).then(|| phase.advance.as_str().to_owned());
            let gate = label(phase.prerequisites.iter().chain(&rule));
            let arrow = if gate.is_empty() { "-->".to_owned() } else { format!("-->|\"{gate}\"|") };
            let next = if number == self.max_phase {
                "done([done])".to_owned()
            } else {
                format!("p{}", number + 1)
            };
            _ = writeln!(chart, "  p{number} {arrow} {next}");
        }
        chart
    }
}

/// Lines of text, with all that Mermaid, Markdown or HTML could act on written as character codes.
fn label<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let escape = |character: char| match character {
        _ if character.is_alphanumeric() || " _-.,:/".contains(character) => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    lines.map(|line| line.chars().map(escape).collect::<String>()).collect::<Vec<_>>().join("<br/>")
}

fn in_one_line(predicate: &Predicate) -> String {
    let list = |parts: &[Predicate]| parts.iter().map(in_one_line).collect::<Vec<_>>().join(", ");
    match predicate {
        Predicate::DecisionExists(kind) => format!("decision_exists: {kind}"),
        Predicate::DecisionSubjectExists(kind, subject) => {
            format!("decision_subject_exists: [{kind}, {subject}]")
        }
        Predicate::FileValidates { file, schema } => {
            format!("file_validates: [{}, {}]", file.written, schema.written)
        }
        Predicate::AllApproved(stem) => format!("all_approved: {stem}"),
        Predicate::Any(parts) => format!("any: [{}]", list(parts)),
        Predicate::All(parts) => format!("all: [{}]", list(parts)),
    }
}
