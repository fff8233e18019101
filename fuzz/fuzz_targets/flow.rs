//! Any text is a rejection that cannot steer a terminal, or a flow whose references can be
//! resolved. It has no backend, so its scripts fail.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use stepwell_flows::{Checker, Replay};
use stepwell_runner::steers;

/// A flow may wait for as long as it likes.
const PATIENCE: Duration = Duration::from_millis(2);

libfuzzer_sys::fuzz_target!(|text: &str| {
    static CHECKER: LazyLock<Checker> =
        LazyLock::new(|| Checker::new(&stepwell_fuzz::runner(None)));
    _ = stepwell_flows::outline(text);
    match CHECKER.text("flow.yaml".as_ref(), text) {
        Ok(flow) => stepwell_fuzz::block_on(async {
            let input = json!({ "a": [1, "two", { "b": null }], "n": 2.5, "s": "é" });
            _ = flow.check_input(&input);
            _ = tokio::time::timeout(PATIENCE, flow.replay(Replay::new().input(input))).await;
        }),
        Err(rejection) => assert!(!rejection.message.contains(steers), "{rejection:?}"),
    }
});
