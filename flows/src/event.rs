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
        flow: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        execution_prerequisite: Option<&'a str>,
        /// With nested and cleanup steps.
        step_count: usize,
    },
    Warning(&'a Warning),
    /// The run has entered a phase, or resumed in it.
    #[non_exhaustive]
    PhaseStarted {
        id: &'a str,
        name: &'a str,
    },
    /// A step that takes time has begun: a script, a tool or a wait.
    #[non_exhaustive]
    StepStarted {
        index: usize,
        id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'a str>,
        kind: StepKind,
        target: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        backend: Option<Backend>,
        depth: u32,
    },
    /// A piece of a running script's log, if [`Replay::live_log`](crate::Replay::live_log) asked
    /// for it.
    #[non_exhaustive]
    Log {
        index: usize,
        id: &'a str,
        /// `stdout` or `stderr`.
        stream: &'static str,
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
