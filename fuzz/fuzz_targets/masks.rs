//! A log is masked alike wherever it is cut into chunks.

#![no_main]

use stepwell_runner::{Scrubber, Secret};

libfuzzer_sys::fuzz_target!(|case: (&str, &str, &str, u8)| {
    let (secret, before, after, chunk_size) = case;
    let scrubber = Scrubber::new([("KEY".to_owned(), Secret::new(secret))]);
    let log = [before, secret, after].concat();
    let (mut stream, mut masked) = (scrubber.stream(), Vec::new());
    for chunk in log.as_bytes().chunks(usize::from(chunk_size) + 1) {
        stream.push(chunk, &mut masked);
    }
    stream.finish(&mut masked);
    assert_eq!(String::from_utf8_lossy(&masked), scrubber.text(&log));
});
