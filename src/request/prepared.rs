//! Checks a request, then runs it.

use std::sync::Arc;

use serde_json::json;
use stepwell_flows::{Checker, Flow, Normalized, References, Replay, Report, StepKind};
use stepwell_runner::yaml::{Field, Node};
use stepwell_runner::{Backend, Json, Object, Ran, Rejection, Runner, Status, codes};

use crate::tools::McpTools;

/// Which of the two requests a body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// An [`ExecuteRequest`](super::ExecuteRequest).
    Execute,
    /// A [`FlowRequest`](super::FlowRequest).
    Flow,
}

/// A request that has passed every check that can be made before step one.
pub struct Prepared {
    flow: Flow,
    input: Json,
    tools: Option<Arc<McpTools>>,
    /// Whether the request's own `backend` was empty, and so read as the default.
    empty_backend: bool,
}

impl Prepared {
    /// Checks a request against the runner's project and policy. Files are read on a blocking thread.
    pub async fn new(runner: &Runner, kind: RequestKind, body: Json) -> Result<Self, Rejection> {
        let Some(keys) = body.as_map().cloned() else {
            let rejection = Rejection::new(codes::INVALID_VALUE, "the request must be a JSON object");
            return Err(rejection.constraint("a JSON object"));
        };
        let check = if kind == RequestKind::Execute { Self::script } else { Self::flow_file };
        if kind == RequestKind::Execute && !keys.contains_key("path") {
            return check(runner, keys);
        }
        let runner = runner.clone();
        let checked = tokio::task::spawn_blocking(move || check(&runner, keys)).await;
        checked.unwrap_or_else(|_| Err(Rejection::new(codes::INTERNAL_ERROR, "checking the request failed")))
    }

    fn script(runner: &Runner, keys: Object) -> Result<Self, Rejection> {
        let flow = Checker::new(runner).script(keys, References::Nowhere)?;
        flow.check_input(Json::empty_map())?;
        Ok(Self { flow, input: Json::empty_map(), tools: None, empty_backend: false })
    }

    fn flow_file(runner: &Runner, mut keys: Object) -> Result<Self, Rejection> {
        let input = keys.shift_remove("input").filter(|input| !input.is_null()).unwrap_or_else(Json::empty_map);
        let tree = Node::from_json(&keys.into());
        let root = Field::root(&tree);
        let keys = root.fields(&["flow", "input", "backend"])?;
        let named = keys.get("backend").map(|field| field.text()).transpose()?;
        let backend = named.filter(|name| !name.is_empty()).map(str::parse::<Backend>).transpose();
        let backend = backend.map_err(|rejection| rejection.field("backend"))?;
        backend.map(|backend| runner.check_backend(backend)).transpose()?;

        let tools = McpTools::new(runner.project());
        let checker = Checker::new(runner).backend(backend).tools(tools.clone());
        let path = checker.find(keys.require("flow")?.text()?.as_ref()).map_err(|rejection| rejection.field("flow"))?;
        let flow = checker.file(&path)?;
        flow.check_input(&input)?;
        Ok(Self { flow, input, tools: Some(tools), empty_backend: named == Some("") })
    }

    /// The flow that will run. A script is a flow of one step.
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// Runs it. `replay` carries the interrupt and the listener; the input is the request's own.
    pub async fn run(self, replay: Replay<'_>) -> Report {
        let mut report = self.flow.replay(replay.input(self.input)).await.report;
        if let Some(tools) = self.tools {
            tools.close().await;
        }
        let defaulted = report.steps.iter_mut().filter(|step| step.kind == StepKind::Script && !step.backend_named);
        for step in defaulted.filter(|_| self.empty_backend) {
            let repair = json!({ "field": "backend", "from": "", "to": Backend::default() });
            step.normalized.extend(serde_json::from_value::<Normalized>(repair));
        }
        report
    }
}

/// Whether no script or tool of a run was started, so that running it again repeats nothing.
pub fn ran_nothing(report: &Report) -> bool {
    let mut with_effects = report.every_step().filter(|step| matches!(step.kind, StepKind::Script | StepKind::Tool));
    with_effects
        .all(|step| step.status == Status::Skip || step.failure.as_ref().is_some_and(|failure| failure.ran == Ran::No))
}
