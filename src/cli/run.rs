//! `stepwell run`.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use stepwell_flows::phases::Resume;
use stepwell_flows::{Event, Interrupt, Replay, Report};
use stepwell_runner::{Json, Rejection, Runner, codes};
use tokio::task::{JoinError, JoinSet};

use super::args::{self, FlowArgs, ProjectArgs};
use super::exit::Exit;
use super::report::{Ended, Layout, ReportArgs, Reporter};
use super::selection::Selection;
use super::subject::{Checked, Subject};
use super::tape::{TapeArgs, Tapes};
use super::{signals, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    given: FlowArgs,
    /// How many flows run at once [default: 1]
    #[arg(long, short, value_name = "N", allow_negative_numbers = true, value_parser = args::count("flows"))]
    jobs: Option<usize>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    resume: ResumeArgs,
    #[command(flatten)]
    tape: TapeArgs,
    #[cfg(feature = "temporal")]
    #[command(flatten)]
    pub remote: super::remote::RemoteArgs,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Flows with phases")]
struct ResumeArgs {
    /// Which of the flow's saved runs to go on with
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Begin the run anew
    #[arg(long)]
    restart: bool,
    /// Repeat a step that a crash left in doubt
    #[arg(long)]
    retry_step: bool,
}

/// The flows of a command that has passed every check.
pub struct Ready<F> {
    pub flows: Vec<F>,
    pub is_batch: bool,
    pub left_out: usize,
    pub input: Option<Json>,
}

/// A flow that can be run, here or elsewhere.
pub trait Runnable: Send + 'static {
    /// Its file, as a person would type it.
    fn label(&self) -> &str;

    fn run_in(
        &self,
        session: &Session,
        interrupt: Interrupt,
    ) -> impl Future<Output = Result<Report, Rejection>> + Send;
}

impl Runnable for Checked {
    fn label(&self) -> &str {
        &self.label
    }

    async fn run_in(&self, session: &Session, interrupt: Interrupt) -> Result<Report, Rejection> {
        let listener = |event: Event<'_>| session.reporter.event(&self.label, event);
        let input = session.input.clone().unwrap_or_else(Json::empty_map);
        let replay = Replay::new().input(input).interrupt(interrupt).events(&listener);
        let replay = replay.tape(session.tapes.deck(&self.label));
        let resume = if self.prepared.flow().has_phases() {
            session.resume.clone()
        } else {
            Resume::default()
        };
        self.prepared.run(replay, &resume).await
    }
}

/// What the flows of one command share.
pub struct Session {
    pub reporter: Reporter,
    pub input: Option<Json>,
    pub resume: Resume,
    pub jobs: usize,
    pub tapes: Tapes,
}

impl Args {
    pub fn runs_flows_at_once(&self) -> bool {
        self.jobs() > 1
    }

    fn jobs(&self) -> usize {
        #[cfg(feature = "temporal")]
        if self.remote.is_given() {
            return self.jobs.unwrap_or(super::remote::DEFAULT_JOBS);
        }
        self.jobs.unwrap_or(1)
    }

    fn resume(&self) -> Resume {
        Resume::new(self.resume.run.clone(), self.resume.restart, self.resume.retry_step)
    }
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    #[cfg(feature = "temporal")]
    if args.remote.is_given() {
        args.tape.refuse("`--temporal`")?;
        let ready = args.remote.flows(&args.project, &args.given, &args.resume()).await;
        return present(&args, ready.map(|ready| (ready, Tapes::default()))).await;
    }
    present(&args, check(&args).await).await
}

async fn present(
    args: &Args,
    ready: Result<(Ready<impl Runnable>, Tapes), Rejection>,
) -> Result<Exit, Rejection> {
    let layout = match ready.as_ref().is_ok_and(|(ready, _)| ready.is_batch) {
        false => Layout::Flow,
        true if args.runs_flows_at_once() => Layout::ParallelBatch,
        true => Layout::Batch,
    };
    let mut reporter = Reporter::new(&args.report, layout)?;
    let (Ready { flows, input, left_out, .. }, tapes) =
        ready.map_err(|rejection| reporter.refuse(rejection))?;
    reporter.left_out = left_out;
    Session { reporter, input, resume: args.resume(), jobs: args.jobs(), tapes }.run(flows).await
}

/// Every flow is checked before any runs.
async fn check(args: &Args) -> Result<(Ready<Checked>, Tapes), Rejection> {
    let runner = args.project.runner()?;
    let input = args.given.input()?;
    let Selection { flows, is_batch, left_out } = Selection::find(&runner, &args.given)?;
    let runner =
        args.tape.with_missing_secrets(runner, &args.project, &flows, args.given.backend)?;
    let flows = check_each(flows, &runner, args).await?;
    // A flow with phases may be resuming, with the input that it saved.
    let plain = || flows.iter().filter(|checked| !checked.prepared.flow().has_phases());
    plain().try_for_each(|checked| checked.check_input(input.as_ref()))?;
    if args.resume() != Resume::default() && plain().count() == flows.len() {
        return Err(Rejection::new(
            codes::FLAG_INVALID,
            "`--run`, `--restart` and `--retry-step` need a flow with phases",
        )
        .recovery("Leave the flag out: a flow without phases saves nothing, and always starts from its first step."));
    }
    let tapes = args.tape.load(&runner, &flows)?;
    Ok((Ready { flows, is_batch, left_out, input }, tapes))
}

/// Checks as many flows at once as will run at once. The fault is that of the first one named.
async fn check_each(
    flows: Vec<Subject>,
    runner: &Runner,
    args: &Args,
) -> Result<Vec<Checked>, Rejection> {
    let backend = args.given.backend;
    if !args.runs_flows_at_once() {
        return flows.iter().map(|flow| flow.check(runner, backend)).collect();
    }
    let checks = stream::iter(flows).map(|flow| {
        let runner = runner.clone();
        tokio::task::spawn_blocking(move || flow.check(&runner, backend))
    });
    checks.buffered(args.jobs()).map(or_panic).try_collect().await
}

fn or_panic<T>(joined: Result<T, JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

impl Session {
    /// Runs the flows, and reports them.
    pub async fn run(self, flows: Vec<impl Runnable>) -> Result<Exit, Rejection> {
        let (session, interrupt) = (Arc::new(self), signals::interrupt()?);
        let (total, mut pending) = (flows.len(), flows.into_iter().enumerate());
        let (mut running, mut ended) = (JoinSet::new(), Vec::with_capacity(total));
        loop {
            for (place, flow) in pending.by_ref().take(session.jobs - running.len()) {
                let (session, interrupt) = (session.clone(), interrupt.clone());
                running.spawn(async move { (place, session.run_one(flow, interrupt).await) });
            }
            if session.jobs > 1 && total > 1 {
                session.reporter.wait_for(|| {
                    format!("{} of {} ended", ended.len(), text::count(total, "flow"))
                });
            }
            let Some(joined) = running.join_next().await else { break };
            let (place, flow) = or_panic(joined);
            session.reporter.flow_ended(&flow);
            ended.push((place, flow));
        }
        ended.sort_by_key(|(place, _)| *place);
        let taped = Exit::passed_if(session.tapes.write());
        let exit = session
            .reporter
            .finish(&ended.into_iter().map(|(_, flow)| flow).collect::<Vec<_>>())?;
        Ok(exit.max(taped))
    }

    async fn run_one(&self, flow: impl Runnable, interrupt: Interrupt) -> Ended {
        let mut result = if interrupt.is_raised() {
            Err(Rejection::new(
                codes::CANCELLED_BEFORE_START,
                "the run was interrupted before this flow began",
            ))
        } else {
            flow.run_in(self, interrupt).await
        };
        if let Ok(report) = &mut result {
            report.warnings.extend(self.tapes.unused(flow.label()));
        }
        Ended { label: flow.label().to_owned(), result }
    }
}
