//! The tools that read and run what is already written.

use serde_json::json;
use stepwell_flows::phases::Resume;
use stepwell_flows::{Checker, References, Replay, Report};
use stepwell_runner::{Backend, Disposition, Json, Rejection};

use super::call::Call;
use super::tool::{Answer, Tool};
use crate::request;
use crate::tools::McpTools;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "flow-read-prerequisite",
            "Say what must hold before a flow is run. It runs nothing.",
            read_prerequisite,
        )
        .of_a_flow()
        .read_only(),
        Tool::new("flow-execute", "Run a flow, and return its report. Read its prerequisite first.", execute)
            .of_a_flow()
            .key("input", "", "What {{input:...}} reads.")
            .key("run", "string", super::phases::RUN)
            .key("restart", "boolean", "For a flow with phases: begin the run anew.")
            .key("retry_step", "boolean", "For a flow with phases: repeat a step that a crash left in doubt.")
            .backend_key("Where the scripts that name no backend run. The default is the sandbox."),
        Tool::new(
            "run-script",
            "Run inline JavaScript once, and record nothing. It is an ES module that reads the global `input` and \
             fills the global `output`.",
            run_script,
        )
        .required("code", "string", "The module's source. It may import Node's built-ins and the project's packages.")
        .key("name", "string", "What to call the run in its report.")
        .script_keys(),
    ]
}

/// A run's report. A flow that waits at a gate has not failed.
pub(super) fn answer(report: &Report) -> Answer {
    let failure = report.first_failure().and_then(|step| step.failure.as_ref());
    let ran_nothing = failure.is_some_and(|it| it.disposition == Disposition::Retry) && request::ran_nothing(report);
    Answer { ran_nothing, ..Answer::new(report, failure.is_none()) }
}

async fn read_prerequisite(mut call: Call) -> Result<Answer, Rejection> {
    let path = call.flow()?;
    let outline = Checker::new(&call.runner).outline(&path)?;
    let run = call.runner.begin(Default::default());
    let about = json!({
        "ok": true,
        "flow": path.strip_prefix(call.runner.project()).unwrap_or(&path).to_string_lossy(),
        "executionPrerequisite": outline.prerequisite.as_deref().map(|text| run.redact(text)),
        "stepCount": outline.step_count,
    });
    Ok(Answer::new(&about, true))
}

async fn execute(mut call: Call) -> Result<Answer, Rejection> {
    let (path, input) = (call.flow()?, call.take("input").unwrap_or_else(Json::empty_map));
    let backend = call.optional_text("backend")?.filter(|name| !name.is_empty()).map(|name| name.parse::<Backend>());
    let backend = backend.transpose().map_err(|rejection| rejection.field("backend"))?;
    let resume = Resume::new(call.optional_text("run")?, call.flag("restart")?, call.flag("retry_step")?);
    let tools = McpTools::new(call.runner.project());
    let flow = Checker::new(&call.runner).backend(backend).tools(tools.clone()).admit_phases().file(&path)?;

    let listener = call.progress.listener();
    let replay = Replay::new().input(input).interrupt(call.interrupt).events(&listener);
    let replayed = flow.resume(replay, &resume).await;
    tools.close().await;
    Ok(answer(&replayed?.report))
}

async fn run_script(mut call: Call) -> Result<Answer, Rejection> {
    let name = call.optional_text("name")?;
    let flow = Checker::new(&call.runner).script(call.args, References::Nowhere)?;
    let listener = call.progress.listener();
    let mut report = flow.replay(Replay::new().interrupt(call.interrupt).events(&listener)).await.report;
    report.flow = name.unwrap_or(report.flow);
    Ok(answer(&report))
}
