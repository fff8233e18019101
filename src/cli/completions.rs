//! `stepwell completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::command::Cli;
use super::exit::Exit;
use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: &Args) -> Exit {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "stepwell", &mut script);
    print::raw(&script);
    Exit::Passed
}
