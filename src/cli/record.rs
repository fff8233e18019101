//! `stepwell record`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};
use serde_json::json;
use stepwell_flows::record::{IfExists, NewStep, Recorded, Recorder, Start};
use stepwell_flows::{Event, Warning};
use stepwell_runner::{Backend, Json, Object, Rejection, Runner, Shape};

use super::args::{self, ProjectArgs, ScriptFlags, json_flag};
use super::exit::Exit;
use super::kept_tools::{self, IDLE_MINUTES, KeptTools};
use super::report::Spinner;
use super::text::{self, BAD, FAINT, GOOD};
use super::{diagnostic, print, signals};

/// How much of a document, and how many of its references, a person is shown. `--json` has more.
const SHOWN_BYTES: usize = 2000;
const SHOWN_REFERENCES: usize = 24;

#[derive(clap::Args)]
#[command(
    after_help = "Each step runs before it is appended. Record a set-up script before the step that it prepares."
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Target {
    /// The flow: a name under .stepwell/flows/, or a path
    #[arg(value_hint = ValueHint::FilePath)]
    name: PathBuf,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct With<T: clap::Args> {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    own: T,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Start recording a flow
    Start(With<StartArgs>),
    /// Run a script, and append it if it passes
    Script(Box<With<ScriptArgs>>),
    /// Append a line of text
    Echo(With<EchoArgs>),
    /// Call a tool of a server in .mcp.json, and append the call
    Tool(With<ToolArgs>),
    /// Run any other step, and append it if it passes
    Step(With<StepArgs>),
    /// Take the last recorded step out of the flow
    Undo(With<NoArgs>),
    /// Finish recording
    Finish(With<NoArgs>),
    /// Keep a recording's tool servers; the other commands start this by themselves
    #[command(hide = true)]
    KeepTools { project: PathBuf, socket: PathBuf },
}

#[derive(clap::Args)]
struct StartArgs {
    /// What must hold before the flow runs
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prerequisite: Option<String>,
    /// Add to the flow if it exists
    #[arg(long, conflicts_with = "overwrite")]
    append: bool,
    /// Empty the flow if it exists
    #[arg(long)]
    overwrite: bool,
    /// What {{input:...}} reads while recording, as JSON or @FILE
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
}

#[derive(clap::Args)]
struct ScriptArgs {
    /// A .mjs, .js, .cjs, .ts or .mts file
    #[arg(value_hint = ValueHint::FilePath)]
    path: PathBuf,
    /// Where it runs, now and on replay [default: sandbox]
    #[arg(long, value_parser = args::backend())]
    backend: Option<Backend>,
    /// Save the narrowest grants that it used, out of the --allow flags, or else the project and
    /// loopback; to change a file that exists takes --allow-write
    #[arg(long)]
    learn: bool,
    #[command(flatten)]
    flags: ScriptFlags,
}

#[derive(clap::Args)]
struct EchoArgs {
    /// It may hold {{output:...}} references
    #[arg(allow_hyphen_values = true)]
    text: String,
}

#[derive(clap::Args)]
struct ToolArgs {
    #[arg(value_name = "SERVER/TOOL")]
    tool: String,
    /// The tool's arguments, as a JSON object or @FILE
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// The key of the flow's document that receives the result
    #[arg(long = "as", value_name = "KEY")]
    store_as: Option<String>,
    /// Milliseconds that the tool may take [default: 30000]
    #[arg(long, value_name = "MS")]
    timeout: Option<u64>,
}

#[derive(clap::Args)]
struct StepArgs {
    /// One step, such as 'wait: 250'
    #[arg(allow_hyphen_values = true)]
    yaml: String,
}

#[derive(clap::Args)]
struct NoArgs {}

/// What a command asks of the recorder.
enum Request {
    Start(Start),
    Add(NewStep),
    Undo,
    Finish,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    match args.action {
        Action::Start(with) => with.run(|args, _, _| args.request()).await,
        Action::Script(with) => with.run(ScriptArgs::request).await,
        Action::Echo(with) => {
            with.run(|args, _, _| {
                Ok(Request::Add(NewStep::from_json(json!({ "echo": args.text }))))
            })
            .await
        }
        Action::Tool(with) => with.run(|args, _, _| args.request()).await,
        Action::Step(with) => {
            with.run(|args, _, _| NewStep::from_yaml(&args.yaml).map(Request::Add)).await
        }
        Action::Undo(with) => with.run(|_, _, _| Ok(Request::Undo)).await,
        Action::Finish(with) => with.run(|_, _, _| Ok(Request::Finish)).await,
        Action::KeepTools { project, socket } => {
            kept_tools::keep(&project, &socket).await.map(|()| Exit::Passed)
        }
    }
}

impl<T: clap::Args> With<T> {
    async fn run(
        self,
        request: fn(T, &Runner, &Recorder) -> Result<Request, Rejection>,
    ) -> Result<Exit, Rejection> {
        let runner = self.project.runner()?;
        let here =
            std::env::current_dir().map_err(|error| Rejection::io("find", ".".as_ref(), &error))?;
        let recorder = Recorder::new(&runner, &here, &self.target.name)?;
        let request = request(self.own, &runner, &recorder)?;

        let tools = KeptTools::new(runner.project(), recorder.tools_socket()).await;
        let ends_tools = match &request {
            Request::Start(start) => start.if_exists != IfExists::Append,
            request => matches!(request, Request::Finish),
        };
        let (interrupt, spinner) = (signals::interrupt()?, Spinner::new());
        let recorder = recorder.tools(tools.clone()).interrupt(interrupt.clone());
        let spin = |event: Event<'_>| {
            if let Event::StepStarted { kind, target, .. } = event {
                spinner.wait_for(|| format!("{kind} {}", text::safe_line(target)));
            }
        };
        let answer = match request {
            Request::Start(start) => recorder.start(start).await,
            Request::Add(step) => recorder.add(step, &spin).await,
            Request::Undo => recorder.undo().await,
            Request::Finish => recorder.finish().await,
        };
        spinner.clear();

        let mut answer = answer?;
        if ends_tools {
            tools.close().await;
        }
        if tools.has_restarted() {
            answer.warnings.push(Warning::new(format!(
                "the recording's tool servers had ended, as they do after {IDLE_MINUTES} minutes with no command, so \
                 this step met none of what earlier steps left in them"
            )));
        }
        if self.target.json {
            print::json(&answer);
        } else {
            show(&answer);
        }
        Ok(if interrupt.is_raised() && !answer.ok {
            Exit::Interrupted
        } else {
            Exit::passed_if(answer.ok)
        })
    }
}

impl StartArgs {
    fn request(self) -> Result<Request, Rejection> {
        let mut start = Start::default();
        start.prerequisite = self.prerequisite;
        start.input = self.input.map(|text| json_flag("--input", &text)).transpose()?;
        start.if_exists = match (self.append, self.overwrite) {
            (true, _) => IfExists::Append,
            (_, true) => IfExists::Overwrite,
            _ => IfExists::Refuse,
        };
        Ok(Request::Start(start))
    }
}

impl ScriptArgs {
    fn request(self, runner: &Runner, recorder: &Recorder) -> Result<Request, Rejection> {
        let mut keys = Object::from([(
            "path".to_owned(),
            spell(&self.path, runner, recorder).to_string_lossy().into(),
        )]);
        keys.extend(self.backend.map(|backend| ("backend".to_owned(), Json::of(&backend))));
        keys.extend(self.flags.keys()?);
        if is_from_file(&self.flags.input)
            && let Some(input) = keys.get_mut("input")
        {
            make_literal(input);
        }
        let step = NewStep::from_json(Json::map([("script", keys)]));
        Ok(Request::Add(if self.learn { step.learn() } else { step }))
    }
}

/// A typed path as the flow will have it. It is found as `exec` finds it, or else from the flow's
/// own folder.
fn spell(typed: &Path, runner: &Runner, recorder: &Recorder) -> PathBuf {
    let here = std::path::absolute(typed).unwrap_or_else(|_| typed.to_owned());
    let found = Some(runner.project().join(typed))
        .filter(|path| !here.exists() && path.exists())
        .unwrap_or(here);
    let is_from_flow =
        typed.is_relative() && !found.exists() && recorder.path().with_file_name(typed).exists();
    if is_from_flow || typed.to_string_lossy().starts_with("{{") {
        typed.to_owned()
    } else {
        recorder.spell(&found)
    }
}

impl ToolArgs {
    fn request(self) -> Result<Request, Rejection> {
        let mut args = self.args.as_deref().map(|text| json_flag("--args", text)).transpose()?;
        if is_from_file(&self.args)
            && let Some(args) = &mut args
        {
            make_literal(args);
        }
        let keys = [
            ("tool", Some(self.tool.into())),
            ("args", args),
            ("as", self.store_as.map(Json::from)),
            ("timeout", self.timeout.map(Json::from)),
        ];
        let step = Json::map(keys.into_iter().filter_map(|(key, value)| Some((key, value?))));
        Ok(Request::Add(NewStep::from_json(step)))
    }
}

fn is_from_file(flag: &Option<String>) -> bool {
    flag.as_ref().is_some_and(|text| text.starts_with('@'))
}

/// A file may hold anyone's data, which must not be able to ask for a secret.
fn make_literal(data: &mut Json) {
    *data = literal(data);
}

fn literal(data: &Json) -> Json {
    match data.shape() {
        Shape::Text(text) => text.replace("{{", r#"{{"{{"}}"#).into(),
        Shape::List(items) => Json::list(items.iter().map(literal)),
        Shape::Map(map) => Json::map(map.iter().map(|(key, value)| (key, literal(value)))),
        _ => data.clone(),
    }
}

fn show(answer: &Recorded) {
    let mut page = String::new();
    text::push_lines(&mut page, "  | ", &answer.log);
    if let (Some(reason), Some(failure)) = (&answer.reason, &answer.failure) {
        page += &diagnostic::failure(reason, failure);
    }
    let style = if answer.ok { GOOD } else { BAD };
    let took = answer
        .duration_ms
        .map(|ms| format!("  {FAINT}{}{FAINT:#}", text::duration(ms)))
        .unwrap_or_default();
    let _ = writeln!(page, "{style}{}{style:#}{took}", text::safe_line(&answer.message));

    let mut references =
        answer.references.iter().take(SHOWN_REFERENCES).cloned().collect::<Vec<_>>();
    references.extend((answer.references.len() > SHOWN_REFERENCES).then(|| "...".to_owned()));
    let has_document = answer.ok && !references.is_empty();
    let rows = [
        ("step", answer.step.clone()),
        ("result", answer.result_json.clone().filter(|_| answer.failure.is_none())),
        ("document", has_document.then(|| answer.output_json.clone())),
        ("use", has_document.then(|| references.join(" "))),
    ];
    for (label, value) in rows.into_iter().filter_map(|(label, value)| Some((label, value?))) {
        let (shown, rest) = value.split_at(value.floor_char_boundary(SHOWN_BYTES));
        let more = if rest.is_empty() { "" } else { "..." };
        let _ = writeln!(page, "  {FAINT}{label:<9}{FAINT:#}{}{more}", text::safe_line(shown));
    }
    print::out(&page);
    for warning in &answer.warnings {
        print::err(&diagnostic::warning(warning));
    }
}
