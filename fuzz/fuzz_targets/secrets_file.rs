//! Any bytes are a secrets file or a rejection, and a rejection cannot steer a terminal.

#![no_main]

use stepwell_runner::{read_env_file, steers};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Err(rejection) = read_env_file(file.path()) {
        assert!(!rejection.message.contains(steers), "{rejection:?}");
    }
});
