//! The command: its flags, its checks, and the rounds of runs.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueHint;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stepwell_flows::phases::Resume;
use stepwell_flows::{Interrupt, Replay};
use stepwell_runner::tape::{Deck, Playback, Recording, Tape};
use stepwell_runner::{Backend, Json, Rejection, Runner, codes};

use super::cold_node::ColdNode;
use super::comparison::{LIVE_NOTICE, TAPED_NOTICE};
use super::tally::{Round, Tally};
use super::{page, terminal};
use crate::cli::args::{self, ProjectArgs, ScriptFlags};
use crate::cli::destination::Destination;
use crate::cli::exit::Exit;
use crate::cli::subject::{Checked, Subject};
use crate::cli::{print, signals, source, text};

#[derive(clap::Args)]
pub struct Args {
    /// A flow's path or name, or a script
    #[arg(value_name = "FLOW_OR_SCRIPT", value_hint = ValueHint::FilePath)]
    subject: PathBuf,
    /// How many times it runs on each backend
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true, value_parser = args::count("runs"))]
    runs: usize,
    /// Make every request and tool call in every run, in place of replaying the first
    #[arg(long)]
    live: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    #[command(flatten)]
    flags: ScriptFlags,
    #[command(flatten)]
    project: ProjectArgs,
}

/// What is run in each round.
struct Trial {
    sandbox: Checked,
    node: Checked,
    input: Option<Json>,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let trial = Trial::prepare(&args).await?;
    let html = args.html.as_deref().map(|path| Destination::reserve("--html", path)).transpose()?;

    let (label, runs) = (trial.sandbox.label.clone(), text::count(args.runs, "run"));
    let warning = if args.live { LIVE_NOTICE } else { TAPED_NOTICE };
    let mut notice = format!(
        "{}{warning}{:#}\n{}: {runs} on each backend\n",
        text::NOTICE,
        text::NOTICE,
        text::safe_line(&label)
    );
    if args.runs == 1 {
        notice.push_str("One run cannot show which values vary by themselves, so they will count as differences.\n");
    }
    let tell = if args.json { print::err } else { print::out };
    tell(&notice);

    let interrupt = signals::interrupt()?;
    let comparison =
        trial.rounds(&args, tell, &interrupt).await?.finish(label, interrupt.is_raised());
    if args.json {
        print::json(&comparison)
    } else {
        print::out(&terminal::render(&comparison))
    }
    let written = html.is_none_or(|file| file.write(page::render(&comparison)));
    Ok(if comparison.interrupted {
        Exit::Interrupted
    } else {
        Exit::passed_if(comparison.agree && written)
    })
}

/// What was named, and the input of a flow. A script's input is one of its step's keys.
fn subject(runner: &Runner, args: &Args) -> Result<(Subject, Option<Json>), Rejection> {
    if source::is_script(&args.subject) {
        return Ok((Subject::script(runner, &args.subject, &args.flags, None)?, None));
    }
    let mut keys = args.flags.keys()?;
    let input = keys.shift_remove("input");
    if let Some(key) = keys.keys().next() {
        return Err(Rejection::new(
            codes::FLAG_INVALID,
            format!("a flow's steps set their own `{key}`"),
        )
        .field(key)
        .recovery(
            "Set it in the flow's script steps: of the script flags, a flow takes only `--input`.",
        ));
    }
    Ok((Subject::flow(runner, &args.subject)?, input))
}

impl Trial {
    /// Makes every check, and does each backend's first-use work, which would otherwise count
    /// against the first run.
    async fn prepare(args: &Args) -> Result<Self, Rejection> {
        let runner =
            args.project.runner_with(|builder| builder.executor(Arc::new(ColdNode::default())))?;
        let (subject, input) = subject(&runner, args)?;
        let sandbox = subject.check(&runner, Some(Backend::Sandbox))?;
        let node = subject.check(&runner, Some(Backend::Node))?;
        let refuse = |why: &str| Err(Rejection::new(codes::NOT_COMPARABLE, why));
        if sandbox.prepared.flow().has_phases() {
            return refuse(
                "a flow with phases saves its progress, so it cannot be run over and over",
            );
        }
        if !sandbox.prepared.flow().follows_default_backend() {
            return refuse(
                "no script step leaves its `backend` open, so there is nothing to compare",
            );
        }
        sandbox.check_input(input.as_ref())?;
        for backend in Backend::ALL {
            let readiness = runner.readiness(backend).await;
            if !readiness.ready {
                return Err(Rejection::new(codes::BACKEND_UNAVAILABLE, readiness.detail));
            }
        }
        Ok(Self { sandbox, node, input })
    }

    /// The backends take turns, so a change in the machine's load or in a service falls on both
    /// alike.
    async fn rounds(
        &self,
        args: &Args,
        tell: fn(&str),
        interrupt: &Interrupt,
    ) -> Result<Tally, Rejection> {
        let style =
            ProgressStyle::with_template("{bar:30.cyan/dim} run {pos} of {len}, {eta} left")
                .expect("the template is fixed");
        let bar = ProgressBar::new(args.runs as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        let mut tally = Tally::new(args.live);
        let mut recording = (!args.live).then(Recording::default);
        let mut tape: Option<Arc<Tape>> = None;
        let replaying =
            |tape: &Option<Arc<Tape>>| tape.clone().map(|tape| Playback::new(tape).deck(""));
        for _ in 0..args.runs {
            let deck =
                recording.as_ref().map(|recording| recording.deck("")).or_else(|| replaying(&tape));
            let Some(sandbox) = self.once(&self.sandbox, deck, interrupt).await? else { break };
            if let Some(recording) = recording.take() {
                match recording.gap() {
                    None => tape = Some(Arc::new(recording.tape())),
                    Some(gap) => {
                        let why = format!(
                            "This cannot be replayed: {}. So every run is live.",
                            text::safe_line(&gap)
                        );
                        bar.suspend(|| {
                            tell(&format!(
                                "{}{why} {LIVE_NOTICE}{:#}\n",
                                text::NOTICE,
                                text::NOTICE
                            ))
                        });
                        tally = Tally::new(true);
                    }
                }
            }
            let Some(node) = self.once(&self.node, replaying(&tape), interrupt).await? else {
                break;
            };
            tally.add(&sandbox, &node);
            bar.inc(1);
        }
        Ok(tally)
    }

    /// `None` if it was interrupted.
    async fn once(
        &self,
        flow: &Checked,
        deck: Option<Deck>,
        interrupt: &Interrupt,
    ) -> Result<Option<Round>, Rejection> {
        if interrupt.is_raised() {
            return Ok(None);
        }
        let input = self.input.clone().unwrap_or_else(Json::empty_map);
        let replay = Replay::new().input(input).interrupt(interrupt.clone()).tape(deck.clone());
        let report = flow.prepared.run(replay, &Resume::default()).await?;
        let unused = deck.map(|deck| deck.unused()).unwrap_or_default();
        Ok((!report.interrupted).then_some(Round { report, unused }))
    }
}
