//! The top level of a flow file.

use std::sync::Arc;

use stepwell_runner::yaml::{self, Field, Node};
use stepwell_runner::{Rejection, codes};

use super::phase::phases;
use super::script::Defaults;
use super::step::{Parser, name};
use crate::model::{Action, FlowFile, Step};
use crate::reference::{Reference, Source};

const FLOW_KEYS: &[&str] = &[
    "steps",
    "cleanup",
    "name",
    "tags",
    "defaults",
    "executionPrerequisite",
    "idempotent",
    "phases",
    "schema_version",
    "max_phase",
    "decision_min_phase",
];

const SCHEMA_VERSION: u64 = 1;

/// What the text of a flow says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// `executionPrerequisite`.
    pub prerequisite: Option<String>,
    /// The length of the top-level `steps`.
    pub step_count: usize,
    /// Whether it has `phases` in place of `steps`.
    pub has_phases: bool,
    /// Whether it says that running it again after a lost run is safe.
    pub idempotent: bool,
    /// Its `tags`.
    pub tags: Vec<String>,
    /// Whether some step is sure to read a part of the input.
    pub needs_input: bool,
    /// Whether it reads an item, or a part of the document, that only a flow which runs it can have
    /// made.
    pub needs_caller: bool,
}

/// Checks the syntax of a flow, and nothing that lies outside its text.
pub fn outline(text: &str) -> Result<Outline, Rejection> {
    flow_file(&yaml::parse(text)?).map(|file| Outline::of(&file))
}

impl Outline {
    pub(crate) fn of(file: &FlowFile) -> Self {
        let FlowFile { prerequisite, idempotent, steps, phases, tags, .. } = file;
        Self {
            prerequisite: prerequisite.clone(),
            step_count: steps.len(),
            has_phases: !phases.is_empty(),
            idempotent: *idempotent,
            tags: tags.clone(),
            needs_input: needs(steps, Source::Input),
            needs_caller: needs(steps, Source::Item) || needs_document(steps),
        }
    }
}

/// Whether the steps cannot run unless `source` is given to their file.
fn needs(steps: &[Arc<Step>], source: Source) -> bool {
    steps.iter().any(|step| {
        let mut own = step.references().into_iter().filter(|reference| reference.source == source);
        let reads_it = match source {
            Source::Input => {
                step.probe().is_none() && own.any(|reference| !reference.path.is_empty())
            }
            _ => own.next().is_some(),
        };
        reads_it
            || match (&step.action, source) {
                (Action::Retry(_, inner), _)
                | (Action::Each(_, inner), Source::Input)
                | (Action::When(_, inner), Source::Item) => needs(inner, source),
                _ => false,
            }
    })
}

/// Whether a step reads a part of the document before any could have written it.
fn needs_document(steps: &[Arc<Step>]) -> bool {
    for step in steps {
        let is_part = |reference: &&Reference| {
            reference.source == Source::Output && !reference.path.is_empty()
        };
        if step.probe().is_none() && step.references().iter().any(is_part) {
            return true;
        }
        if !matches!(step.action, Action::Echo(_) | Action::Wait(_) | Action::Assert(_)) {
            break;
        }
    }
    false
}

pub(crate) fn flow_file(tree: &Node) -> Result<FlowFile, Rejection> {
    let root = Field::root(tree);
    if root.is_list() {
        return Err(root.must_be("a map").recovery("Put the line `steps:` above the list."));
    }
    // A later version may have keys that this one lacks, so the version is judged before the keys.
    if let Some((_, version)) = root.entries()?.find(|(key, _)| *key == "schema_version") {
        check_version(&version)?;
    }
    // An `x-` key is only a place for anchors.
    let keys = root.fields_and_extensions(FLOW_KEYS)?;
    for derived in ["max_phase", "decision_min_phase"].into_iter().filter_map(|key| keys.get(key)) {
        if derived.as_string() != Some("auto") {
            let rejection = derived.must_be("`auto`").admitted(["auto"]);
            return Err(rejection.recovery(
                "Write `auto` or leave the key out: it is always derived from `phases`.",
            ));
        }
    }
    let mut parser = Parser::default();
    if let Some(defaults) = keys.get("defaults") {
        parser.defaults = Defaults::read(&defaults)?;
    }
    let mut file = FlowFile {
        name: keys.get("name").map(|text| name(&text, "a name")).transpose()?,
        tags: keys.get("tags").map(|list| tags(&list)).transpose()?.unwrap_or_default(),
        prerequisite: keys
            .get("executionPrerequisite")
            .map(|text| text.text().map(str::to_owned))
            .transpose()?,
        idempotent: keys.get("idempotent").map(|flag| flag.bool()).transpose()?.unwrap_or(false),
        ..FlowFile::default()
    };
    match (keys.written("phases"), keys.written("steps")) {
        (Some(_), Some(steps)) => {
            let rejection =
                Rejection::new(codes::INVALID_VALUE, "a flow has `steps` or `phases`, not both");
            return Err(steps.place_key(rejection.recovery("Move the steps into a phase.")));
        }
        (Some(list), None) => file.phases = phases(&list, &mut parser)?,
        (None, _) => file.steps = parser.steps(&keys.require("steps")?)?,
    }
    if let Some(cleanup) = keys.get("cleanup") {
        file.cleanup = parser.steps(&cleanup)?;
    }
    Ok(file)
}

fn tags(list: &Field<'_>) -> Result<Vec<String>, Rejection> {
    const WANTED: &str = "a tag, with no comma in it";
    let tag = |field: Field<'_>| match name(&field, WANTED)? {
        // A comma separates tags on the command line.
        tag if tag.contains(',') => Err(field.must_be(WANTED)),
        tag => Ok(tag),
    };
    list.list()?.map(tag).collect()
}

fn check_version(field: &Field<'_>) -> Result<(), Rejection> {
    match field.whole(1..=u64::MAX)? {
        SCHEMA_VERSION => Ok(()),
        later => {
            let message =
                format!("this release reads `schema_version` {SCHEMA_VERSION}, not {later}");
            Err(field.place(
                Rejection::new(codes::SCHEMA_VERSION_UNSUPPORTED, message)
                    .given(later)
                    .max(SCHEMA_VERSION),
            ))
        }
    }
}
