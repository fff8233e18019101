//! The tools that record a flow.

use std::path::Path;

use stepwell_flows::record::{IfExists, NewStep, Recorded, Recorder, Start};
use stepwell_flows::{Dialect, script_properties};
use stepwell_runner::{Json, Object, Ran, Rejection, codes};

use super::call::{Call, explain_absent_script, must_be};
use super::tool::{Answer, Tool};
use crate::request::RequestKind;

pub(super) fn tools() -> Vec<Tool> {
    let step_keys = script_properties(Dialect::Request);
    vec![
        Tool::new(
            "flow-start-recording",
            "Start recording a flow. An existing flow needs `append` or `overwrite`.",
            start,
        )
        .of_a_flow()
        .key("executionPrerequisite", "string", "What must hold before the flow runs, for whoever runs it.")
        .key("append", "boolean", "Add to the flow if it exists.")
        .key("overwrite", "boolean", "Empty the flow if it exists.")
        .input_key("What {{input:...}} reads while recording."),
        Tool::new(
            "flow-add-script",
            "Run a script file now and, if it passes, append it to the recording. Add a set-up script before the step \
             that it prepares. `input` and `env` may hold the {{output:...}} references that earlier results list, and {{secret:NAME}}.",
            add_script,
        )
        .of_a_flow()
        .required("path", "string", "The script, relative to the flow file; a named flow lies in .stepwell/flows/.")
        .input_key("The script's global `input`.")
        .request_keys(RequestKind::Execute, |key| matches!(key, "code" | "language") || !step_keys.contains_key(key))
        .key(
            "learn",
            "boolean",
            "Save the narrowest `allow` that the script used. The `allow` given is the ceiling; without one, the script may make files and change none.",
        ),
        Tool::new("flow-add-echo", "Append a line of text that a replay prints.", add_echo).of_a_flow().required(
            "message",
            "string",
            "The text, which may hold {{output:...}} references.",
        ),
        Tool::new(
            "flow-add-step",
            "Run a tool call, or another step, now and append it to the recording. A tool that answers with an error \
             is recorded too, with a warning.",
            add_step,
        )
        .of_a_flow()
        .required(
            "command",
            "string",
            "SERVER/TOOL from the project's .mcp.json, or one of assert, wait, run and when.",
        )
        .key("args", "", "The tool's arguments, as an object or JSON text; or what follows the directive in a flow.")
        .key("as", "string", "The key of the flow's document that receives the tool's result.")
        .key("timeout", "integer", "Milliseconds that the tool may take."),
        Tool::new("flow-undo-step", "Take the last recorded step out of the flow. What it did stays done.", undo)
            .of_a_flow(),
        Tool::new("flow-finish-recording", "Finish the recording. The flow can then be run with flow-execute.", finish)
            .of_a_flow(),
    ]
}

fn recorder(call: &mut Call) -> Result<Recorder, Rejection> {
    let (name, project) = (call.text("name")?, call.runner.project());
    let recorder = Recorder::new(&call.runner, project, name.as_ref())?;
    let tools = call.tool_servers.of(project, recorder.path());
    Ok(recorder.tools(tools).interrupt(call.interrupt.clone()))
}

fn answer(recorded: Recorded) -> Answer {
    let ran_nothing = recorded.failure.as_ref().is_some_and(|failure| failure.ran == Ran::No);
    Answer { ran_nothing, ..Answer::new(&recorded, recorded.ok) }
}

async fn start(mut call: Call) -> Result<Answer, Rejection> {
    let mut start = Start::default();
    (start.prerequisite, start.input) =
        (call.optional_text("executionPrerequisite")?, call.take("input"));
    start.if_exists = match (call.flag("append")?, call.flag("overwrite")?) {
        (true, true) => return Err(must_be("overwrite", "left out when `append` is given")),
        (true, false) => IfExists::Append,
        (false, true) => IfExists::Overwrite,
        (false, false) => IfExists::Refuse,
    };
    let (recorder, goes_on) = (recorder(&mut call)?, start.if_exists == IfExists::Append);
    let started = recorder.start(start).await?;
    if !goes_on {
        call.tool_servers.close(recorder.path()).await;
    }
    Ok(answer(started))
}

async fn add_script(mut call: Call) -> Result<Answer, Rejection> {
    let (recorder, path, learns) = (recorder(&mut call)?, call.text("path")?, call.flag("learn")?);
    // An absolute path would tie the flow to this machine.
    let is_admitted =
        Path::new(&path).is_absolute() && call.runner.check_root(path.as_ref()).is_ok();
    let path = if is_admitted {
        recorder.spell(path.as_ref()).to_string_lossy().into_owned()
    } else {
        path
    };
    let mut keys = Object::from([("path".to_owned(), path.into())]);
    keys.extend(std::mem::take(&mut call.args).into_iter().filter(|(_, value)| !value.is_null()));
    let step = NewStep::from_json(Json::map([("script", keys)]));
    let added =
        recorder.add(if learns { step.learn() } else { step }, &call.progress.listener()).await;
    added.map(answer).map_err(explain_absent_script)
}

async fn add_echo(mut call: Call) -> Result<Answer, Rejection> {
    let step = NewStep::from_json(Json::map([("echo", call.text("message")?)]));
    recorder(&mut call)?.add(step, &call.progress.listener()).await.map(answer)
}

async fn add_step(mut call: Call) -> Result<Answer, Rejection> {
    let mut step = step_of(call.text("command")?, call.take("args"))?;
    step.extend(
        ["as", "timeout"].into_iter().filter_map(|key| Some((key.to_owned(), call.take(key)?))),
    );
    let added = recorder(&mut call)?.add(NewStep::from_json(step), &call.progress.listener()).await;
    added.map(answer).map_err(explain_absent_script)
}

/// The step that `command` and `args` stand for. Whatever is wrong with it is for the flow's parser
/// to say.
fn step_of(command: String, args: Option<Json>) -> Result<Object, Rejection> {
    let args = match args.as_ref().and_then(Json::as_str) {
        // Some clients can only send text.
        Some(text) if !matches!(&*command, "echo" | "run") && !text.starts_with("{{") => {
            let is_not_json = |message| Rejection::new(codes::JSON_INVALID, message).field("args");
            Some(Json::parse(text).map_err(|fault| is_not_json(fault.message))?)
        }
        _ => args,
    };
    let entry = |key: &str, value| (key.to_owned(), value);
    Ok(match args.as_ref().and_then(Json::as_map).cloned() {
        _ if command.contains('/') => [entry("tool", command.into())]
            .into_iter()
            .chain(args.map(|args| entry("args", args)))
            .collect(),
        Some(whole) if whole.contains_key(&command) => whole,
        Some(mut condition) if command == "when" => {
            let steps = condition.shift_remove("steps").map(|steps| entry("steps", steps));
            [entry("when", condition.into())].into_iter().chain(steps).collect()
        }
        _ => Object::from([(command, Json::of(&args))]),
    })
}

async fn undo(mut call: Call) -> Result<Answer, Rejection> {
    recorder(&mut call)?.undo().await.map(answer)
}

async fn finish(mut call: Call) -> Result<Answer, Rejection> {
    let recorder = recorder(&mut call)?;
    let finished = recorder.finish().await?;
    call.tool_servers.close(recorder.path()).await;
    Ok(answer(finished))
}
