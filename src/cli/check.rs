//! `stepwell check`.

use serde_json::{Value, json};
use stepwell_flows::Asks;
use stepwell_runner::Rejection;

use super::args::{FlowArgs, ProjectArgs};
use super::exit::Exit;
use super::selection::{Selection, describe_left_out};
use super::subject::{Checked, Subject};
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
    let named = Selection::find(&runner, &args.given)?;
    let found: Vec<_> =
        named.flows.iter().map(|subject| (subject.label(), check(subject))).collect();
    let first_rejection = found.iter().find_map(|(_, result)| result.as_ref().err());

    match (named.is_batch, first_rejection) {
        (false, Some(rejection)) => return Err(rejection.clone()),
        _ if !args.json => {
            for (label, result) in &found {
                tell(label, result);
            }
            print::out(&describe_left_out(named.left_out));
        }
        (false, None) => {
            for (label, result) in found.iter() {
                print::json(&entry(label, result));
            }
        }
        // A batch with a fault is itself that fault's rejection, as `run` would print it.
        (true, _) => {
            let mut document =
                first_rejection.map_or_else(|| json!({ "ok": true }), |rejection| json!(rejection));
            document["flows"] = found.iter().map(|(label, result)| entry(label, result)).collect();
            if named.left_out > 0 {
                document["leftOut"] = named.left_out.into();
            }
            print::json(&document);
        }
    }
    Ok(if first_rejection.is_some() { Exit::Rejected } else { Exit::Passed })
}

fn entry(label: &str, result: &Result<Checked, Rejection>) -> Value {
    let mut entry = match result {
        Ok(checked) => {
            let flow = checked.prepared.flow();
            json!({
                "flow": flow.name(),
                "ok": true,
                "stepCount": flow.step_count(),
                "asks": flow.asks(),
                "warnings": flow.warnings(),
            })
        }
        Err(rejection) => json!(rejection),
    };
    entry["file"] = label.into();
    entry
}

fn tell(label: &str, result: &Result<Checked, Rejection>) {
    let label = text::safe_line(label);
    match result {
        Ok(checked) => {
            let flow = checked.prepared.flow();
            print::out(&format!(
                "{GOOD}✓{GOOD:#} {label}  {FAINT}{}{FAINT:#}\n",
                text::count(flow.step_count(), "step")
            ));
            print::out(&describe_asks(&flow.asks()));
            for warning in flow.warnings().iter() {
                print::out(&format!("  {}", diagnostic::warning(warning)));
            }
        }
        Err(rejection) => {
            print::out(&format!("{BAD}✗{BAD:#} {label}\n"));
            diagnostic::print(rejection);
        }
    }
}

fn describe_asks(asks: &Asks) -> String {
    let backends = asks.backends.iter().map(ToString::to_string).collect();
    let grants = asks.allow.iter().map(|(key, entries)| (&**key, entries));
    let others =
        [("secrets", &asks.secrets), ("variables", &asks.variables), ("tools", &asks.tools)];
    let mut page = String::new();
    for (label, entries) in [("backends", &backends)].into_iter().chain(grants).chain(others) {
        if !entries.is_empty() {
            let entries = Vec::from_iter(entries.iter().map(String::as_str)).join(", ");
            page += &format!("  {FAINT}{label:10}{FAINT:#}{}\n", text::safe_line(&entries));
        }
    }
    page
}
