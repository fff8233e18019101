//! What a recording makes of notes that no sound exchange gives.

use serde_json::{Value, json};

use super::scripted::Project;
use crate::tape::{Recording, Tape};
use crate::*;

/// The tape's gap, once it has been written and read back.
fn gap_after(notes: &[Value]) -> Option<String> {
    let project = Project::with(&[]);
    let runner = Runner::builder(&project.root, Policy::strict()).build().unwrap();
    let recording = Recording::default();
    let track = runner.begin(CancellationToken::new()).track(&recording.deck("flow"), "0");
    let request = json!({ "request": [1, { "method": "GET", "url": "http://a/", "headers": [] }] });
    for note in [&request].into_iter().chain(notes) {
        track.note(serde_json::from_value(note.clone()).unwrap());
    }
    let (har, file) = (recording.to_har(), project.root.join("tape.har"));
    std::fs::write(&file, har.text).unwrap();
    Tape::from_file(&file).unwrap();
    har.gap
}

#[test]
fn one_odd_reply_does_not_spoil_a_tape() {
    let ended = json!({ "ended": [1, "complete"] });
    assert_eq!(gap_after(std::slice::from_ref(&ended)), None);
    for (status, is_gap) in [(0, true), (99, true), (200, false), (999, false), (1000, true)] {
        let reply =
            json!({ "reply": [1, { "status": status, "reason": "", "headers": [] }, true] });
        let gap = gap_after(&[reply, ended.clone()]);
        assert_eq!(gap.is_some_and(|gap| gap.contains(&format!("status {status}"))), is_gap);
    }
}
