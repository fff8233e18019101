//! `stepwell mcp`.

use stepwell_runner::{Rejection, codes};

use super::exit::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Result<Exit, Rejection> {
    Err(Rejection::new(codes::UNKNOWN_COMMAND, "this build has no `mcp` command"))
}
