//! From what a person typed to a flow that has passed every check.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};
use stepwell_flows::phases::Resume;
use stepwell_flows::{Checker, Flow, InputIs, Replay, Report};
use stepwell_runner::{Backend, Rejection, Runner, Script, codes, echo};

use super::args::ScriptFlags;
use super::{source, text};
use crate::tools::McpTools;

/// Something to run.
pub enum Subject {
    Flow(PathBuf),
    Script { path: PathBuf, keys: Map<String, Value>, input_is: InputIs },
}

/// A flow that is ready for one run, with that run's tool servers.
pub struct Checked {
    pub label: String,
    pub flow: Flow,
    tools: Arc<McpTools>,
}

impl Subject {
    /// The flows that paths, names and folders stand for, in order.
    pub fn flows(runner: &Runner, typed: &[PathBuf]) -> Result<Vec<Self>, Rejection> {
        let mut found = Vec::new();
        for typed in typed {
            if source::is_script(typed) && !typed.is_dir() {
                let message = format!("`{}` is a script, not a flow", echo(&typed.to_string_lossy()));
                return Err(Rejection::new(codes::FLAG_INVALID, message)
                    .field("FLOW")
                    .recovery("Run a script with `stepwell exec`, or name a flow that has it as a step."));
            }
            let files = stepwell_flows::find(runner.project(), &base_of(runner, typed), typed)?;
            found.extend(files.into_iter().map(Self::Flow));
        }
        Ok(found)
    }

    /// The one flow that a path or a name stands for.
    pub fn flow(runner: &Runner, typed: &Path) -> Result<Self, Rejection> {
        stepwell_flows::find_one(runner.project(), &base_of(runner, typed), typed).map(Self::Flow)
    }

    /// A script file, or `-` for code on stdin. `backend` becomes the step's own.
    pub fn script(
        runner: &Runner,
        typed: &Path,
        flags: &ScriptFlags,
        backend: Option<&str>,
    ) -> Result<Self, Rejection> {
        let code = (typed == Path::new("-")).then(|| read_code(flags)).transpose()?;
        let mut keys = flags.keys()?;
        keys.extend(backend.map(|backend| ("backend".to_owned(), backend.into())));
        let path = if let Some(code) = code {
            keys.insert("code".into(), code.into());
            Script::INLINE_NAME.into()
        } else {
            let path = base_of(runner, typed).join(typed);
            let short = path.strip_prefix(runner.project()).ok().filter(|rest| !rest.as_os_str().is_empty());
            keys.insert("path".into(), short.unwrap_or(&path).to_string_lossy().into());
            path
        };
        // A file may hold anyone's data, which must not be able to ask for a secret.
        let is_typed = flags.input.as_ref().is_some_and(|input| !input.starts_with('@'));
        Ok(Self::Script { path, keys, input_is: if is_typed { InputIs::Template } else { InputIs::Data } })
    }

    /// Its file, as a person would type it.
    pub fn label(&self) -> String {
        let (Self::Flow(path) | Self::Script { path, .. }) = self;
        text::path(path)
    }

    /// `backend` is for the steps that name none.
    pub fn check(&self, runner: &Runner, backend: Option<Backend>) -> Result<Checked, Rejection> {
        let tools = McpTools::new(runner.project());
        let checker = Checker::new(runner).backend(backend).tools(tools.clone()).admit_phases();
        let flow = match self {
            Self::Flow(path) => checker.file(path)?,
            Self::Script { keys, input_is, .. } => checker.script(keys.clone(), *input_is)?,
        };
        Ok(Checked { label: self.label(), flow, tools })
    }
}

impl Checked {
    /// Refuses an input that lacks a value which some step is sure to need.
    pub fn check_input(&self, input: Option<&Value>) -> Result<(), Rejection> {
        self.flow.check_input(input.unwrap_or(&Map::new().into()))
    }

    /// Runs it here. Only a flow with phases can still be refused.
    pub async fn run(&self, replay: Replay<'_>, resume: &Resume) -> Result<Report, Rejection> {
        let report = self.flow.resume(replay, resume).await.map(|replayed| replayed.report);
        self.tools.close().await;
        report
    }
}

fn read_code(flags: &ScriptFlags) -> Result<String, Rejection> {
    let refuse = |why: String| {
        Rejection::new(codes::FLAG_INVALID, why).field("SCRIPT").constraint("code in UTF-8, alone on stdin")
    };
    if flags.input.as_deref() == Some("@-") {
        return Err(refuse("stdin cannot hold both the script and its input".to_owned()));
    }
    std::io::read_to_string(std::io::stdin())
        .map_err(|error| refuse(format!("cannot read the script from stdin: {error}")))
}

/// Whether flow arguments make a batch: several of them, or a folder.
pub fn is_batch(runner: &Runner, typed: &[PathBuf]) -> bool {
    match typed {
        [only] => base_of(runner, only).join(only).is_dir() && Subject::flow(runner, only).is_err(),
        _ => true,
    }
}

/// A typed path starts from the current folder, or from the project if only that has it.
fn base_of(runner: &Runner, typed: &Path) -> PathBuf {
    match std::env::current_dir() {
        Ok(here) if here == runner.project() || typed.exists() || !runner.project().join(typed).exists() => here,
        _ => runner.project().to_owned(),
    }
}
