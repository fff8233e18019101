//! `stepwell worker`.

use std::time::Duration;

use stepwell_runner::Rejection;

use super::args::{ProjectArgs, count};
use super::exit::Exit;
use super::remote::DEFAULT_TASK_QUEUE;
use super::serve::{LogFormat, MOST, get_ready, log_to_stderr, runner_for_strangers, wind_down};
use super::signals::Signals;
use super::{print, text};
use crate::http::{Shutdown, claim_descriptors};
use crate::temporal::{Worker, connect};

#[derive(clap::Args)]
pub struct Args {
    /// The Temporal server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    temporal: String,
    /// The task queue to take runs from
    #[arg(long, value_name = "Q", default_value = DEFAULT_TASK_QUEUE)]
    task_queue: String,
    /// Log each step to stderr [default: only warnings]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// How long runs may go on after SIGTERM before they are cancelled
    #[arg(long, value_name = "MS", default_value = "60000", value_parser = count("milliseconds"))]
    drain_timeout: usize,
    #[command(flatten)]
    project: ProjectArgs,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let runner = runner_for_strangers(&args.project)?;
    let client = connect(&args.temporal).await?;
    let (signals, shutdown) = (Signals::listen()?, Shutdown::default());
    let worker = Worker::new(client, &args.task_queue, runner.clone(), shutdown.clone())?;
    log_to_stderr(args.log_format);
    claim_descriptors();
    get_ready(&runner);
    print::out(&format!(
        "taking {} at a time from the task queue {}\n",
        text::count(Worker::slots(&runner), "run"),
        text::safe_line(&args.task_queue)
    ));
    tokio::select! {
        ended = worker.run() => ended.map(|()| Exit::Passed),
        () = wind_down(signals, shutdown, Duration::from_millis(args.drain_timeout.min(MOST) as u64)) => Ok(Exit::Interrupted),
    }
}
