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
use super::tape::{TapeArgs, Tapes};

#[derive(clap::Args)]
pub struct Args {
    /// A .mjs, .js, .cjs, .ts or .mts file, or - for code on stdin
    #[arg(value_hint = ValueHint::FilePath)]
    script: PathBuf,
    /// Where it runs [default: sandbox]
    #[arg(long, value_parser = backend_key())]
    backend: Option<String>,
    #[command(flatten)]
    flags: ScriptFlags,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    tape: TapeArgs,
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
        args.tape.refuse("`--temporal`")?;
        let script = args
            .remote
            .script(&args.project, &args.script, &args.flags, args.backend.as_deref())
            .await;
        return present(reporter, script.map(|script| (script, Tapes::default()))).await;
    }
    present(reporter, check(&args)).await
}

async fn present(
    reporter: Reporter,
    flow: Result<(impl Runnable, Tapes), Rejection>,
) -> Result<Exit, Rejection> {
    let (flow, tapes) = flow.map_err(|rejection| reporter.refuse(rejection))?;
    Session { reporter, input: None, resume: Resume::default(), jobs: 1, tapes }
        .run(vec![flow])
        .await
}

fn check(args: &Args) -> Result<(Checked, Tapes), Rejection> {
    let runner = args.project.runner()?;
    let subject = Subject::script(&runner, &args.script, &args.flags, args.backend.as_deref())?;
    let runner = args.tape.with_missing_secrets(
        runner,
        &args.project,
        std::slice::from_ref(&subject),
        None,
    )?;
    let checked = subject.check(&runner, None)?;
    checked.check_input(None)?;
    let tapes = args.tape.load(&runner, std::slice::from_ref(&checked))?;
    Ok((checked, tapes))
}
