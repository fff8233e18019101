//! The tools that read and run what is already written.

use serde_json::json;
use stepwell_flows::phases::Resume;
use stepwell_flows::{Checker, Replay, Report};
use stepwell_runner::Rejection;

use super::call::Call;
use super::tool::{Answer, Tool};
use crate::request::{Prepared, RequestKind, may_repeat};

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
            .input_key("What {{input:...}} reads.")
            .key("run", "string", super::phases::RUN)
            .key("restart", "boolean", "For a flow with phases: begin the run anew.")
            .key("retry_step", "boolean", "For a flow with phases: repeat a step that a crash left in doubt.")
            .request_keys(RequestKind::Flow, |key| key == "flow"),
        Tool::new(
            "run-script",
            "Run inline code once, and record nothing. It reads the global `input`, and returns a value or fills the \
             global `output`. Every key is data: ask for a secret with `secrets`.",
            run_script,
        )
        .required("code", "string", "The script's source. It may import Node's built-ins and the project's packages.")
        .key("name", "string", "What to call the run in its report.")
        .input_key("The script's global `input`.")
        .request_keys(RequestKind::Execute, |key| key == "path"),
    ]
}

/// A run's report. A flow that waits at a gate has not failed.
fn answer(report: &Report) -> Answer {
    Answer {
        ran_nothing: may_repeat(report),
        ..Answer::new(report, report.first_failure().is_none())
    }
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
    let name = call.text("name")?;
    let resume =
        Resume::new(call.optional_text("run")?, call.flag("restart")?, call.flag("retry_step")?);
    call.args.insert("flow".to_owned(), name.into());
    let prepared =
        Prepared::read(&call.runner, RequestKind::Flow, (&call.args).into(), Checker::admit_phases)
            .await;
    let prepared = prepared.map_err(|no| {
        if no.detail.field.as_deref() == Some("flow") { no.field("name") } else { no }
    })?;
    run(call, &prepared, &resume).await.map(|report| answer(&report))
}

async fn run_script(mut call: Call) -> Result<Answer, Rejection> {
    let name = call.optional_text("name")?;
    let prepared = Prepared::new(&call.runner, RequestKind::Execute, (&call.args).into()).await?;
    let mut report = run(call, &prepared, &Resume::default()).await?;
    report.flow = name.unwrap_or(report.flow);
    Ok(answer(&report))
}

async fn run(call: Call, prepared: &Prepared, resume: &Resume) -> Result<Report, Rejection> {
    let listener = call.progress.listener();
    prepared.run(Replay::new().interrupt(call.interrupt).events(&listener), resume).await
}
