//! `stepwell schema`.

use schemars::schema_for;
use stepwell_flows::Report;
use stepwell_runner::{Policy, Rejection};

use super::exit::Exit;
use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// What the schema describes
    #[arg(default_value = "flow")]
    subject: Subject,
    /// Accepted for uniformity: a schema is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// A flow file
    Flow,
    /// A policy file
    Policy,
    /// The user's config.yaml
    Config,
    /// The report that --json prints for one flow
    Report,
    /// What --json prints for a request that is refused
    Rejection,
}

pub fn run(args: &Args) -> Exit {
    let schema = match args.subject {
        Subject::Flow => stepwell_flows::schema(),
        Subject::Policy => Policy::file_schema(),
        Subject::Config => Policy::config_schema(),
        Subject::Report => schema_for!(Report).to_value(),
        Subject::Rejection => schema_for!(Rejection).to_value(),
    };
    print::raw(format!("{schema:#}\n").as_bytes());
    Exit::Passed
}
