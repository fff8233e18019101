//! What the host keeps beside an instance.

use std::sync::Arc;

use tokio::task::JoinSet;
use wasmtime::{Memory, ResourceLimiter};
use wasmtime_wasi::p1::WasiP1Ctx;

use super::footprint::Footprint;
use crate::sandbox::calls::{Held, Journal, OpResult, Ops, Step};

/// A call that the guest started, with its reply counted against the step until it is collected.
pub(super) struct Finished {
    pub(super) id: u32,
    pub(super) reply: OpResult<(Vec<u8>, Held)>,
}

/// The host's side of an instance.
pub(super) struct Guest {
    /// Clocks and randomness: no files, sockets, variables or arguments.
    pub(super) wasi: WasiP1Ctx,
    pub(super) step: Arc<Step>,
    pub(super) ops: &'static Ops,
    pub(super) memory: Option<Memory>,
    pub(super) footprint: Footprint,
    /// The latest reply, until the guest takes it.
    pub(super) reply: Vec<u8>,
    /// Calls that the guest started. Dropping the set aborts them.
    pub(super) calls: JoinSet<Finished>,
    /// Set while the start of the step is being recorded.
    pub(super) journal: Option<Arc<Journal>>,
}

impl Guest {
    pub(super) fn count_footprint(&mut self, memory: &[u8]) -> OpResult<()> {
        self.footprint.settle(memory, &self.step.meter)
    }

    pub(super) fn spoil_journal(&self) {
        if let Some(journal) = &self.journal {
            journal.spoil();
        }
    }
}

impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        // The snapshot is not the script's. A refusal is a trap, since a script could catch a failed allocation.
        if current > 0 {
            self.step.meter.charge(desired.saturating_sub(current) as u64)?;
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}
