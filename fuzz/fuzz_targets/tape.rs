//! Any bytes are a rejection, or a tape that can be played.

#![no_main]

use stepwell_runner::steers;
use stepwell_runner::tape::{Playback, Tape};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    match Tape::from_file(file.path()) {
        Ok(tape) => {
            let playback = Playback::new(tape.into());
            for flow in playback.flows() {
                playback.deck(flow).unused();
            }
        }
        Err(rejection) => assert!(!rejection.message.contains(steers), "{rejection:?}"),
    }
});
