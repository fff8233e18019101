//! `stepwell check`.

use serde_json::{Value, json};
use stepwell_runner::Rejection;

use super::args::{FlowArgs, ProjectArgs};
use super::exit::Exit;
use super::subject::{Checked, Named, Subject};
use super::text::{self, BAD, FAINT, GOOD};
use super::{diagnostic, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    given: FlowArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(args: &Args) -> Result<Exit, Rejection> {
    let runner = args.project.runner()?;
    let input = args.given.input()?;
    let check = |subject: &Subject| {
        let checked = subject.check(&runner, args.given.backend)?;
        input.iter().try_for_each(|input| checked.check_input(Some(input))).map(|()| checked)
    };
    let named = Named::find(&runner, &args.given.flows)?;
    let found: Vec<_> = named.flows.iter().map(|subject| (subject.label(), check(subject))).collect();
    let first_rejection = found.iter().find_map(|(_, result)| result.as_ref().err());

    match (named.is_batch, first_rejection) {
        (false, Some(rejection)) => return Err(rejection.clone()),
        _ if !args.json => found.iter().for_each(|(label, result)| tell(label, result)),
        (false, None) => found.iter().for_each(|(label, result)| print::json(&entry(label, result))),
        // A batch with a fault is itself that fault's rejection, as `run` would print it.
        (true, _) => {
            let mut document = first_rejection.map_or_else(|| json!({ "ok": true }), |rejection| json!(rejection));
            document["flows"] = found.iter().map(|(label, result)| entry(label, result)).collect();
            print::json(&document);
        }
    }
    Ok(if first_rejection.is_some() { Exit::Rejected } else { Exit::Passed })
}

fn entry(label: &str, result: &Result<Checked, Rejection>) -> Value {
    let mut entry = match result {
        Ok(Checked { flow, .. }) => {
            json!({ "flow": flow.name(), "ok": true, "stepCount": flow.step_count(), "warnings": flow.warnings() })
        }
        Err(rejection) => json!(rejection),
    };
    entry["file"] = label.into();
    entry
}

fn tell(label: &str, result: &Result<Checked, Rejection>) {
    let label = text::safe_line(label);
    match result {
        Ok(Checked { flow, .. }) => {
            print::out(&format!(
                "{GOOD}✓{GOOD:#} {label}  {FAINT}{}{FAINT:#}\n",
                text::count(flow.step_count(), "step")
            ));
            flow.warnings().iter().for_each(|warning| print::out(&format!("  {}", diagnostic::warning(warning))));
        }
        Err(rejection) => {
            print::out(&format!("{BAD}✗{BAD:#} {label}\n"));
            diagnostic::print(rejection);
        }
    }
}
