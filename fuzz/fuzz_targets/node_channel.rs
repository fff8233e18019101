//! Whatever a Node child sends, its step has an outcome, and a tape that can be read and replayed.

#![no_main]

use std::sync::Arc;

use stepwell_host::node::RawChannel;
use stepwell_runner::tape::{Deck, Playback, Recording, Tape};
use stepwell_runner::{Backend, Call, CancellationToken, Runner};

const MAX_BYTES: usize = 64 << 10;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sent = bytes[..bytes.len().min(MAX_BYTES)].to_vec();
    let runner = stepwell_fuzz::runner(Some(Arc::new(RawChannel(sent))));
    let recording = Recording::default();
    run(&runner, &recording.deck("flow"));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, recording.to_har().text).unwrap();
    let tape = Tape::from_file(file.path()).unwrap();
    run(&runner, &Playback::new(tape.into()).deck("flow"));
});

fn run(runner: &Runner, deck: &Deck) {
    let run = runner.begin(CancellationToken::new());
    let mut call = Call::default();
    call.track = Some(run.track(deck, "0"));
    let admitted = stepwell_fuzz::admit(runner, Backend::Node, "", 1000);
    let outcome = stepwell_fuzz::block_on(run.script(&admitted, call));
    assert_eq!(outcome.passed(), outcome.failure.is_none());
}
