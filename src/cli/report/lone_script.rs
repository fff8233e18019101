//! What a person who ran `exec` is told beyond the step's own lines.

use stepwell_flows::Report;
use stepwell_runner::{Failure, Json, codes};

use crate::cli::text::{self, STRONG};

/// The script's `output`, or the flag that does what its failure says to write in a step.
pub fn postscript(report: &Report) -> String {
    match report.first_failure().and_then(|step| step.failure.as_deref()).and_then(flag_for) {
        Some(flag) => {
            format!("  With `exec`, that is {STRONG}{}{STRONG:#}\n", text::safe_line(&flag))
        }
        None if report.output.is_empty() => String::new(),
        None => text::safe_json(Json::from(&report.output).pretty()) + "\n",
    }
}

fn flag_for(failure: &Failure) -> Option<String> {
    if failure.is(codes::UNSUPPORTED_API) {
        return Some("--backend node".to_owned());
    }
    let (key, list) = failure
        .detail
        .allow
        .as_deref()?
        .strip_prefix("allow: { ")?
        .strip_suffix(" }")?
        .split_once(": ")?;
    let [entry]: [String; 1] = serde_json::from_str(list).ok()?;
    // The script chose the entry, and a person will paste it into a shell.
    let is_plain = entry
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "_-./:".contains(character));
    Some(if is_plain {
        format!("--allow-{key}={entry}")
    } else {
        format!("--allow-{key}='{}'", entry.replace('\'', r"'\''"))
    })
}
