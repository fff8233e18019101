//! A flow or a script that has passed every check, and its run. Every front end runs through it.

use std::sync::Arc;

use serde_json::json;
use stepwell_flows::phases::Resume;
use stepwell_flows::{Checker, Flow, Normalized, Replay, Report, StepKind};
use stepwell_runner::{Backend, Json, Rejection, Runner};

use stepwell::tools::McpTools;

/// It may be run many times, one run at a time: each starts and ends its own tool servers.
pub struct Prepared {
    flow: Flow,
    /// `None` if the runner's scope has servers, which then outlast the run.
    tools: Option<Arc<McpTools>>,
    /// The request's own, which stands in place of the replay's.
    pub(super) input: Option<Json>,
    /// Whether the request's own `backend` was empty, and so read as the default.
    pub(super) empty_backend: bool,
}

impl Prepared {
    /// Checks whatever `check` names, with the project's tool servers at hand. It reads files, and
    /// blocks while it does.
    pub fn check(
        runner: &Runner,
        check: impl FnOnce(Checker) -> Result<Flow, Rejection>,
    ) -> Result<Self, Rejection> {
        let tools = runner.tools().is_err().then(|| McpTools::new(runner.project()));
        let checker = match &tools {
            Some(tools) => Checker::new(runner).tools(tools.clone()),
            None => Checker::new(runner),
        };
        Ok(Self { flow: check(checker)?, tools, input: None, empty_backend: false })
    }

    /// The flow that will run. A script is a flow of one step.
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// Runs it. Only a flow with phases can still be refused.
    pub async fn run(&self, mut replay: Replay<'_>, resume: &Resume) -> Result<Report, Rejection> {
        if let Some(input) = &self.input {
            replay = replay.input(input);
        }
        let replayed = self.flow.resume(replay, resume).await;
        if let Some(tools) = &self.tools {
            tools.close().await;
        }
        let mut report = replayed?.report;
        let defaulted = report
            .steps
            .iter_mut()
            .filter(|step| step.kind == StepKind::Script && !step.backend_named);
        if self.empty_backend {
            for step in defaulted {
                let repair = json!({ "field": "backend", "from": "", "to": Backend::default() });
                step.normalized.extend(serde_json::from_value::<Normalized>(repair));
            }
        }
        Ok(report)
    }
}
