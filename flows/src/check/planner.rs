//! Walks a flow and those that it runs, checking each step and building the plan's tree.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Backend, Code, Rejection, Scrubber, codes, echo, split_tool_name};

use super::Checker;
use super::files::{Loaded, locate, read_flow};
use super::letter_case::Listings;
use super::phase_paths::check_paths;
use super::script::Scripts;
use crate::find;
use crate::model::{self, Action, DecideStep, DecisionTypes, Items, RunStep, Step, ToolStep};
use crate::plan::{Body, MAX_STEPS, Node, Plan, Rows, Task};
use crate::reference::{Amount, Reference, Scope, Source, Template, Text};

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
struct Within<'a> {
    depth: u32,
    cleanup: bool,
    guarded: bool,
    phase: Option<usize>,
    has_item: bool,
    /// The `input` of the nearest `run` step that has one.
    input: Option<&'a Template>,
}

pub(super) struct Planner<'a> {
    pub checker: &'a Checker,
    pub plan: Plan,
    pub listings: Listings,
    pub scripts: Scripts,
    depth: Depth,
    has_phases: bool,
    decisions: DecisionTypes,
    /// By the folder that a `run` starts from, joined to what it says.
    flows: HashMap<PathBuf, Loaded>,
    rows: HashMap<PathBuf, Arc<Rows>>,
    /// The flows that are being walked, outermost first.
    walking: Vec<Arc<Path>>,
    /// Variables that an enclosing `when` asks about, so that they may be unset.
    probed: Vec<String>,
    listed: HashSet<PathBuf>,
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
        root.origin.0.iter().for_each(|path| self.list_file(path));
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

    /// Refuses a reference to a source that the step does not have, or to a key that its `run` does
    /// not pass.
    fn check_sources(&self, step: &Step, within: Within) -> Result<(), Rejection> {
        // An `each` names its items with its own name.
        let name_has_item = within.has_item || matches!(step.action, Action::Each(..));
        let in_name =
            step.name.iter().flat_map(Text::references).map(|reference| (reference, name_has_item));
        let is_certain = !within.guarded && !within.cleanup && step.probe().is_none();
        for (reference, has_item) in
            step.references().into_iter().map(|found| (found, within.has_item)).chain(in_name)
        {
            let (code, problem) = match reference.source {
                Source::Run if !self.has_phases => {
                    (codes::REFERENCE_NOT_ALLOWED, "belongs in a flow with phases")
                }
                Source::Item if !has_item => {
                    (codes::REFERENCE_NOT_ALLOWED, "belongs within an `each`")
                }
                Source::Input
                    if is_certain
                        && within.input.is_some_and(|input| lacks(input, reference.name())) =>
                {
                    (
                        codes::REFERENCE_NOT_FOUND,
                        "is not in the `input` of the step that runs this flow",
                    )
                }
                _ => continue,
            };
            let message = format!("{} {problem}", echo(&reference.to_string()));
            return Err(reference.place.mark(Rejection::new(code, message)));
        }
        Ok(())
    }

    fn rows(&mut self, path: &Text, loaded: &Loaded) -> Result<Arc<Rows>, Rejection> {
        let (runner, written) = (&self.checker.runner, [self.host_text(path)?.into()]);
        let found = locate(
            runner,
            &mut self.listings,
            loaded.folder(runner.project()),
            &written,
            codes::ITEMS_INVALID,
        )?;
        let resolved = runner.check_root(&found)?;
        if !self.rows.contains_key(&resolved) {
            self.rows.insert(resolved.clone(), Arc::new(super::rows::read(runner, &resolved)?));
            self.list_file(&resolved);
        }
        Ok(self.rows[&resolved].clone())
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

    fn list_script(&mut self, path: &Text, loaded: &Loaded) -> Result<(), Rejection> {
        let (runner, written) = (&self.checker.runner, [self.host_text(path)?.into()]);
        let folder = loaded.folder(runner.project());
        let found = locate(runner, &mut self.listings, folder, &written, codes::SCRIPT_NOT_FOUND)?;
        self.list_file(&runner.check_root(&found)?);
        Ok(())
    }

    fn nested(&mut self, path: &Text, parent: &Loaded) -> Result<Loaded, Rejection> {
        let runner = &self.checker.runner;
        let (folder, written) = (parent.folder(runner.project()), self.host_text(path)?);
        let key = folder.join(&written);
        let nested = match self.flows.get(&key) {
            Some(known) => known.clone(),
            None => {
                let candidates = find::spellings(written.as_ref());
                let nested = read_flow(
                    runner,
                    &locate(
                        runner,
                        &mut self.listings,
                        folder,
                        &candidates,
                        codes::FLOW_NOT_FOUND,
                    )?,
                )?;
                nested.origin.0.iter().for_each(|path| self.list_file(path));
                self.flows.entry(key).or_insert(nested).clone()
            }
        };
        if let Some(first) =
            self.walking.iter().position(|path| Some(path) == nested.origin.0.as_ref())
        {
            let cycle = self.walking[first..].iter().chain(&nested.origin.0);
            let cycle: Vec<_> = cycle.map(|path| echo(&self.checker.shown(path))).collect();
            return Err(Rejection::new(
                codes::RUN_CYCLE,
                format!("a flow runs itself: {}", cycle.join(" -> ")),
            )
            .given(written));
        }
        if !nested.file.phases.is_empty() {
            let message = format!("`{}` has phases, so no other flow can run it", echo(&written));
            return Err(Rejection::new(codes::PHASES_NOT_SUPPORTED, message).given(written));
        }
        Ok(nested)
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

    fn variable(&mut self, reference: &Reference, optional: bool) -> Result<(), Rejection> {
        if !self.plan.env.contains_key(reference.name()) {
            self.plan.variables.insert(reference.name().to_owned());
            match self.checker.runner.host_variable(reference.name()) {
                Ok(value) => _ = self.plan.env.insert(reference.name().to_owned(), value.into()),
                Err(rejection)
                    if (optional || reference.default.is_some())
                        && rejection.is(codes::ENV_NOT_FOUND) => {}
                Err(rejection) => return Err(reference.place.mark(rejection)),
            }
        }
        Ok(())
    }

    fn secret(&mut self, reference: &Reference, backend: Option<Backend>) -> Result<(), Rejection> {
        self.checker
            .runner
            .check_secret(reference.name(), backend)
            .map_err(|no| reference.place.mark(no))?;
        self.plan.secrets.insert(reference.name().to_owned(), backend);
        Ok(())
    }

    /// Resolves text that takes only `{{env:...}}`.
    pub fn host_text(&mut self, text: &Text) -> Result<String, Rejection> {
        text.references().try_for_each(|reference| self.variable(reference, false))?;
        let scope = Scope::of_host(&self.plan.env);
        scope
            .text(text)
            .map(Into::into)
            .map_err(|unresolved| unresolved.explain(&Scrubber::default()))
    }

    /// The amount, unless it is absent or can be known only as the step runs.
    pub fn known_amount(
        &self,
        amount: Option<&Amount>,
        code: &'static Code,
    ) -> Result<Option<u64>, Rejection> {
        let is_known = |reference: &Reference| {
            reference.source == Source::Env && self.plan.env.contains_key(reference.name())
        };
        match amount {
            Some(Amount::Fixed(number)) => Ok(Some(*number)),
            Some(amount) if amount.references().all(is_known) => {
                Scope::of_host(&self.plan.env).amount(amount, code, &Scrubber::default()).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub fn list_file(&mut self, path: &Path) {
        if self.listed.insert(path.to_owned()) {
            self.plan.files.push(path.to_owned());
        }
    }
}

/// Whether `input` is written as a map, and has no such key.
fn lacks(input: &Template, key: &str) -> bool {
    match input {
        _ if key.is_empty() => false,
        Template::Map(entries) => !entries.iter().any(|(name, _)| name == key),
        Template::Fixed(value) => value.is_map() && value.get(key).is_none(),
        _ => false,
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
