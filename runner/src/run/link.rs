//! The runner's end of a backend's [`Link`].

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;

use super::calls::Calls;
use super::clock::Clock;
use crate::json::parse_output;
use crate::log::Capture;
use crate::slots::Slot;
use crate::{Access, ByteSize, Json, Link, Stream, Traffic};

/// Bounds the memory that the list of accesses takes.
const MAX_ACCESS_BYTES: usize = 1 << 20;

pub(super) struct StepLink {
    pub(super) calls: Calls,
    /// Given back with the last holder of the link, so that work which outlives its step keeps the
    /// step's place.
    _slot: Slot,
    pub(super) clock: Clock,
    stop_asked: AtomicBool,
    on_stop: Notify,
    /// `None` once the step has ended, so that a backend's late calls come to nothing.
    gathered: Mutex<Option<Gathered>>,
}

pub(super) struct Gathered {
    pub(super) log: Capture,
    pub(super) peak_memory: Option<ByteSize>,
    pub(super) cpu_time: Duration,
    pub(super) partial_output: Option<Json>,
    /// Whether the script asked for a mask that it did not get. Nothing that it says afterwards may
    /// be shown.
    pub(super) is_unmasked: bool,
    pub(super) accesses: BTreeSet<Access>,
    access_bytes: usize,
}

impl Gathered {
    pub(super) fn accesses_truncated(&self) -> bool {
        self.access_bytes > MAX_ACCESS_BYTES
    }
}

impl StepLink {
    pub(super) fn new(calls: Calls, log: Capture, slot: Slot) -> Self {
        Self {
            calls,
            _slot: slot,
            clock: Clock::default(),
            stop_asked: AtomicBool::new(false),
            on_stop: Notify::new(),
            gathered: Mutex::new(Some(Gathered {
                log,
                peak_memory: None,
                cpu_time: Duration::ZERO,
                partial_output: None,
                is_unmasked: false,
                accesses: BTreeSet::new(),
                access_bytes: 0,
            })),
        }
    }

    pub(super) fn stop(&self) {
        self.stop_asked.store(true, SeqCst);
        self.on_stop.notify_waiters();
    }

    pub(super) fn gathered(&self) -> MutexGuard<'_, Option<Gathered>> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Link for StepLink {
    fn started(&self) {
        self.clock.start();
    }

    fn pause_clock(&self) {
        self.clock.pause();
    }

    fn resume_clock(&self) {
        self.clock.resume();
    }

    fn log(&self, stream: Stream, bytes: &[u8]) {
        if let Some(gathered) = self.gathered().as_mut().filter(|gathered| !gathered.is_unmasked) {
            gathered.log.write(stream, bytes);
        }
    }

    fn mask(&self, value: &str) {
        let run = &self.calls.run;
        let Some(gathered) = &mut *self.gathered() else { return };
        if run.mask(value) {
            gathered.log.widen(&run.scrubber());
        } else {
            gathered.is_unmasked = true;
            self.stop();
        }
    }

    fn partial_output(&self, json: &str) {
        let output =
            parse_output(json, self.calls.run.runner().policy().limits().max_output_bytes()).ok();
        if let Some(gathered) = &mut *self.gathered() {
            gathered.partial_output = output;
        }
    }

    fn cpu_used(&self, total: Duration) {
        if let Some(gathered) = &mut *self.gathered() {
            gathered.cpu_time = gathered.cpu_time.max(total);
        }
    }

    async fn call_host(&self, name: &str, argument_json: &str) -> Result<String, String> {
        tokio::select! {
            biased;
            () = self.stopped() => Err("the step has ended".to_owned()),
            answer = self.calls.call(name, argument_json) => answer,
        }
    }

    fn used(&self, access: Access) {
        if let Some(gathered) = &mut *self.gathered()
            && !gathered.accesses_truncated()
            && !gathered.accesses.contains(&access)
        {
            gathered.access_bytes += size_of::<Access>()
                + match &access {
                    Access::Read(path) | Access::Write(path) => path.as_os_str().len(),
                    Access::Net { host, .. } | Access::Connect { host, .. } => host.len(),
                };
            gathered.accesses.insert(access);
        }
    }

    fn traffic(&self) -> &Traffic {
        &self.calls.traffic
    }

    fn peak_memory(&self, peak: ByteSize) {
        if let Some(gathered) = &mut *self.gathered() {
            gathered.peak_memory = gathered.peak_memory.max(Some(peak));
        }
    }

    async fn stopped(&self) {
        // Made before the flag is read, so that a stop between the two is not missed.
        let notified = self.on_stop.notified();
        if !self.stop_asked.load(SeqCst) {
            notified.await;
        }
    }
}
