//! `stepwell phase`.

use stepwell_runner::{Rejection, codes};

use super::exit::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Result<Exit, Rejection> {
    Err(Rejection::new(codes::UNKNOWN_COMMAND, "this build has no `phase` command"))
}

/// What a person is told of the gate at which `run` stopped: styled lines, with other people's text made safe.
pub fn describe_gate(gate: &stepwell_flows::phases::Gate) -> String {
    super::text::safe(&format!("{gate:?}\n")).into_owned()
}
