//! One step's memory: what its instance has grown by, plus what the host holds for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use stepwell_runner::ByteSize;

use super::fault::{Fault, OpResult};

pub(crate) struct Meter {
    pub(crate) limit: u64,
    used: AtomicU64,
    peak: AtomicU64,
    ended: AtomicBool,
}

impl Meter {
    pub(crate) fn new(limit: ByteSize) -> Self {
        Self {
            limit: limit.bytes(),
            used: AtomicU64::new(0),
            peak: AtomicU64::new(0),
            ended: AtomicBool::new(false),
        }
    }

    /// Grants nothing more, which also stops a library that allocates through the meter.
    pub(super) fn end(&self) {
        self.ended.store(true, Relaxed);
    }

    pub(crate) fn check_stop(&self) -> OpResult<()> {
        if self.ended.load(Relaxed) { Err(Fault::Stopped) } else { Ok(()) }
    }

    fn charge(&self, bytes: u64) -> OpResult<()> {
        self.check_stop()?;
        let within = |used: u64| used.checked_add(bytes).filter(|total| *total <= self.limit);
        let before =
            self.used.fetch_update(Relaxed, Relaxed, within).map_err(|_| Fault::OutOfMemory)?;
        self.peak.fetch_max(before + bytes, Relaxed);
        Ok(())
    }

    pub(crate) fn hold(self: &Arc<Self>, bytes: usize) -> OpResult<Held> {
        let mut held = Held { meter: self.clone(), bytes: 0 };
        held.grow(bytes)?;
        Ok(held)
    }

    /// Notes a use that the charges may not show, since an instance starts with some room to spare.
    pub(crate) fn raise_peak(&self, bytes: u64) {
        self.peak.fetch_max(bytes.min(self.limit), Relaxed);
    }

    pub(crate) fn peak(&self) -> ByteSize {
        ByteSize::from_bytes(self.peak.load(Relaxed))
    }
}

/// Bytes that count against a step's limit until this is dropped.
pub(crate) struct Held {
    meter: Arc<Meter>,
    bytes: u64,
}

impl Held {
    /// Counts more bytes. Call it before allocating them.
    pub(crate) fn grow(&mut self, bytes: usize) -> OpResult<()> {
        self.meter.charge(bytes as u64)?;
        self.bytes += bytes as u64;
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.meter.used.fetch_sub(self.bytes, Relaxed);
    }
}
