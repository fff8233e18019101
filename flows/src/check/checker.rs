//! The ways in which a flow is given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Backend, CancellationToken, Json, Object, Rejection, Runner, codes};

use super::files::{Loaded, read_flow};
use super::planner::{Depth, Planner};
use crate::flow::Flow;
use crate::model::{Action, FlowFile, Step};
use crate::place::{Origin, Place, relative};
use crate::{Outline, References, Tools, Warning, find, parse};

/// Checks flows against one runner's project and policy. Its calls read files, and block while they
/// do.
#[derive(Clone)]
#[must_use]
pub struct Checker {
    pub(super) runner: Runner,
    pub(super) backend: Option<Backend>,
    admits_phases: bool,
}

impl Checker {
    /// A checker for plain flows with no `tool` steps, whose scripts run in the sandbox unless they
    /// say otherwise.
    pub fn new(runner: &Runner) -> Self {
        Self { runner: runner.clone(), backend: None, admits_phases: false }
    }

    /// Sets the backend of the steps that name none. To run a flow on each backend, check it once
    /// for each.
    pub fn backend(self, default: impl Into<Option<Backend>>) -> Self {
        Self { backend: default.into(), ..self }
    }

    /// Sets the servers that `tool` steps and `allow.tools` reach.
    pub fn tools(self, tools: Arc<dyn Tools>) -> Self {
        Self { runner: self.runner.with_tools(tools), ..self }
    }

    /// Admits flows with phases, for a caller that runs them with [`Flow::resume`].
    pub fn admit_phases(self) -> Self {
        Self { admits_phases: true, ..self }
    }

    /// The flow that a remote caller means by a name, or by a path from the project. It looks only
    /// where the policy's `roots` let it.
    pub fn find(&self, given: &Path) -> Result<PathBuf, Rejection> {
        let project = self.runner.project();
        find::find_within(project, project, given, |path| self.runner.check_root(path).map(drop))
    }

    /// Checks a flow file. A relative path starts from the project.
    pub fn file(&self, path: &Path) -> Result<Flow, Rejection> {
        self.load(path, Depth::Everything)
    }

    /// Checks `text` as if it were the flow file at `path`, which need not exist.
    pub fn text(&self, path: &Path, text: &str) -> Result<Flow, Rejection> {
        let loaded = Loaded::parse(&self.runner.check_root(path)?, text, self.runner.project());
        self.flow(stem(path), loaded, Depth::Everything)
    }

    /// Reads a flow file's syntax alone, if the policy admits its location.
    pub fn outline(&self, path: &Path) -> Result<Outline, Rejection> {
        read_flow(&self.runner, path)
            .map(|loaded| Outline::of(&loaded.file))
            .map_err(|no| self.masked(no))
    }

    /// What [`Flow::files`] would give, for a flow that will run elsewhere: its secrets, variables,
    /// grants and tools are not checked.
    pub fn files(&self, path: &Path) -> Result<Vec<PathBuf>, Rejection> {
        self.load(&self.runner.project().join(path), Depth::Files).map(|flow| flow.plan.files)
    }

    /// A flow of one script step, from that step's keys. A relative `path` starts from the project,
    /// and each secret of the runner's scope becomes a variable. A rejection's `field` is the key
    /// itself, such as `timeout`.
    pub fn script(&self, keys: Object, references: References) -> Result<Flow, Rejection> {
        let name = stem(keys.get("path").and_then(Json::as_str).unwrap_or("inline").as_ref());
        let loaded =
            parse::requested_script(keys, references, self.runner.scope_secrets()).map(|script| {
                let step = Step {
                    place: Place { field: "".into(), at: None },
                    name: None,
                    action: Action::Script(script.into()),
                };
                let file =
                    Arc::new(FlowFile { steps: vec![Arc::new(step)], ..FlowFile::default() });
                Loaded { origin: Origin::default(), tree: None, file }
            });
        self.flow(name, loaded, Depth::Everything)
    }

    pub(crate) fn load(&self, path: &Path, depth: Depth) -> Result<Flow, Rejection> {
        self.flow(stem(path), read_flow(&self.runner, path), depth)
    }

    fn flow(
        &self,
        name: String,
        loaded: Result<Loaded, Rejection>,
        depth: Depth,
    ) -> Result<Flow, Rejection> {
        let planned = loaded.and_then(|loaded| {
            if !loaded.file.phases.is_empty() && !self.admits_phases {
                let message =
                    "this flow has phases, whose progress is saved between runs, and that cannot be done here";
                let rejection = Rejection::new(codes::PHASES_NOT_SUPPORTED, message).field("phases");
                return Err(loaded.mark(rejection, self.runner.project()));
            }
            Ok((Planner::new(self, depth).plan(&loaded)?, loaded))
        });
        let (plan, Loaded { origin, file, .. }) =
            planned.map_err(|rejection| self.masked(rejection))?;
        let name = file.name.clone().unwrap_or(name);
        let mut flow = Flow { runner: self.runner.clone(), name, origin, file, plan };
        let (run, _) = flow.begin(CancellationToken::new());
        flow.plan.warnings.extend(run.warnings().into_iter().map(Warning::new));
        for warning in &mut flow.plan.warnings {
            warning.message = run.redact(&warning.message).into_owned();
        }
        Ok(flow)
    }

    /// A host variable, or the file itself, may hold what is also a secret.
    fn masked(&self, mut rejection: Rejection) -> Rejection {
        let run = self.runner.begin(CancellationToken::new());
        rejection.message = run.redact(&rejection.message).into_owned();
        rejection.detail.given = rejection.detail.given.take().map(|given| run.redact_json(&given));
        rejection
    }

    pub(super) fn shown(&self, path: &Path) -> String {
        relative(self.runner.project(), path).to_string_lossy().into_owned()
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
