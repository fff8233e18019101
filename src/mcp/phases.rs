//! The tools for flows with phases.

use serde_json::{Value, json};
use stepwell_flows::Checker;
use stepwell_flows::phases::{NewDecision, PhasedFlow};
use stepwell_runner::{Rejection, codes};

use super::call::Call;
use super::tool::{Answer, Tool};

pub(super) const RUN: &str =
    "Which of the flow's saved runs. The default is the one named `default`.";

pub(super) fn tools() -> Vec<Tool> {
    let of_a_run = |tool: Tool| tool.of_a_flow().key("run", "string", RUN);
    vec![
        of_a_run(Tool::new(
            "phase-meta",
            "List a flow's phases, and the first phase in which each type of decision is admitted, from its file.",
            meta,
        ))
        .key("mermaid", "boolean", "Also draw them as a Mermaid flowchart.")
        .read_only(),
        of_a_run(Tool::new(
            "phase-show",
            "Say which phase a run is in, what its gate still needs (`unmet`), and the decisions in force.",
            show,
        ))
        .read_only(),
        // It takes no `reviewer`, which is what keeps a `reviewer_decide` gate out of an agent's
        // reach.
        of_a_run(Tool::new(
            "phase-decide",
            "Record a decision in the current phase. It cannot open a `reviewer_decide` gate: for that, ask a person \
             to run the command that `unmet` gives.",
            decide,
        ))
        .required("type", "string", "phase_approved, phase_skipped, or a type that phase-meta lists.")
        .key("subject", "string", "What the decision is about.")
        .key("note", "string", "A remark to keep with it."),
        of_a_run(Tool::new(
            "phase-advance",
            "Pass one open gate. It runs no step; flow-execute does. At a closed gate `ok` is false and `unmet` says why.",
            advance,
        )),
        of_a_run(Tool::new(
            "phase-rollback",
            "Go back to a phase. It deletes the artifacts of later phases, restores the document, and withdraws later \
             decisions and the target's approval.",
            rollback,
        ))
        .required("to", "string", "The id of the phase. Its own steps and artifacts stay.")
        .key("dry_run", "boolean", "Say what would be deleted and withdrawn, and change nothing."),
    ]
}

async fn meta(mut call: Call) -> Result<Answer, Rejection> {
    let draws = call.flag("mermaid")?;
    with_run(call, move |run| {
        let meta = run.meta();
        let mut answer = json!(meta);
        if draws {
            answer["mermaid"] = meta.mermaid().into();
        }
        Ok(answer)
    })
    .await
}

async fn show(call: Call) -> Result<Answer, Rejection> {
    with_run(call, |run| Ok(json!(run.show()?))).await
}

async fn decide(mut call: Call) -> Result<Answer, Rejection> {
    let mut decision = NewDecision::new(call.text("type")?);
    (decision.subject, decision.note) =
        (call.optional_text("subject")?, call.optional_text("note")?);
    with_run(call, |run| Ok(json!(run.decide(decision)?))).await
}

async fn advance(call: Call) -> Result<Answer, Rejection> {
    with_run(call, |run| Ok(json!(run.advance()?))).await
}

async fn rollback(mut call: Call) -> Result<Answer, Rejection> {
    let (to, dry_run) = (call.text("to")?, call.flag("dry_run")?);
    with_run(call, move |run| Ok(json!(run.rollback(&to, dry_run)?))).await
}

/// The work may wait for the database or delete many files, so it is kept off the threads that
/// serve calls.
async fn with_run(
    mut call: Call,
    work: impl FnOnce(PhasedFlow) -> Result<Value, Rejection> + Send + 'static,
) -> Result<Answer, Rejection> {
    let (path, run) = (call.flow()?, call.optional_text("run")?);
    let checker = Checker::new(&call.runner);
    let done = tokio::task::spawn_blocking(move || work(checker.phased(&path, run)?)).await;
    Ok(Answer::new(
        &done.map_err(|fault| Rejection::new(codes::INTERNAL_ERROR, fault.to_string()))??,
        true,
    ))
}
