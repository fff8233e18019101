//! What checking a flow found out: a tree of its steps, with each nested flow in its place.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_runner::{Admitted, Ask, Backend, Json};

use crate::Warning;
use crate::model::{
    Condition, DecideStep, EachStep, RetryStep, RunStep, ScriptStep, Step, ToolStep,
};
use crate::place::Origin;
use crate::reference::{Amount, Text};

/// Counted with each `run` laid out, and with every item and attempt, since a few lines can stand
/// for any number.
pub(crate) const MAX_STEPS: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Plan {
    /// Its `steps` are empty in a flow with phases.
    pub body: Body,
    /// The steps of each phase.
    pub phases: Vec<Vec<Node>>,
    /// With nested and cleanup steps.
    pub step_count: usize,
    /// The host variables that it refers to.
    pub variables: BTreeSet<String>,
    /// The values of those that are set.
    pub env: HashMap<String, Json>,
    /// Each secret that it refers to, with one of the backends that gets it.
    pub secrets: BTreeMap<String, Option<Backend>>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// How many script steps each backend has.
    pub scripts: [usize; 2],
}

/// The steps of one flow file.
#[derive(Default)]
pub(crate) struct Body {
    pub steps: Vec<Node>,
    pub cleanup: Vec<Node>,
}

/// A step that has passed its checks.
pub(crate) struct Node {
    /// As it was written.
    pub step: Arc<Step>,
    pub origin: Origin,
    pub task: Task,
    /// Its part of a step's id, such as `2` or `cleanup.0`.
    pub segment: Box<str>,
    /// Its place when the tree is laid out in line, each step before those within it.
    pub index: usize,
    /// The index after its last nested step.
    pub end: usize,
    pub depth: u32,
    pub cleanup: bool,
    /// Whether a `when` may skip it.
    pub guarded: bool,
    /// Whether its input is that of a `run` step, and not the flow's.
    pub has_own_input: bool,
}

/// What a step does, with all that was looked up for it.
pub(crate) enum Task {
    Script(Arc<ScriptStep>, Arc<ReadyScript>),
    /// With its `SERVER/TOOL`.
    Tool(Arc<ToolStep>, Box<str>),
    /// A script or a tool in a plan that was made only to be looked at.
    Unadmitted,
    Echo(Arc<Text>),
    Wait(Arc<Amount>),
    Assert(Arc<Condition>),
    Decide(Arc<DecideStep>),
    When(Arc<Condition>, Vec<Node>),
    Run(Arc<RunStep>, Body),
    Retry(Arc<RetryStep>, Vec<Node>),
    /// With the items of its file, if it names one.
    Each(Arc<EachStep>, Option<Arc<Rows>>, Vec<Node>),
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

/// The items of an `each`.
pub(crate) struct Rows {
    pub items: Vec<Json>,
    /// Whether they came from a CSV file, whose cells have no types.
    pub is_text: bool,
}

impl Plan {
    /// Every step, in the order of their indexes.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        walk(&self.body.steps)
            .chain(self.phases.iter().flat_map(|steps| walk(steps)))
            .chain(walk(&self.body.cleanup))
    }
}

impl Node {
    /// The steps that lie directly within it.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let (steps, cleanup): (&[Self], &[Self]) = match &self.task {
            Task::When(_, steps) | Task::Retry(_, steps) | Task::Each(_, _, steps) => (steps, &[]),
            Task::Run(_, body) => (&body.steps, &body.cleanup),
            _ => (&[], &[]),
        };
        steps.iter().chain(cleanup)
    }

    /// Whether the steps within it have a document of their own. Such a step finishes only when
    /// they all have.
    pub fn stands_apart(&self) -> bool {
        match &self.task {
            Task::Run(run, _) => run.has_own_document(),
            task => matches!(task, Task::Retry(..) | Task::Each(..)),
        }
    }

    /// Whether it can change anything outside the run.
    pub fn has_effects(&self) -> bool {
        matches!(self.task, Task::Script(..) | Task::Tool(..))
    }
}

/// Siblings and all that lies within them, in the order of their indexes.
pub(crate) fn walk(siblings: &[Node]) -> impl Iterator<Item = &Node> {
    let mut pending: Vec<_> = siblings.iter().rev().collect();
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(node.children().rev());
        Some(node)
    })
}

/// The indexes of siblings and of all that lies within them.
pub(crate) fn span(siblings: &[Node]) -> Range<usize> {
    siblings.first().zip(siblings.last()).map_or(0..0, |(first, last)| first.index..last.end)
}
