//! What a run says of itself. Everything here is already redacted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stepwell_runner::{Backend, Failure, FileContent, Json, Object, Status, Usage};

/// The result of one run of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The flow's `name`, or else its file's without the extension.
    pub flow: String,
    /// The flow's `name`, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Whether the flow ran to its end with no step failed or errored.
    pub ok: bool,
    /// A passing `echo`, `retry` or `each` is not counted.
    pub passed: usize,
    /// How many steps have the status `fail`.
    pub failed: usize,
    /// How many have the status `error`.
    pub errored: usize,
    /// A flow that has no steps, or none left, counts as one.
    pub skipped: usize,
    /// From the run's start to its end.
    pub duration_ms: f64,
    /// The flow's document as the run left it.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub output: Object,
    /// Nested and cleanup steps are in the same list, in the order in which they were met.
    pub steps: Vec<StepReport>,
    /// The files that the request asked to `collect`, by their paths.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, FileContent>,
    /// What the flow says must hold before it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub execution_prerequisite: Option<String>,
    /// Whether the caller gave up before the run had ended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// Likely faults that did not stop the flow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// The closed gate at which a flow with phases waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    /// Whether a flow with phases had nothing left to do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub already_complete: bool,
    /// The parts that were left out so that it could be sent, such as `steps[].output`. The counts
    /// are still whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cut: Vec<String>,
}

/// A closed gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gate {
    /// The id of the run.
    pub run: String,
    /// The id of the phase that it cannot leave.
    pub phase: String,
    /// That phase's name.
    pub name: String,
    /// What the gate still needs.
    pub unmet: Vec<Requirement>,
    /// The command that goes on once they are met.
    pub resume: String,
}

/// One thing that must hold before a run leaves a phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Requirement {
    /// A predicate's key, `steps` or `advance`.
    pub kind: String,
    /// The requirement, in one line.
    pub description: String,
    /// Why it does not hold, where the description does not say it all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The next command towards meeting it, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// For `any` and `all`, the parts that do not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Requirement>,
}

/// The result of one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StepReport {
    /// Its place in the flow with nested steps laid out in line, from 0. It is the same in every
    /// run.
    pub index: usize,
    /// Its path through the flow, such as `2.0` for the first step within the third, `2[5].0` in
    /// its item 5, or `2#3.0` in its third attempt. No two steps of a run share one.
    #[serde(default)]
    pub id: String,
    /// Its `name`, with references resolved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What sort of step it is.
    pub kind: StepKind,
    /// The script, flow or tool; the condition; or, for `echo`, the text with its references
    /// resolved.
    pub target: String,
    /// Where a script ran, or would have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    /// How it ended.
    pub status: Status,
    /// Absent if the step was never tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// What a script wrote to stdout and stderr.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_log: Option<String>,
    /// Whether the middle of the log was dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script_log_truncated: Option<bool>,
    /// A passing script's own `output`, or a tool's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    /// Why it did not pass, for a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Cow<'static, str>>,
    /// The error code and the next move, for a step that did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// The repairs that were made to the step as it was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub normalized: Vec<Normalized>,
    /// For each `each` that it lies within, outermost first, the place of the item, from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub iteration: Vec<usize>,
    /// What the innermost of those items is called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Arc<str>>,
    /// The attempt of the innermost `retry` that it lies within, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u64>,
    /// For a `retry`, the steps of each attempt but the last. They are not counted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<Vec<StepReport>>,
    /// How many steps it lies within.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub depth: u32,
    /// Whether it lies within a `cleanup`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cleanup: bool,
    /// The id of the phase that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// Whether a script step names its own backend, which the default does not override.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub backend_named: bool,
    /// The most that a script held above the idle runtime.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_memory_bytes: Option<u64>,
    /// What a script used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Box<Usage>>,
}

/// A step's directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the names say it, and with no comments its schema is a plain `enum`"
)]
pub enum StepKind {
    Script,
    Echo,
    Wait,
    Assert,
    When,
    Run,
    Tool,
    Decide,
    Retry,
    Each,
}

/// A value that was read as another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Normalized {
    /// The key that held it.
    pub field: String,
    /// As it was given.
    pub from: String,
    /// As it was read.
    pub to: String,
}

/// A likely fault that does not stop the flow.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// What is likely to be wrong.
    pub message: String,
    /// Relative to the project, if it lies there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Report {
    /// Tallies `steps`.
    pub fn new(
        flow: impl Into<String>,
        steps: Vec<StepReport>,
        output: Object,
        took: Duration,
    ) -> Self {
        let mut counts = [0; 4];
        for step in &steps {
            match step.status {
                Status::Pass => counts[0] += usize::from(step.is_counted()),
                Status::Fail => counts[1] += 1,
                Status::Error => counts[2] += 1,
                Status::Skip => counts[3] += 1,
            }
        }
        let [passed, failed, errored, skipped] = counts;
        Self {
            flow: flow.into(),
            name: None,
            ok: failed + errored == 0,
            passed,
            failed,
            errored,
            skipped,
            duration_ms: milliseconds(took),
            output,
            steps,
            files: BTreeMap::new(),
            execution_prerequisite: None,
            interrupted: false,
            warnings: Vec::new(),
            gate: None,
            already_complete: false,
            cut: Vec::new(),
        }
    }

    /// Whether nothing in it failed because nothing in it ran.
    pub fn is_skipped(&self) -> bool {
        self.ok && self.skipped > 0 && self.steps.iter().all(|step| step.status == Status::Skip)
    }

    /// Its steps and those of earlier attempts, in no set order.
    pub fn every_step(&self) -> impl Iterator<Item = &StepReport> {
        let mut pending: Vec<_> = self.steps.iter().collect();
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            pending.extend(step.earlier_attempts.iter().flatten());
            Some(step)
        })
    }

    /// The first step that failed or errored.
    pub fn first_failure(&self) -> Option<&StepReport> {
        self.steps.iter().find(|step| step.failure.is_some())
    }
}

impl StepReport {
    /// A step that has passed, with nothing more said of it yet.
    pub fn new(index: usize, kind: StepKind, target: impl Into<String>) -> Self {
        Self {
            index,
            id: index.to_string(),
            name: None,
            kind,
            target: target.into(),
            backend: None,
            status: Status::Pass,
            duration_ms: None,
            script_log: None,
            script_log_truncated: None,
            output: None,
            reason: None,
            failure: None,
            normalized: Vec::new(),
            iteration: Vec::new(),
            item: None,
            attempt: None,
            earlier_attempts: Vec::new(),
            depth: 0,
            cleanup: false,
            phase: None,
            backend_named: false,
            peak_memory_bytes: None,
            usage: None,
        }
    }

    /// False for a passing step that tests nothing by itself.
    pub fn is_counted(&self) -> bool {
        self.status != Status::Pass
            || !matches!(self.kind, StepKind::Echo | StepKind::Retry | StepKind::Each)
    }

    /// Marks it as failed or errored, as the failure dictates.
    pub fn fail(&mut self, reason: impl Into<Cow<'static, str>>, failure: Failure) {
        self.status = failure.status();
        self.reason = Some(reason.into());
        self.failure = Some(Box::new(failure));
    }
}

impl StepKind {
    /// The directive as a flow spells it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Script => "script",
            Self::Echo => "echo",
            Self::Wait => "wait",
            Self::Assert => "assert",
            Self::When => "when",
            Self::Run => "run",
            Self::Tool => "tool",
            Self::Decide => "decide",
            Self::Retry => "retry",
            Self::Each => "each",
        }
    }
}

impl std::fmt::Display for StepKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Warning {
    /// A warning about no file in particular.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), file: None, line: None }
    }
}

/// To the microsecond.
pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

fn is_zero(depth: &u32) -> bool {
    *depth == 0
}
