//! The one stream that every reporter reads. It is already redacted.

use serde::Serialize;
use stepwell_runner::Backend;

use crate::{Report, StepKind, StepReport, Warning};

/// Something that has happened in a run. The [`Report`] follows the last one.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Event<'a> {
    /// Always the first.
    #[non_exhaustive]
    FlowStarted {
        /// As in [`Report::flow`](crate::Report::flow).
        flow: &'a str,
        /// The flow's `name`, if it has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a str>,
        /// The flow's `executionPrerequisite`.
        #[serde(skip_serializing_if = "Option::is_none")]
        execution_prerequisite: Option<&'a str>,
        /// With nested and cleanup steps.
        step_count: usize,
    },
    /// A likely fault that does not stop the flow.
    Warning(&'a Warning),
    /// The run has entered a phase, or resumed in it.
    #[non_exhaustive]
    PhaseStarted {
        /// The phase's `id`.
        id: &'a str,
        /// Its `name`, or else its id.
        name: &'a str,
    },
    /// A step that takes time has begun: a script, a tool or a wait.
    #[non_exhaustive]
    StepStarted {
        /// As in the step's report.
        index: usize,
        /// As in the step's report.
        id: &'a str,
        /// The step's `name`, if it has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a str>,
        /// What sort of step it is.
        kind: StepKind,
        /// What it acts on, such as a script's path or a tool's name.
        target: &'a str,
        /// Where a script runs.
        #[serde(skip_serializing_if = "Option::is_none")]
        backend: Option<Backend>,
        /// How deeply the step is nested.
        depth: u32,
    },
    /// A piece of a running script's log, if [`Replay::live_log`](crate::Replay::live_log) asked
    /// for it.
    #[non_exhaustive]
    Log {
        /// The `index` of the step that wrote it.
        index: usize,
        /// That step's `id`.
        id: &'a str,
        /// `stdout` or `stderr`.
        stream: &'static str,
        /// Already masked.
        text: &'a str,
    },
    /// Once for each step in the report, in the same order.
    StepEnded(&'a StepReport),
}

impl Report {
    /// The events that can still be told of a run that has ended elsewhere.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let execution_prerequisite = self.execution_prerequisite.as_deref();
        std::iter::once(Event::FlowStarted {
            flow: &self.flow,
            name: self.name.as_deref(),
            execution_prerequisite,
            step_count: self.steps.len(),
        })
        .chain(self.warnings.iter().map(Event::Warning))
        .chain(self.steps.iter().map(Event::StepEnded))
    }
}
