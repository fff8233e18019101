//! Any text is a flow or a rejection, and a rejection cannot steer a terminal.

#![no_main]

use stepwell_runner::steers;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(rejection) = stepwell_flows::outline(text) {
        assert!(!rejection.message.contains(steers), "{rejection:?}");
    }
});
