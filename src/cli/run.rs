//! `stepwell run`.

use std::sync::Arc;

use serde_json::Value;
use stepwell_flows::phases::Resume;
use stepwell_flows::{Event, Interrupt, Replay};
use stepwell_runner::{Rejection, codes};
use tokio::task::JoinSet;

use super::args::{self, FlowArgs, ProjectArgs};
use super::exit::Exit;
use super::report::{Ended, Layout, ReportArgs, Reporter};
use super::subject::{Checked, Named};
use super::{signals, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    given: FlowArgs,
    /// How many flows run at once
    #[arg(long, short, value_name = "N", default_value = "1", allow_negative_numbers = true, value_parser = args::count("flows"))]
    jobs: usize,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    resume: ResumeArgs,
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
struct Ready {
    flows: Vec<Checked>,
    is_batch: bool,
    input: Option<Value>,
}

/// What the flows of one command share.
pub struct Session {
    pub reporter: Reporter,
    pub input: Option<Value>,
    pub resume: Resume,
    pub jobs: usize,
}

impl Args {
    pub fn runs_flows_at_once(&self) -> bool {
        self.jobs > 1
    }

    fn resume(&self) -> Resume {
        Resume::new(self.resume.run.clone(), self.resume.restart, self.resume.retry_step)
    }
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let ready = check(&args);
    let layout = match ready.as_ref().is_ok_and(|ready| ready.is_batch) {
        false => Layout::Flow,
        true if args.runs_flows_at_once() => Layout::ParallelBatch,
        true => Layout::Batch,
    };
    let reporter = Reporter::new(&args.report, layout)?;
    let Ready { flows, input, .. } = ready.map_err(|rejection| reporter.refuse(rejection))?;
    Session { reporter, input, resume: args.resume(), jobs: args.jobs }.run(flows).await
}

/// Every flow is checked before any runs.
fn check(args: &Args) -> Result<Ready, Rejection> {
    let runner = args.project.runner()?;
    let input = args.given.input()?;
    let Named { flows, is_batch } = Named::find(&runner, &args.given.flows)?;
    let flows = flows.iter().map(|flow| flow.check(&runner, args.given.backend)).collect::<Result<Vec<_>, _>>()?;
    // A flow with phases may be resuming, with the input that it saved.
    let plain = || flows.iter().filter(|checked| !checked.flow.has_phases());
    plain().try_for_each(|checked| checked.check_input(input.as_ref()))?;
    if args.resume() != Resume::default() && plain().count() == flows.len() {
        return Err(Rejection::new(
            codes::FLAG_INVALID,
            "`--run`, `--restart` and `--retry-step` need a flow with phases",
        )
        .recovery("Leave the flag out: a flow without phases saves nothing, and always starts from its first step."));
    }
    Ok(Ready { flows, is_batch, input })
}

impl Session {
    /// Runs the flows here, and reports them.
    pub async fn run(self, flows: Vec<Checked>) -> Result<Exit, Rejection> {
        let (session, interrupt) = (Arc::new(self), signals::interrupt()?);
        let (total, mut pending) = (flows.len(), flows.into_iter().enumerate());
        let (mut running, mut ended) = (JoinSet::new(), Vec::with_capacity(total));
        loop {
            for (place, checked) in pending.by_ref().take(session.jobs - running.len()) {
                let (session, interrupt) = (session.clone(), interrupt.clone());
                running.spawn(async move { (place, session.run_one(checked, interrupt).await) });
            }
            if session.jobs > 1 && total > 1 {
                session.reporter.wait_for(|| format!("{} of {} ended", ended.len(), text::count(total, "flow")));
            }
            let Some(joined) = running.join_next().await else { break };
            let (place, flow) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            session.reporter.flow_ended(&flow);
            ended.push((place, flow));
        }
        ended.sort_by_key(|(place, _)| *place);
        session.reporter.finish(&ended.into_iter().map(|(_, flow)| flow).collect::<Vec<_>>())
    }

    async fn run_one(&self, checked: Checked, interrupt: Interrupt) -> Ended {
        let result = if interrupt.is_raised() {
            Err(Rejection::new(codes::CANCELLED_BEFORE_START, "the run was interrupted before this flow began"))
        } else {
            let listener = |event: Event<'_>| self.reporter.event(&checked.label, event);
            let replay = Replay::new().input(self.input.clone()).interrupt(interrupt).events(&listener);
            checked.run(replay, &if checked.flow.has_phases() { self.resume.clone() } else { Resume::default() }).await
        };
        Ended { label: checked.label, result }
    }
}
