//! One script, and all that it is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc;
use futures::{FutureExt, StreamExt, stream};
use serde::Serialize;
use stepwell_runner::{
    Admitted, Allow, Ask, Backend, Call, CancellationToken, Json, Language, Outcome, Rejection,
    Run, Runner, Script, Stream, check_variable, codes,
};

/// One script, and all that it is given. Clone it to run it again.
///
/// No text in it is a template: `{{...}}` is plain data here.
#[derive(Clone)]
#[must_use]
pub struct Step {
    ask: Ask,
    /// The error is why the input could not be written as JSON.
    input: Result<Option<Json>, String>,
    env: Vec<(String, Variable)>,
    cancel: Option<CancellationToken>,
}

#[derive(Clone)]
enum Variable {
    Text(String),
    Secret(String),
}

/// Something that has happened to a running [`Step`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The script wrote this, which is already masked. These stop once the step's log budget is
    /// spent.
    Log {
        /// Where it was written.
        stream: Stream,
        /// Whole characters, but not always whole lines.
        text: String,
    },
    /// Always the last.
    Ended(Box<Outcome>),
}

impl Step {
    /// A script's source. It can import built-ins, packages and the files of its runner's scope.
    pub fn code(source: impl Into<Arc<str>>) -> Self {
        Self::new(Script::Inline(source.into(), Language::default()))
    }

    /// A `.mjs`, `.js`, `.cjs`, `.ts` or `.mts` file. A relative path starts from the project.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Script::File(path.into()))
    }

    fn new(script: Script) -> Self {
        Self { ask: Ask::new(script), input: Ok(None), env: Vec::new(), cancel: None }
    }

    /// What its code is written in. A file's language is told by its name.
    pub fn language(mut self, language: Language) -> Self {
        if let Script::Inline(_, own) = &mut self.ask.script {
            *own = language;
        }
        self
    }

    /// Where it runs. The default is the sandbox.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.ask.backend = backend;
        self
    }

    /// How long it may run, from its start. The default is 30 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.ask.timeout_ms = Some(milliseconds(timeout));
        self
    }

    /// How much CPU time it may use. The default is the policy's cap, if it has one.
    pub fn cpu_time(mut self, time: Duration) -> Self {
        self.ask.cpu_time_ms = Some(milliseconds(time));
        self
    }

    /// How many network requests it may make in the sandbox. The default is the policy's cap, if it
    /// has one.
    pub fn max_requests(mut self, count: u64) -> Self {
        self.ask.max_requests = Some(count);
        self
    }

    /// How much memory it may hold. The default is the policy's cap.
    pub fn memory_mib(mut self, mib: u64) -> Self {
        self.ask.memory_mib = Some(mib);
        self
    }

    /// What it may reach from the sandbox.
    pub fn allow(mut self, allow: Allow) -> Self {
        self.ask.allow = allow;
        self
    }

    /// The script's global `input`. The default is `{}`.
    pub fn input(mut self, input: impl Serialize) -> Self {
        let text = serde_json::to_string(&input).map_err(|error| error.to_string());
        self.input = text
            .and_then(|text| Json::parse(&text).map(Some).map_err(|rejection| rejection.message));
        self
    }

    /// Sets a variable of `process.env`.
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with_variable(name.into(), Variable::Text(value.into()))
    }

    /// Sets a variable of `process.env` to the named secret, which is then masked in all that is
    /// shown.
    pub fn secret_env(self, name: impl Into<String>, secret: impl Into<String>) -> Self {
        self.with_variable(name.into(), Variable::Secret(secret.into()))
    }

    fn with_variable(mut self, name: String, variable: Variable) -> Self {
        self.env.retain(|(earlier, _)| *earlier != name);
        self.env.push((name, variable));
        self
    }

    /// Stops the step when the token is cancelled. Unlike dropping its future, this still gives an
    /// [`Outcome`].
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.cancel = Some(token);
        self
    }

    /// Runs it. `Err` means that it was refused and nothing ran; a script that fails is an `Ok`
    /// that has not passed.
    pub async fn run(self, runner: &Runner) -> Result<Outcome, Rejection> {
        let (run, admitted, call) = self.admit(runner)?;
        Ok(run.script(&admitted, call).await)
    }

    /// Runs it as the stream is polled, giving its log as it is written. Dropping the stream stops
    /// the script.
    ///
    /// The stream also drives the deadline, so hand slow work to another task rather than awaiting
    /// it between items.
    pub fn stream(
        self,
        runner: &Runner,
    ) -> Result<impl futures::Stream<Item = Event> + Send + Unpin + use<>, Rejection> {
        let (run, admitted, mut call) = self.admit(runner)?;
        // The log budget bounds what this channel can hold.
        let (sender, mut events) = mpsc::unbounded();
        let logs = sender.clone();
        call.on_log = Some(Arc::new(move |stream, text| {
            _ = logs.unbounded_send(Event::Log { stream, text: text.into() })
        }));
        let work = async move {
            _ = sender.unbounded_send(Event::Ended(Box::new(run.script(&admitted, call).await)));
            sender.close_channel();
        };
        let mut work = work.boxed().fuse();
        Ok(stream::poll_fn(move |context| {
            _ = work.poll_unpin(context);
            events.poll_next_unpin(context)
        }))
    }

    fn admit(self, runner: &Runner) -> Result<(Run, Admitted, Call), Rejection> {
        #[cfg(feature = "flows")]
        let runner = &match self.ask.allow.tools.is_empty() || runner.tools().is_ok() {
            true => runner.clone(),
            false => runner.with_tools(crate::McpTools::new(runner.project())),
        };
        let admitted = runner.admit(self.ask)?;
        let run = runner.begin(self.cancel.unwrap_or_default());
        let mut call = Call::default();
        call.input = self.input.map_err(|error| {
            Rejection::new(
                codes::INVALID_VALUE,
                format!("the input cannot be written as JSON: {error}"),
            )
            .field("input")
            .constraint("a JSON value")
        })?;
        for (name, variable) in self.env {
            let value = match variable {
                Variable::Text(text) => text,
                Variable::Secret(secret) => {
                    let secret = run.secret(&secret, Some(admitted.backend()));
                    secret
                        .map_err(|rejection| rejection.field(&name).within("env"))?
                        .expose()
                        .to_owned()
                }
            };
            check_variable(&name, &value)?;
            call.env.push((name, value));
        }
        Ok((run, admitted, call))
    }
}

fn milliseconds(time: Duration) -> u64 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}

impl std::fmt::Debug for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Step").field("ask", &self.ask).finish_non_exhaustive()
    }
}
