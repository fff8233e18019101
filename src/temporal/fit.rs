//! Makes a report small enough for Temporal, which refuses a payload over 2 MB.

use stepwell_flows::{Report, Warning};

use super::payload::JsonPayload;

const MAX_BYTES: usize = 1_900_000;
/// As many as fit if their logs and reasons are all escapes.
const LAST_RESORT_STEPS: usize = 2;

type Cut = (&'static str, fn(&mut Report));

/// What goes, in this order, until the rest fits.
const CUTS: [Cut; 6] = [
    ("steps[].earlierAttempts", |report| {
        report.steps.iter_mut().for_each(|step| step.earlier_attempts.clear())
    }),
    ("steps[].output", |report| report.steps.iter_mut().for_each(|step| step.output = None)),
    ("files", |report| report.files.clear()),
    ("output", |report| {
        // A document that fits by itself is worth more than the list of steps that passed.
        if JsonPayload::of(&report.output).0.len() > MAX_BYTES / 3 * 2 {
            report.output.clear();
        }
    }),
    ("steps", |report| report.steps.retain(|step| step.failure.is_some())),
    ("failures", |report| {
        report.steps.truncate(LAST_RESORT_STEPS);
        report.warnings.clear();
        report.output.clear();
    }),
];

pub fn fit(mut report: Report) -> JsonPayload {
    let mut json = JsonPayload::of(&report);
    for (part, cut) in CUTS {
        if json.0.len() <= MAX_BYTES {
            break;
        }
        let before = report.clone();
        cut(&mut report);
        if report == before {
            continue;
        }
        report.cut.push(part.to_owned());
        let note = format!(
            "the report was too large for Temporal, so these were cut: {}",
            report.cut.join(", ")
        );
        report.warnings.push(Warning::new(note));
        json = JsonPayload::of(&report);
        report.warnings.pop();
    }
    json
}
