//! A flow that has passed every check, with its nested steps laid out in one list.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Admitted, Ask, Backend, CancellationToken, Json, Object, Rejection, Run, Runner};

use crate::Warning;
use crate::model::{Action, FlowFile, Step};
use crate::reference::{Scope, Source};

/// A flow that is ready to run, any number of times.
pub struct Flow {
    pub(crate) runner: Runner,
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) file: Arc<FlowFile>,
    pub(crate) plan: Plan,
}

/// Everything that checking a flow found out.
#[derive(Default)]
pub(crate) struct Plan {
    /// Each `run` or `when` is followed by the steps within it. The flow's own cleanup comes last.
    pub steps: Vec<Planned>,
    pub cleanup_start: usize,
    pub phases: Vec<Range<usize>>,
    /// The host variables that it refers to, if they are set.
    pub env: HashMap<String, Json>,
    /// Each secret that it refers to, with one of the backends that gets it.
    pub secrets: BTreeMap<String, Option<Backend>>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// How many script steps each backend has.
    pub scripts: [usize; 2],
}

pub(crate) struct Planned {
    pub step: Arc<Step>,
    pub origin: Origin,
    pub ready: Ready,
    /// The index after its last nested step.
    pub end: usize,
    pub depth: u32,
    pub cleanup: bool,
    /// Whether a `when` may skip it.
    pub guarded: bool,
}

/// What was looked up for a step.
pub(crate) enum Ready {
    Nothing,
    Script(Arc<ReadyScript>),
    Run {
        cleanup_start: usize,
    },
    /// `SERVER/TOOL`.
    Tool(Box<str>),
}

/// Shared by all the steps that ask for the same.
pub(crate) struct ReadyScript {
    pub admitted: Admitted,
    /// To admit again when a limit is known only as the step runs.
    pub ask: Ask,
    pub backend_named: bool,
    pub backend_was_empty: bool,
    pub target: String,
}

/// The file that a step was written in. A step that was made in code has none.
#[derive(Clone, Default)]
pub(crate) struct Origin(pub Option<Arc<Path>>);

impl Origin {
    /// Names this file in a rejection that names none yet.
    pub fn mark(&self, rejection: Rejection, project: &Path) -> Rejection {
        let Some(path) = self.0.as_deref().filter(|_| rejection.detail.file.is_none()) else { return rejection };
        let mut rejection = rejection.file(relative(project, path));
        rejection.detail.path = Some(path.to_owned());
        rejection
    }
}

pub(crate) fn relative<'a>(project: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(project).unwrap_or(path)
}

impl Flow {
    /// Its file's name without the extension, or its script's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its file, with links resolved. A flow that was made from a script has none.
    pub fn path(&self) -> Option<&Path> {
        self.origin.0.as_deref()
    }

    /// `executionPrerequisite`.
    pub fn prerequisite(&self) -> Option<&str> {
        self.file.prerequisite.as_deref()
    }

    /// Whether it says that running it again after a lost run is safe.
    pub fn is_idempotent(&self) -> bool {
        self.file.idempotent
    }

    /// Whether it has `phases`, and so must be run by [`Flow::resume`].
    pub fn has_phases(&self) -> bool {
        !self.file.phases.is_empty()
    }

    /// Whether some script step names no backend, and so runs on the default one.
    pub fn follows_default_backend(&self) -> bool {
        self.plan.steps.iter().any(|planned| matches!(&planned.ready, Ready::Script(script) if !script.backend_named))
    }

    /// How many steps it has, nested and cleanup steps included.
    pub fn step_count(&self) -> usize {
        self.plan.steps.len()
    }

    /// Its own file, its nested flows and its scripts: each once, as first met, with links resolved.
    /// What the scripts import is not included.
    pub fn files(&self) -> &[PathBuf] {
        &self.plan.files
    }

    /// Likely faults that were found while checking it.
    pub fn warnings(&self) -> &[Warning] {
        &self.plan.warnings
    }

    /// Refuses an input that lacks a value which some step is sure to need.
    pub fn check_input(&self, input: impl Into<Json>) -> Result<(), Rejection> {
        self.check_references(0..self.plan.cleanup_start, &input.into(), None)
    }

    /// Refuses to run the top-level step `number`, counted from 0, if a reference of it is sure to be missing.
    pub fn check_step(&self, number: usize, input: &Json, document: &Object) -> Result<(), Rejection> {
        self.check_references(self.top_level_step(number), input, Some(document))
    }

    /// The step and those within it. It is empty if there is no such step.
    pub(crate) fn top_level_step(&self, number: usize) -> Range<usize> {
        let mut found =
            self.plan.steps[..self.plan.cleanup_start].iter().enumerate().filter(|(_, step)| step.depth == 0);
        found.nth(number).map_or(0..0, |(index, step)| index..step.end)
    }

    fn check_references(&self, steps: Range<usize>, input: &Json, document: Option<&Object>) -> Result<(), Rejection> {
        let empty = Object::new();
        let scope = Scope::new(document.unwrap_or(&empty), input, &self.plan.env);
        let mut document_is_known = document.is_some();
        for planned in &self.plan.steps[steps] {
            let certain = if planned.guarded || planned.cleanup { Vec::new() } else { planned.step.references() };
            for reference in certain {
                let known =
                    reference.source == Source::Input || (reference.source == Source::Output && document_is_known);
                if known
                    && planned.step.probe().is_none()
                    && let Err(missing) = scope.look_up(reference)
                {
                    let scrubber = self.begin(CancellationToken::new()).0.scrubber();
                    return Err(planned.origin.mark(missing.explain(&scrubber), self.runner.project()));
                }
            }
            document_is_known &= !matches!(planned.step.action, Action::Script(_) | Action::Tool(_));
        }
        Ok(())
    }

    /// A run that masks all of the flow's secrets from its first step, and their values.
    /// A resumed document may hold any of them.
    pub(crate) fn begin(&self, cancel: CancellationToken) -> (Run, HashMap<String, Json>) {
        let run = self.runner.begin(cancel);
        let value = |(name, backend): (&String, &Option<Backend>)| {
            run.secret(name, *backend).ok().map(|secret| (name.clone(), secret.expose().into()))
        };
        let secrets = self.plan.secrets.iter().filter_map(value).collect();
        (run, secrets)
    }
}

impl std::fmt::Debug for Flow {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Flow").field("name", &self.name).field("path", &self.path()).finish_non_exhaustive()
    }
}
