//! The host's half of the memory limit: V8's heap flags, and a bound on the whole process.
//!
//! From outside, garbage looks like anything else, so this bound leaves room for as much as V8 lets
//! pile up. The exact half is `guest-shims/js/child/memory.js`.

use std::time::Duration;

use stepwell_runner::ByteSize;

use crate::platform;

pub const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What Node's own objects take of the old generation.
const IDLE_HEAP_MIB: u64 = 5;
/// V8 lets 64 MiB of dead typed arrays build up before it collects them, and its own working space
/// comes on top.
const GARBAGE: ByteSize = ByteSize::from_mib(96);

pub fn heap_flags(limit: ByteSize) -> [String; 2] {
    let semi_space = (limit.mib() / 32).clamp(1, 16);
    [
        format!("--max-old-space-size={}", limit.mib() + IDLE_HEAP_MIB),
        format!("--max-semi-space-size={semi_space}"),
    ]
}

/// The most that a script which keeps to `limit` may take, garbage included. V8 holds up to three
/// large typed arrays where one is live, so this admits arrays of up to half the limit each.
pub fn with_garbage(limit: ByteSize) -> u64 {
    limit.bytes().saturating_add(limit.bytes() / 2).saturating_add(GARBAGE.bytes())
}

/// Watches one Node process, from the moment when it was idle.
pub struct Gauge {
    pid: i32,
    idle: u64,
    peak: u64,
    bound: u64,
}

impl Gauge {
    pub fn new(pid: i32, limit: ByteSize) -> Option<Self> {
        Some(Self { pid, idle: platform::resident(pid)?.now, peak: 0, bound: with_garbage(limit) })
    }

    /// Looks again. The kernel's high-water mark catches what came and went between two looks.
    pub fn is_over(&mut self) -> bool {
        if let Some(resident) = platform::resident(self.pid) {
            self.peak = self.peak.max(resident.peak.saturating_sub(self.idle));
        }
        self.peak > self.bound
    }

    pub fn peak(&self) -> ByteSize {
        ByteSize::from_bytes(self.peak)
    }
}
