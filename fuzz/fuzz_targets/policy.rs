//! Any text is a policy or a rejection, and a rejection cannot steer a terminal.

#![no_main]

use stepwell_runner::{Policy, steers};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(rejection) = Policy::from_yaml(text) {
        assert!(!rejection.message.contains(steers), "{rejection:?}");
    }
});
