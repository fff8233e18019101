//! `stepwell mcp`.

use stepwell_runner::{CancellationToken, Rejection};

use super::args::ProjectArgs;
use super::exit::Exit;
use super::signals::Signals;
use crate::mcp::Mode;

#[derive(clap::Args)]
pub struct Args {
    /// List only run-script and describe-tools: the agent writes TypeScript that has all that the
    /// policy admits
    #[arg(long)]
    code_mode: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let runner =
        stepwell::builder(&args.project.project, args.project.policy_or("strict")?).build()?;
    let (mut signals, stop) = (Signals::listen()?, CancellationToken::new());
    // The first signal lets running flows clean up. The second does not wait for them.
    let interrupted = async {
        signals.next().await;
        stop.cancel();
        signals.next().await;
    };
    tokio::select! {
        () = crate::mcp::serve(runner, if args.code_mode { Mode::Code } else { Mode::Flows }, stop.clone()) => {}
        () = interrupted => {}
    }
    Ok(if stop.is_cancelled() { Exit::Interrupted } else { Exit::Passed })
}
