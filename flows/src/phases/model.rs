//! Phases as the flow file declares them. All that is known of them is derived from here.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stepwell_runner::yaml::Field;
use stepwell_runner::{Protected, Rejection, codes, echo};

use crate::model::{Place, Step};
use crate::parse::{Parser, filled_text, name};
use crate::reference::{Source, Text};

pub(crate) const APPROVED: &str = "phase_approved";
pub(crate) const SKIPPED: &str = "phase_skipped";

const PHASE_KEYS: &[&str] = &["id", "name", "steps", "artifacts_out", "prerequisites", "advance"];
const PREDICATES: &[&str] =
    &["decision_exists", "decision_subject_exists", "file_validates", "all_approved", "any", "all"];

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
    /// The path in one run, without `.` components or a trailing slash, so that two spellings compare equal.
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

pub(crate) fn read(list: &Field<'_>, parser: &mut Parser) -> Result<Vec<Phase>, Rejection> {
    let mut phases = Vec::new();
    let mut ids = std::collections::HashSet::new();
    for item in list.list()? {
        let keys = item.fields(PHASE_KEYS)?;
        let id_field = keys.require("id")?;
        let id = word(&id_field)?;
        if !ids.insert(id.clone()) {
            return Err(id_field.must_be("an id that no other phase has"));
        }
        let rule = keys
            .get("advance")
            .map(|rule| rule.one_of(&AdvanceRule::ALL.map(AdvanceRule::as_str)))
            .transpose()?;
        phases.push(Phase {
            name: keys.get("name").map_or(Ok(&*id), |name| name.text())?.to_owned(),
            id,
            steps: keys
                .get("steps")
                .map(|steps| parser.steps(&steps))
                .transpose()?
                .unwrap_or_default(),
            artifacts: each(keys.get("artifacts_out"), artifact)?,
            prerequisites: each(keys.get("prerequisites"), predicate)?,
            advance: rule.map_or_else(AdvanceRule::default, |index| AdvanceRule::ALL[index]),
            place: Place::of(&item),
        });
    }
    if phases.is_empty() { Err(list.must_be("a list of at least one phase")) } else { Ok(phases) }
}

fn each<T>(
    list: Option<Field<'_>>,
    read: fn(&Field<'_>) -> Result<T, Rejection>,
) -> Result<Vec<T>, Rejection> {
    let Some(list) = list else { return Ok(Vec::new()) };
    list.list()?.map(|item| read(&item)).collect()
}

/// An id or a type of decision. It is typed at a command line, where a leading `-` would read as a flag.
fn word(field: &Field<'_>) -> Result<String, Rejection> {
    const WANTED: &str = "a name that has no control character and does not start with `-`";
    let text = name(field, WANTED)?;
    if text.starts_with('-') || text.contains(char::is_control) {
        Err(field.must_be(WANTED))
    } else {
        Ok(text)
    }
}

fn project_path(field: &Field<'_>) -> Result<ProjectPath, Rejection> {
    let written = filled_text(field, "a path relative to the project", &[Source::Run])?;
    Ok(ProjectPath { written, place: Place::of(field) })
}

fn artifact(field: &Field<'_>) -> Result<ProjectPath, Rejection> {
    let artifact = project_path(field)?;
    let (path, written) = (artifact.in_run("id"), artifact.written.to_string());
    let problem = if path.as_os_str().is_empty() {
        "is the project itself"
    } else if !path.components().all(|component| matches!(component, Component::Normal(_))) {
        "is absolute or has `..` in it"
    } else if Protected::default().covers(&path) {
        "is protected"
    } else {
        return Ok(artifact);
    };
    let message = format!("a rollback deletes artifacts, and `{}` {problem}", echo(&written));
    Err(field.place(Rejection::new(codes::ARTIFACT_REFUSED, message).given(written)))
}

fn predicate(field: &Field<'_>) -> Result<Predicate, Rejection> {
    field.fields(PREDICATES)?;
    let mut entries = field.entries()?;
    let (Some((key, body)), None) = (entries.next(), entries.next()) else {
        return Err(field.must_be("exactly one predicate").admitted(PREDICATES));
    };
    Ok(match key {
        "decision_exists" => Predicate::DecisionExists(word(&body)?),
        "all_approved" => Predicate::AllApproved(word(&body)?),
        "decision_subject_exists" => {
            let [kind, subject] = pair(&body, "[TYPE, SUBJECT]")?;
            Predicate::DecisionSubjectExists(word(&kind)?, name(&subject, "a subject")?)
        }
        "file_validates" => {
            let [file, schema] = pair(&body, "[FILE, JSON_SCHEMA_FILE]")?;
            Predicate::FileValidates { file: project_path(&file)?, schema: project_path(&schema)? }
        }
        _ => match each(Some(body), predicate)? {
            none if none.is_empty() => return Err(body.must_be("a list of at least one predicate")),
            inner if key == "any" => Predicate::Any(inner),
            inner => Predicate::All(inner),
        },
    })
}

fn pair<'a>(field: &'a Field<'a>, form: &str) -> Result<[Field<'a>; 2], Rejection> {
    let items = field.list().map(Iterator::collect::<Vec<_>>).unwrap_or_default();
    items.try_into().map_err(|_| field.must_be(form))
}
