//! A flow that has passed every check.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Backend, CancellationToken, Json, Object, Rejection, Run, Runner};

use crate::Warning;
use crate::model::FlowFile;
use crate::place::Origin;
use crate::plan::{Plan, Task};
use crate::reference::{Scope, Source};

/// A flow that is ready to run, any number of times.
pub struct Flow {
    pub(crate) runner: Runner,
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) file: Arc<FlowFile>,
    pub(crate) plan: Plan,
}

impl Flow {
    /// Its `name`, or else its file's without the extension, or its script's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its file, with links resolved. A flow that was made from a script has none.
    pub fn path(&self) -> Option<&Path> {
        self.origin.0.as_deref()
    }

    /// Whether [`Flow::name`] was written in the file.
    pub fn is_named(&self) -> bool {
        self.file.name.is_some()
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
        self.plan
            .nodes()
            .any(|node| matches!(&node.task, Task::Script(_, script) if !script.backend_named))
    }

    /// How many steps it has, nested and cleanup steps included.
    pub fn step_count(&self) -> usize {
        self.plan.step_count
    }

    /// Its own file, its nested flows, its scripts and its files of items: each once, as first met,
    /// with links resolved. What the scripts import is not included.
    pub fn files(&self) -> &[PathBuf] {
        &self.plan.files
    }

    /// Likely faults that were found while checking it.
    pub fn warnings(&self) -> &[Warning] {
        &self.plan.warnings
    }

    /// Refuses an input that lacks a value which some step is sure to need.
    pub fn check_input(&self, input: impl Into<Json>) -> Result<(), Rejection> {
        self.check_references(&input.into(), None)
    }

    /// Refuses a reference that is sure to be missing. `document` is the one that the run starts
    /// from, if that is known.
    pub(crate) fn check_references(
        &self,
        input: &Json,
        document: Option<&Object>,
    ) -> Result<(), Rejection> {
        let empty = Object::new();
        let scope = Scope::new(document.unwrap_or(&empty), input, &self.plan.env);
        let mut document_is_known = document.is_some();
        for node in self.plan.nodes().filter(|node| !node.cleanup) {
            let is_certain = !node.guarded && node.step.probe().is_none();
            for reference in if is_certain { node.step.references() } else { Vec::new() } {
                let is_known = match reference.source {
                    Source::Input => !node.has_own_input,
                    Source::Output => document_is_known,
                    _ => false,
                };
                if is_known && let Err(missing) = scope.look_up(reference) {
                    let scrubber = self.begin(CancellationToken::new()).0.scrubber();
                    return Err(node
                        .origin
                        .mark(missing.explain(&scrubber), self.runner.project()));
                }
            }
            document_is_known &= !node.has_effects() && !node.stands_apart();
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
        formatter
            .debug_struct("Flow")
            .field("name", &self.name)
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
