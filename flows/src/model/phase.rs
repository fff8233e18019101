//! Phases as the flow file declares them. All that is known of them is derived from here.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Step;
use crate::place::Place;
use crate::reference::Text;

pub(crate) const APPROVED: &str = "phase_approved";
pub(crate) const SKIPPED: &str = "phase_skipped";

pub(crate) struct Phase {
    pub id: String,
    pub name: String,
    pub steps: Vec<Arc<Step>>,
    pub artifacts: Vec<ProjectPath>,
    pub prerequisites: Vec<Predicate>,
    pub advance: AdvanceRule,
    pub place: Place,
}

/// A path relative to the project.
pub(crate) struct ProjectPath {
    /// It may hold `{{run:id}}`.
    pub written: Text,
    pub place: Place,
}

pub(crate) enum Predicate {
    DecisionExists(String),
    DecisionSubjectExists(String, String),
    FileValidates { file: ProjectPath, schema: ProjectPath },
    AllApproved(String),
    Any(Vec<Predicate>),
    All(Vec<Predicate>),
}

/// What lets a run leave a phase, once its steps have run and its prerequisites hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdvanceRule {
    /// Nothing more.
    #[default]
    Auto,
    /// A `phase_approved` decision in this phase.
    #[serde(rename = "kind:phase")]
    KindPhase,
    /// No decisions in this phase, or else approval.
    AutoIfEmpty,
    /// No decisions in this phase, or else approval or `phase_skipped`.
    AutoIfEmptyOrSkipped,
    /// `phase_approved` from a named reviewer at the command line.
    ReviewerDecide,
}

impl AdvanceRule {
    pub(crate) const ALL: [Self; 5] = [
        Self::Auto,
        Self::KindPhase,
        Self::AutoIfEmpty,
        Self::AutoIfEmptyOrSkipped,
        Self::ReviewerDecide,
    ];

    /// The rule as a flow spells it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::KindPhase => "kind:phase",
            Self::AutoIfEmpty => "auto_if_empty",
            Self::AutoIfEmptyOrSkipped => "auto_if_empty_or_skipped",
            Self::ReviewerDecide => "reviewer_decide",
        }
    }
}

impl Phase {
    /// Its prerequisites with `any` and `all` opened up, in the order written.
    pub fn leaves(&self) -> Vec<&Predicate> {
        let (mut found, mut pending) =
            (Vec::new(), self.prerequisites.iter().rev().collect::<Vec<_>>());
        while let Some(predicate) = pending.pop() {
            match predicate {
                Predicate::Any(inner) | Predicate::All(inner) => pending.extend(inner.iter().rev()),
                leaf => found.push(leaf),
            }
        }
        found
    }

    /// Its artifacts, and the files that its gate holds to a schema.
    pub fn evidence(&self) -> impl Iterator<Item = &ProjectPath> {
        self.artifacts.iter().chain(self.validated_files().map(|[file, _]| file))
    }

    /// Each file that its gate reads, with the schema that it is held to.
    pub fn validated_files(&self) -> impl Iterator<Item = [&ProjectPath; 2]> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Predicate::FileValidates { file, schema } => Some([file, schema]),
            _ => None,
        })
    }
}

impl ProjectPath {
    /// The path in one run, without `.` components or a trailing slash, so that two spellings
    /// compare equal.
    pub fn in_run(&self, id: &str) -> PathBuf {
        Path::new(&self.written.filled_with(id))
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect()
    }

    pub fn takes_run_id(&self) -> bool {
        self.written.references().next().is_some()
    }
}
