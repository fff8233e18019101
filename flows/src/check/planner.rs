//! Walks a flow and those that it runs, checking each step and building the plan's tree.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Backend, Rejection, codes, split_tool_name};

use super::Checker;
use super::files::Loaded;
use super::letter_case::Listings;
use super::phase_paths::check_paths;
use super::script::Scripts;
use crate::model::{self, Action, DecideStep, DecisionTypes, Items, RunStep, Step, ToolStep};
use crate::plan::{Body, MAX_STEPS, Node, Plan, Rows, Task};
use crate::reference::{Source, Template, Text};

const MAX_NESTING: u32 = 64;

/// How far the checks go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Which steps there are. Whoever only reviews a run need not have its scripts, secrets or
    /// grants.
    Layout,
    /// Which steps and scripts there are. Whoever sends a flow elsewhere need not have its secrets
    /// or grants.
    Files,
    Everything,
}

/// What encloses a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Within<'a> {
    depth: u32,
    pub cleanup: bool,
    pub guarded: bool,
    phase: Option<usize>,
    pub has_item: bool,
    /// The `input` of the nearest `run` step that has one.
    pub input: Option<&'a Template>,
}

pub(super) struct Planner<'a> {
    pub checker: &'a Checker,
    pub plan: Plan,
    pub listings: Listings,
    pub scripts: Scripts,
    depth: Depth,
    pub has_phases: bool,
    decisions: DecisionTypes,
    /// By the folder that a `run` starts from, joined to what it says.
    pub flows: HashMap<PathBuf, Loaded>,
    pub rows: HashMap<PathBuf, Arc<Rows>>,
    /// The flows that are being walked, outermost first.
    pub walking: Vec<Arc<Path>>,
    /// Variables that an enclosing `when` asks about, so that they may be unset.
    probed: Vec<String>,
    pub listed: HashSet<PathBuf>,
}

impl<'a> Planner<'a> {
    pub fn new(checker: &'a Checker, depth: Depth) -> Self {
        Self {
            checker,
            plan: Plan::default(),
            listings: Listings::default(),
            scripts: Scripts::default(),
            depth,
            has_phases: false,
            decisions: DecisionTypes::default(),
            flows: HashMap::new(),
            rows: HashMap::new(),
            walking: Vec::new(),
            probed: Vec::new(),
            listed: HashSet::new(),
        }
    }

    pub fn plan(mut self, root: &Loaded) -> Result<Plan, Rejection> {
        let runner = &self.checker.runner;
        if let Some(path) = &root.origin.0 {
            self.list_file(path);
        }
        if self.depth == Depth::Everything {
            check_paths(runner, &root.file.phases, None)
                .map_err(|no| root.mark(no, runner.project()))?;
        }
        self.has_phases = !root.file.phases.is_empty();
        self.decisions = DecisionTypes::of(&root.file.phases);
        self.plan.body = self.flow(root, Within::default())?;
        Ok(self.plan)
    }

    fn flow(&mut self, loaded: &Loaded, within: Within) -> Result<Body, Rejection> {
        self.walking.extend(loaded.origin.0.clone());
        let steps = self.steps(&loaded.file.steps, "", loaded, within)?;
        for (index, phase) in loaded.file.phases.iter().enumerate() {
            let in_phase = Within { phase: Some(index), ..within };
            let steps = self.steps(&phase.steps, &format!("{}.", phase.id), loaded, in_phase)?;
            self.plan.phases.push(steps);
        }
        let in_cleanup = Within { cleanup: true, phase: None, ..within };
        let cleanup = self.steps(&loaded.file.cleanup, "cleanup.", loaded, in_cleanup)?;
        self.walking.pop();
        Ok(Body { steps, cleanup })
    }

    /// `list` begins each step's segment.
    fn steps(
        &mut self,
        steps: &[Arc<Step>],
        list: &str,
        loaded: &Loaded,
        within: Within,
    ) -> Result<Vec<Node>, Rejection> {
        let mut nodes = Vec::with_capacity(steps.len());
        for (position, step) in steps.iter().enumerate() {
            let index = self.plan.step_count;
            let task = self
                .step(step, loaded, within)
                .map_err(|no| loaded.mark(no, self.checker.runner.project()))?;
            let Within { depth, cleanup, guarded, .. } = within;
            nodes.push(Node {
                step: step.clone(),
                origin: loaded.origin.clone(),
                task,
                segment: format!("{list}{position}").into(),
                index,
                end: self.plan.step_count,
                depth,
                cleanup,
                guarded,
                has_own_input: within.input.is_some(),
            });
        }
        Ok(nodes)
    }

    fn step(&mut self, step: &Step, loaded: &Loaded, within: Within) -> Result<Task, Rejection> {
        let is_full = self.plan.step_count == MAX_STEPS;
        if is_full || within.depth > MAX_NESTING {
            let (max, what) =
                if is_full { (MAX_STEPS as u64, "steps") } else { (MAX_NESTING.into(), "levels") };
            let message =
                format!("with its nested steps laid out, the flow has more than {max} {what}");
            return Err(step.place.mark(Rejection::new(codes::FLOW_TOO_LARGE, message).max(max)));
        }
        self.plan.step_count += 1;
        let mut references = Vec::new();
        if self.depth == Depth::Everything {
            references = step.references();
            references.extend(step.name.iter().flat_map(Text::references));
        }
        for reference in references.iter().filter(|reference| reference.source == Source::Env) {
            let optional =
                step.probe().is_some() || self.probed.iter().any(|name| name == reference.name());
            self.variable(reference, optional)?;
        }
        self.check_sources(step, within)?;
        let task = self.task(step, loaded, within)?;
        let backend = match &task {
            Task::Script(_, script) => Some(script.admitted.backend()),
            Task::Tool(..) => None,
            // A bound secret is passed on as its stand-in, which gives nothing away.
            _ => Some(Backend::Sandbox),
        };
        for reference in references.iter().filter(|reference| reference.source == Source::Secret) {
            self.secret(reference, backend)?;
        }
        Ok(task)
    }

    fn task(&mut self, step: &Step, loaded: &Loaded, within: Within) -> Result<Task, Rejection> {
        let admits = self.depth == Depth::Everything;
        let inner = Within { depth: within.depth + 1, ..within };
        Ok(match &step.action {
            Action::Script(script) if admits => {
                Task::Script(script.clone(), self.script(script, step, loaded)?)
            }
            Action::Script(script) => {
                if let (model::Code::Path(path), Depth::Files) = (&script.code, self.depth) {
                    self.list_script(path, loaded)
                        .map_err(|rejection| under(step, "script.path", rejection))?;
                }
                Task::Unadmitted
            }
            Action::Tool(tool) if admits => Task::Tool(tool.clone(), self.tool(tool, step)?),
            Action::Tool(_) => Task::Unadmitted,
            Action::Echo(text) => Task::Echo(text.clone()),
            Action::Wait(amount) => {
                self.known_amount(Some(amount), codes::INVALID_VALUE)?;
                Task::Wait(amount.clone())
            }
            Action::Assert(condition) => Task::Assert(condition.clone()),
            Action::Decide(decide) => {
                self.check_decision(decide, step, within)?;
                Task::Decide(decide.clone())
            }
            Action::When(condition, steps) => {
                let outer = self.probed.len();
                let variable = step.probe().filter(|probe| probe.source == Source::Env);
                self.probed.extend(variable.map(|probe| probe.name().to_owned()));
                let steps = self.steps(steps, "", loaded, Within { guarded: true, ..inner })?;
                self.probed.truncate(outer);
                Task::When(condition.clone(), steps)
            }
            Action::Run(run) => self.run(run, step, loaded, inner)?,
            Action::Retry(retry, steps) => {
                self.known_amount(Some(&retry.times), codes::INVALID_VALUE)?;
                self.known_amount(retry.every.as_ref(), codes::INVALID_VALUE)?;
                Task::Retry(retry.clone(), self.steps(steps, "", loaded, inner)?)
            }
            Action::Each(each, steps) => {
                self.known_amount(each.jobs.as_ref(), codes::INVALID_VALUE)?;
                let rows = match &each.items {
                    Items::File(path) if self.depth != Depth::Layout => Some(
                        self.rows(path, loaded)
                            .map_err(|rejection| under(step, "each.file", rejection))?,
                    ),
                    _ => None,
                };
                Task::Each(
                    each.clone(),
                    rows,
                    self.steps(steps, "", loaded, Within { has_item: true, ..inner })?,
                )
            }
        })
    }

    fn run(
        &mut self,
        run: &Arc<RunStep>,
        step: &Step,
        loaded: &Loaded,
        within: Within,
    ) -> Result<Task, Rejection> {
        let nested =
            self.nested(&run.path, loaded).map_err(|rejection| under(step, "run", rejection))?;
        let within = match &run.input {
            Some(input) => Within { input: Some(input), has_item: false, ..within },
            None => within,
        };
        Ok(Task::Run(run.clone(), self.flow(&nested, within)?))
    }

    fn check_decision(
        &self,
        decide: &DecideStep,
        step: &Step,
        within: Within,
    ) -> Result<(), Rejection> {
        let Some(phase) = within.phase else {
            let rejection =
                Rejection::new(codes::PHASES_NOT_SUPPORTED, "a `decide` step belongs in a phase");
            return Err(step
                .place
                .mark(rejection.recovery("Move it into a phase's `steps`, outside any cleanup.")));
        };
        self.decisions
            .admit(&decide.kind, phase)
            .map_err(|rejection| under(step, "decide", rejection))
    }

    fn tool(&mut self, tool: &ToolStep, step: &Step) -> Result<Box<str>, Rejection> {
        let (name, checker) = (self.host_text(&tool.name)?, self.checker);
        let admit = || {
            let (server, _) = split_tool_name(&name)?;
            checker.runner.check_tool(&name)?;
            checker.runner.tools()?.check(server)
        };
        admit().map_err(|rejection| under(step, "tool", rejection))?;
        let timeout = self.known_amount(tool.timeout.as_ref(), codes::TIMEOUT_INVALID)?;
        checker.runner.check_timeout(timeout).map_err(|rejection| under(step, "", rejection))?;
        Ok(name.into())
    }
}

/// Puts a rejection under one of a step's keys, unless it has a place already: a reference's, or
/// one in another file. A step that was made in code has no directive around its keys.
pub(crate) fn under(step: &Step, key: &str, rejection: Rejection) -> Rejection {
    if rejection.detail.line.is_some()
        || rejection.detail.file.is_some()
        || step.place.field.is_empty()
    {
        return rejection;
    }
    rejection.within(key).within(&step.place.field)
}
