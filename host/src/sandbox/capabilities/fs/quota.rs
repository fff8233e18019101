//! How much one step may put on the disk, and what the host holds while it answers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use stepwell_runner::ByteSize;

use crate::sandbox::calls::{Fault, Held, OpResult, Step, Way, Wire};

const MAX_MIB_WRITTEN: u64 = 1024;
const MAX_ENTRIES_MADE: u64 = 100_000;

/// Totals, which removing a file does not lower.
#[derive(Default)]
struct Spent {
    bytes: AtomicU64,
    entries: AtomicU64,
}

fn spend(total: &AtomicU64, more: u64, limit: u64) -> bool {
    total
        .fetch_update(Relaxed, Relaxed, |spent| spent.checked_add(more).filter(|sum| *sum <= limit))
        .is_ok()
}

/// Counts bytes that are about to be written. A hole counts too, since not every file system stores
/// one for free.
pub(super) fn spend_bytes(step: &Step, bytes: u64) -> OpResult<()> {
    let mib = step.job.confinement.max_written.map_or(MAX_MIB_WRITTEN, ByteSize::mib);
    spend(&step.state::<Spent>().bytes, bytes, mib << 20).then_some(()).ok_or_else(|| {
        Fault::error("EDQUOT", format!("EDQUOT: this step may write {mib} MiB in all"))
    })
}

/// Counts a file, folder or link that is about to be made.
pub(super) fn spend_entry(step: &Step) -> OpResult<()> {
    spend(&step.state::<Spent>().entries, 1, MAX_ENTRIES_MADE).then_some(()).ok_or_else(|| {
        Fault::error(
            "EDQUOT",
            format!("EDQUOT: a sandbox step may make {MAX_ENTRIES_MADE} files, folders and links"),
        )
    })
}

/// An answer that counts against the step's memory until it has been encoded.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Counted<T> {
    pub(super) value: T,
    #[serde(skip)]
    pub(super) _held: Held,
}

impl<T: Wire> Wire for Counted<T> {
    fn typescript(way: Way) -> String {
        T::typescript(way)
    }
}
