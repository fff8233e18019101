//! No arguments make a host call panic, or outlast its step for long.
//!
//! The input is calls with a byte between them that MessagePack never uses. Each is a name, and
//! then its arguments.

#![no_main]

use std::sync::Arc;

use stepwell_host::sandbox::RawCalls;
use stepwell_runner::{Backend, Call, CancellationToken};

const BETWEEN_CALLS: u8 = 0xc1;
/// These reach files or the network, so a fault in a guard would let the fuzzer loose on its
/// machine.
const LEFT_OUT: [&str; 5] = ["fs.", "module.", "net.", "process.setZone", "socket."];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut calls = Vec::new();
    for call in bytes.split(|byte| *byte == BETWEEN_CALLS) {
        let (name, args) = call.split_at(call.iter().take_while(|byte| byte.is_ascii()).count());
        let name = String::from_utf8_lossy(name).into_owned();
        if !LEFT_OUT.iter().any(|start| name.starts_with(start)) {
            calls.push((name, args.to_vec()));
        }
    }
    let runner = stepwell_fuzz::runner(Some(Arc::new(RawCalls(calls))));
    let admitted = stepwell_fuzz::admit(&runner, Backend::Sandbox, "", 20);
    let run = runner.begin(CancellationToken::new());
    stepwell_fuzz::block_on(async {
        run.script(&admitted, Call::default()).await;
        while runner.load(Backend::Sandbox).running > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    });
});
