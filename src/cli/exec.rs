//! `stepwell exec`.

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser};
use stepwell_flows::phases::Resume;
use stepwell_runner::{Backend, Rejection};

use super::args::{ProjectArgs, ScriptFlags};
use super::exit::Exit;
use super::report::{Layout, ReportArgs, Reporter};
use super::run::{Runnable, Session};
use super::subject::{Checked, Subject};

#[derive(clap::Args)]
pub struct Args {
    /// A .mjs, .js, .ts or .mts file, or - for code on stdin
    #[arg(value_hint = ValueHint::FilePath)]
    script: PathBuf,
    /// Where it runs [default: sandbox]
    #[arg(long, value_parser = backend_key())]
    backend: Option<String>,
    #[command(flatten)]
    flags: ScriptFlags,
    #[command(flatten)]
    report: ReportArgs,
    #[cfg(feature = "temporal")]
    #[command(flatten)]
    pub remote: super::remote::RemoteArgs,
    #[command(flatten)]
    project: ProjectArgs,
}

/// As in a flow, an empty `backend` is read as the default, and the report says so.
fn backend_key() -> PossibleValuesParser {
    let named = Backend::ALL.map(|backend| PossibleValue::new(backend.as_str()));
    PossibleValuesParser::new(named.into_iter().chain([PossibleValue::new("").hide(true)]))
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let reporter = Reporter::new(&args.report, Layout::Script)?;
    #[cfg(feature = "temporal")]
    if args.remote.is_given() {
        let script = args.remote.script(&args.project, &args.script, &args.flags, args.backend.as_deref()).await;
        return present(reporter, script).await;
    }
    present(reporter, check(&args)).await
}

async fn present(reporter: Reporter, flow: Result<impl Runnable, Rejection>) -> Result<Exit, Rejection> {
    let flow = flow.map_err(|rejection| reporter.refuse(rejection))?;
    Session { reporter, input: None, resume: Resume::default(), jobs: 1 }.run(vec![flow]).await
}

fn check(args: &Args) -> Result<Checked, Rejection> {
    let runner = args.project.runner()?;
    let checked = Subject::script(&runner, &args.script, &args.flags, args.backend.as_deref())?.check(&runner, None)?;
    checked.check_input(None).map(|()| checked)
}
