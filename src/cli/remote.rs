//! `--temporal` on `run` and `exec`: the files are checked here, and all else by the worker.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use stepwell_flows::phases::Resume;
use stepwell_flows::{Checker, Interrupt, References, Report, Warning};
use stepwell_runner::{Json, Object, Rejection, Runner, codes, echo};

use super::args::{FlowArgs, ProjectArgs, ScriptFlags};
use super::run::{Ready, Runnable, Session};
use super::selection::Selection;
use super::subject::Subject;
use super::{diagnostic, print};
use crate::request::RequestKind;
use crate::temporal::{Dispatcher, connect, digest};

pub const DEFAULT_TASK_QUEUE: &str = "stepwell";
pub const DEFAULT_JOBS: usize = 100;

#[derive(clap::Args)]
#[command(next_help_heading = "Temporal")]
pub struct RemoteArgs {
    /// Run on the workers of the Temporal server at HOST:PORT, under their policy; --jobs is then
    /// 100 by default
    #[arg(long, value_name = "ADDR", conflicts_with = "policy")]
    temporal: Option<String>,
    /// The workers' task queue [default: stepwell]
    #[arg(long, value_name = "Q", requires = "temporal")]
    task_queue: Option<String>,
}

/// A request, with the files that the worker must have too.
struct Request {
    label: String,
    kind: RequestKind,
    body: Json,
    files: Vec<PathBuf>,
}

pub struct Remote {
    request: Request,
    project: Arc<Path>,
    dispatcher: Dispatcher,
}

impl RemoteArgs {
    pub fn is_given(&self) -> bool {
        self.temporal.is_some()
    }

    pub async fn flows(
        &self,
        project: &ProjectArgs,
        given: &FlowArgs,
        resume: &Resume,
    ) -> Result<Ready<Remote>, Rejection> {
        if *resume != Resume::default() {
            return Err(no_phases(Rejection::new(codes::PHASES_NOT_SUPPORTED, "")));
        }
        let runner = project.runner()?;
        let input = given.input()?;
        let Selection { flows, is_batch, left_out } = Selection::find(&runner, given)?;
        let request = |subject: &Subject| {
            let (Subject::Flow(path) | Subject::Script { path, .. }) = subject;
            let files = Checker::new(&runner).files(path).map_err(no_phases)?;
            let body = Object::from([
                ("flow".to_owned(), within(&runner, path)?.into()),
                ("input".to_owned(), Json::of(&input)),
                ("backend".to_owned(), Json::of(&given.backend)),
            ]);
            Request::new(&runner, subject, RequestKind::Flow, body, files)
        };
        let requests = flows.iter().map(request).collect::<Result<Vec<_>, _>>()?;
        let dispatcher = self.dispatcher().await?;
        let flows = requests.into_iter().map(|request| Remote {
            request,
            project: runner.project().into(),
            dispatcher: dispatcher.clone(),
        });
        Ok(Ready { flows: flows.collect(), is_batch, left_out, input: None })
    }

    pub async fn script(
        &self,
        project: &ProjectArgs,
        typed: &Path,
        flags: &ScriptFlags,
        backend: Option<&str>,
    ) -> Result<Remote, Rejection> {
        let runner = project.runner()?;
        let subject = Subject::script(&runner, typed, flags, backend)?;
        let Subject::Script { path, keys, references } = &subject else {
            unreachable!("it was made from a script")
        };
        if *references == References::Everywhere
            && flags.input.as_ref().is_some_and(|input| input.contains("{{"))
        {
            let rejection = Rejection::new(
                codes::FLAG_INVALID,
                "a worker does not resolve references in `--input`",
            )
            .field("--input");
            return Err(rejection
                .recovery("Pass a secret with `--env`, or give plain data as `--input @FILE`."));
        }
        let (mut body, mut files) = (keys.clone(), Vec::new());
        ask_for_secrets_by_name(&mut body);
        if let Some(written) = keys.get("path") {
            let only_the_file = [("path".to_owned(), written.clone())].into_iter().collect();
            files =
                Checker::new(&runner).script(only_the_file, References::Nowhere)?.files().to_vec();
            let from_project = within(&runner, path)?;
            // A path that passes outside the project leads elsewhere on a worker.
            let mut parts = Path::new(written.as_str().unwrap_or_default()).components();
            if parts.any(|part| matches!(part, Component::RootDir | Component::ParentDir)) {
                body["path"] = from_project.into();
            }
        }
        let request = Request::new(&runner, &subject, RequestKind::Execute, body, files)?;
        Ok(Remote {
            request,
            project: runner.project().into(),
            dispatcher: self.dispatcher().await?,
        })
    }

    async fn dispatcher(&self) -> Result<Dispatcher, Rejection> {
        let queue = self.task_queue.as_deref().unwrap_or(DEFAULT_TASK_QUEUE);
        let dispatcher =
            Dispatcher::new(connect(self.temporal.as_deref().unwrap_or_default()).await?, queue);
        let message = format!(
            "no worker is polling the task queue `{}`; the run waits for a `stepwell worker`",
            echo(queue)
        );
        let warning = diagnostic::warning(&Warning::new(message));
        tokio::spawn(dispatcher.clone().watch_workers(move || print::err(&warning)));
        Ok(dispatcher)
    }
}

impl Request {
    fn new(
        runner: &Runner,
        subject: &Subject,
        kind: RequestKind,
        mut body: Object,
        files: Vec<PathBuf>,
    ) -> Result<Self, Rejection> {
        files.iter().try_for_each(|file| within(runner, file).map(drop))?;
        body.insert("digest".to_owned(), digest(runner.project(), &files)?.into());
        Ok(Self { label: subject.label(), kind, body: body.into(), files })
    }
}

impl Runnable for Remote {
    fn label(&self) -> &str {
        &self.request.label
    }

    async fn run_in(&self, session: &Session, interrupt: Interrupt) -> Result<Report, Rejection> {
        let Request { label, kind, body, files } = &self.request;
        // The worker's files are ours, so the line at fault can be quoted from here.
        let own_copy = |file: &Option<String>| {
            Some(self.project.join(file.as_ref()?)).filter(|path| files.contains(path))
        };
        session.reporter.wait_for(|| format!("{label} on a worker"));
        let mut report =
            self.dispatcher.run(*kind, body, &interrupt).await.map_err(|mut rejection| {
                rejection.detail.path = own_copy(&rejection.detail.file);
                rejection
            })?;
        for failure in report.steps.iter_mut().filter_map(|step| step.failure.as_mut()) {
            failure.detail.path = own_copy(&failure.detail.file);
        }
        for event in report.events() {
            session.reporter.event(label, event);
        }
        Ok(report)
    }
}

/// To a worker `env` is data, so `--env KEY={{secret:NAME}}` travels in `secrets`.
fn ask_for_secrets_by_name(body: &mut Object) {
    let Some(env) = body.shift_remove("env") else { return };
    let (mut variables, mut secrets) = (Object::new(), Object::new());
    for (key, value) in env.entries() {
        let inside =
            value.as_str().and_then(|text| text.strip_prefix("{{secret:")?.strip_suffix("}}"));
        match inside.filter(|name| !name.contains(['{', '}'])) {
            Some(name) => secrets.insert(key, Json::map([("name", name.trim())])),
            None => variables.insert(key, value),
        };
    }
    body.extend([("env".to_owned(), variables.into()), ("secrets".to_owned(), secrets.into())]);
}

/// A file's path from the project, which is how a worker finds its own copy.
fn within(runner: &Runner, path: &Path) -> Result<String, Rejection> {
    let real = path.canonicalize().map_err(|error| Rejection::io("read", path, &error))?;
    real.strip_prefix(runner.project()).map(|rest| rest.to_string_lossy().into_owned()).map_err(
        |_| {
            let message = format!(
                "`{}` is outside the project, so no worker has it",
                echo(&path.to_string_lossy())
            );
            Rejection::new(codes::FLAG_INVALID, message)
                .field("--project")
                .recovery("Move it into the project, or name the right `--project`.")
        },
    )
}

fn no_phases(mut rejection: Rejection) -> Rejection {
    if !rejection.is(codes::PHASES_NOT_SUPPORTED)
        || rejection.detail.field.as_deref().is_some_and(|field| field != "phases")
    {
        return rejection;
    }
    "a flow with phases cannot run on Temporal: its saved run lives in one machine's .stepwell/"
        .clone_into(&mut rejection.message);
    rejection.recovery("Run it without `--temporal`, on the machine that keeps its state.")
}
