//! The keys of a phase.

use std::path::Component;

use stepwell_runner::yaml::Field;
use stepwell_runner::{Protected, Rejection, codes, echo};

use super::step::{Parser, filled_text, name};
use crate::model::{AdvanceRule, Phase, Predicate, ProjectPath};
use crate::place::Place;
use crate::reference::Source;

const PHASE_KEYS: &[&str] = &["id", "name", "steps", "artifacts_out", "prerequisites", "advance"];
const PREDICATES: &[&str] =
    &["decision_exists", "decision_subject_exists", "file_validates", "all_approved", "any", "all"];

pub(super) fn phases(list: &Field<'_>, parser: &mut Parser) -> Result<Vec<Phase>, Rejection> {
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

/// An id or a type of decision. It is typed at a command line, where a leading `-` would read as a
/// flag.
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
