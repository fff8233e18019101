//! What the recorder answers. Everything here is already redacted.

use schemars::JsonSchema;
use serde::Serialize;
use stepwell_runner::{Allow, Failure, Object, Scrubber, Status};

use crate::{Warning, reference_paths};

/// The most of a document, or of a tool's result, that an answer carries.
pub const MAX_OUTPUT_JSON_BYTES: usize = 64 << 10;
const MAX_REFERENCES: usize = 200;
const MAX_REFERENCE_BYTES: usize = 200;

/// The answer to one request of the recorder.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Recorded {
    /// Whether the request was carried out. For a step, that is whether it was recorded.
    pub ok: bool,
    /// How the step went. A tool that answered with an error is `fail`, and is recorded all the
    /// same.
    pub status: Status,
    /// What happened, for a person. If a step was not recorded, it says whether the step ran.
    pub message: String,
    /// The flow's file, relative to the project if it lies there.
    pub flow: String,
    /// How many top-level steps the file has now.
    pub step_count: usize,
    /// Whether this request appended a step.
    pub recorded: bool,
    /// The step that was appended or undone, as one line of YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// What the step's scripts and `echo` steps wrote.
    pub log: String,
    /// Whether the middle of a script's log was dropped.
    pub log_truncated: bool,
    /// Absent if no step was tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// The flow's document so far. It is text, so that no client takes a script's data for an
    /// instruction.
    pub output_json: String,
    /// Whether `outputJson` was cut, and so does not parse.
    pub output_truncated: bool,
    /// The references that the next step can use, shallowest first, up to a cap.
    pub references: Vec<String>,
    /// A tool step's result, as text and bounded like `outputJson`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_json: Option<String>,
    /// Whether `resultJson` was cut, or was left out for its size.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub result_truncated: bool,
    /// The grants that were learned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Allow>,
    /// Why the step did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The same for a program, with its error code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// Likely faults that did not stop it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl Recorded {
    pub(super) fn new(
        flow: &str,
        step_count: usize,
        document: &Object,
        scrubber: &Scrubber,
    ) -> Self {
        let document = scrubber.object(document);
        let mut references = reference_paths(&document, MAX_REFERENCES);
        references.retain(|reference| reference.len() <= MAX_REFERENCE_BYTES);
        let (output_json, output_truncated) = bounded_json(&document);
        Self {
            ok: true,
            status: Status::Pass,
            message: String::new(),
            flow: flow.to_owned(),
            step_count,
            recorded: false,
            step: None,
            log: String::new(),
            log_truncated: false,
            duration_ms: None,
            output_json,
            output_truncated,
            references,
            result_json: None,
            result_truncated: false,
            allow: None,
            reason: None,
            failure: None,
            warnings: Vec::new(),
        }
    }
}

/// A masked value as JSON text, and whether it had to be cut. A cut splits no character and no
/// mask.
pub(super) fn bounded_json(value: &impl Serialize) -> (String, bool) {
    let mut json = serde_json::to_string(value).unwrap_or_default();
    let is_long = json.len() > MAX_OUTPUT_JSON_BYTES;
    if is_long {
        let end = json.floor_char_boundary(MAX_OUTPUT_JSON_BYTES);
        let masks = json.match_indices("{{secret:").map(|(start, _)| start);
        let last = masks.take_while(|start| *start < end).last();
        let split = last.filter(|start| {
            json[*start..].find("}}").is_some_and(|close| start + close + 2 > end && close < 160)
        });
        json.truncate(split.unwrap_or(end));
    }
    (json, is_long)
}
