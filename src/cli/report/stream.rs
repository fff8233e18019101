//! `--json-stream`: one line of JSON for each event.

use serde::Serialize;
use stepwell_flows::Event;

use crate::cli::print;

/// Prints an event, with the flow's file so that flows running at once can be told apart.
pub fn event(file: &str, event: Event<'_>) {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        event: Event<'a>,
        #[serde(rename = "flowFile")]
        file: &'a str,
    }
    print::json_line(&Line { event, file });
}

/// Prints the last line: the document that `--json` would print, marked as the `result`.
pub fn result(document: &impl Serialize) {
    #[derive(Serialize)]
    struct Line<T> {
        event: &'static str,
        #[serde(flatten)]
        document: T,
    }
    print::json_line(&Line { event: "result", document });
}
