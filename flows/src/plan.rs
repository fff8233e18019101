//! What checking a flow found out: a tree of its steps, with each nested flow in its place.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_runner::{Backend, Json};

use crate::Warning;
use crate::flow::{Origin, ReadyScript};
use crate::model::{Amount, Condition, DecideStep, ScriptStep, Step, ToolStep};
use crate::reference::Text;

#[derive(Default)]
pub(crate) struct Plan {
    /// Its `steps` are empty in a flow with phases.
    pub body: Body,
    /// The steps of each phase.
    pub phases: Vec<Vec<Node>>,
    /// With nested and cleanup steps.
    pub step_count: usize,
    /// The host variables that it refers to, if they are set.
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
    Run(Body),
}

impl Plan {
    /// Every step, in the order of their indexes.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        walk(&self.body.steps).chain(self.phases.iter().flat_map(|steps| walk(steps))).chain(walk(&self.body.cleanup))
    }
}

impl Node {
    /// The steps that lie directly within it.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let (steps, cleanup): (&[Self], &[Self]) = match &self.task {
            Task::When(_, steps) => (steps, &[]),
            Task::Run(body) => (&body.steps, &body.cleanup),
            _ => (&[], &[]),
        };
        steps.iter().chain(cleanup)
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
