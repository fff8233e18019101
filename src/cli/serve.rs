//! `stepwell serve`.

use std::time::Duration;

use stepwell_runner::{Backend, Rejection, Runner, Secret, codes};
use tracing_subscriber::EnvFilter;

use super::args::{ProjectArgs, count};
use super::exit::Exit;
use super::print;
use super::signals::Signals;
use crate::http::{Options, Server, Shutdown, default_total_memory_mb};

/// Larger values would overflow a deadline or a budget, and mean "no limit" all the same.
pub(super) const MOST: usize = i32::MAX as usize;

#[derive(clap::Args)]
pub struct Args {
    /// HOST:PORT, or a port on loopback; port 0 picks a free one. Beyond loopback, STEPWELL_TOKEN
    /// must be set
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
    /// Log each request and step to stderr [default: only warnings]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// The largest request body
    #[arg(long, value_name = "BYTES", default_value = "2097152", value_parser = count("bytes"))]
    max_body: usize,
    /// The most open connections; past it, the oldest idle one is closed
    #[arg(long, value_name = "N", default_value = "4096", value_parser = count("connections"))]
    max_connections: usize,
    /// How long a client may stay idle, or take to send a request's head or body, or go without
    /// reading
    #[arg(long, value_name = "MS", default_value = "10000", value_parser = count("milliseconds"))]
    client_timeout: usize,
    /// How long runs may go on after SIGTERM before they are cancelled
    #[arg(long, value_name = "MS", default_value = "60000", value_parser = count("milliseconds"))]
    drain_timeout: usize,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LogFormat {
    Text,
    Json,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let runner = runner_for_strangers(&args.project)?;
    let milliseconds = |count: usize| Duration::from_millis(count.min(MOST) as u64);
    let options = Options {
        listen: args.listen,
        token: token()?,
        max_body_bytes: args.max_body.min(MOST),
        max_connections: args.max_connections,
        client_timeout: milliseconds(args.client_timeout),
    };
    let (signals, shutdown) = (Signals::listen()?, Shutdown::default());
    let server = Server::bind(runner.clone(), options, shutdown.clone()).await?;
    print::out(&format!("{}\n", server.url()));

    log_to_stderr(args.log_format);
    get_ready(&runner);
    tokio::select! {
        () = server.serve() => Ok(Exit::Passed),
        () = wind_down(signals, shutdown, milliseconds(args.drain_timeout)) => Ok(Exit::Interrupted),
    }
}

/// The policy is `strict` unless the flag says otherwise, and steps queue before the machine runs
/// out of memory.
pub(super) fn runner_for_strangers(project: &ProjectArgs) -> Result<Runner, Rejection> {
    let mut policy = project.policy_or("strict")?;
    let total_memory = &mut policy.limits_mut().total_memory_mb;
    *total_memory = total_memory.or_else(default_total_memory_mb);
    stepwell::builder(&project.project, policy).build()
}

pub(super) fn get_ready(runner: &Runner) {
    if runner.policy().backends().contains(&Backend::Node) {
        tracing::warn!(
            "the policy admits Node, which is not confined: every caller can do all that this user can"
        );
    }
    for backend in Backend::ALL {
        runner.expect_more(backend);
    }
}

/// A signal begins the drain. Another, or the timeout, cancels the runs; and a third gives up on
/// their cleanup.
pub(super) async fn wind_down(mut signals: Signals, shutdown: Shutdown, patience: Duration) {
    signals.next().await;
    tracing::info!("draining");
    shutdown.drain.cancel();
    _ = tokio::time::timeout(patience, signals.next()).await;
    tracing::warn!("cancelling the runs that are still under way");
    shutdown.abort.cancel();
    _ = tokio::time::timeout(patience.max(Duration::from_secs(30)), signals.next()).await;
}

/// A token that was read from a file often ends in a line break, which no header could carry.
fn token() -> Result<Option<Secret>, Rejection> {
    let value = std::env::var_os("STEPWELL_TOKEN").unwrap_or_default();
    match value.to_str().map(str::trim) {
        Some("") => Ok(None),
        Some(token) if token.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => {
            Ok(Some(Secret::new(token)))
        }
        _ => Err(Rejection::new(
            codes::INVALID_VALUE,
            "STEPWELL_TOKEN holds a character that a header cannot carry",
        )
        .field("STEPWELL_TOKEN")
        .constraint("printable ASCII")),
    }
}

/// Only our own events are shown, since those of a library have not been through the scrubber.
pub(super) fn log_to_stderr(format: Option<LogFormat>) {
    let filter = EnvFilter::new(if format.is_some() { "stepwell=info" } else { "stepwell=warn" });
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(false);
    let logs = logs.with_target(false).log_internal_errors(false);
    _ = match format {
        Some(LogFormat::Json) => logs.json().flatten_event(true).with_span_list(false).try_init(),
        _ => logs.try_init(),
    };
}
