//! What the host keeps beside an instance.

use std::sync::Arc;
use std::time::Instant;

use tokio::task::JoinSet;
use wasmtime::{Memory, ResourceLimiter};

use super::footprint::Footprint;
use super::wasi;
use crate::sandbox::calls::{Held, OpResult, Ops, Step};

/// A call that the guest started, with its reply counted against the step until it is collected.
pub(super) struct Finished {
    pub(super) id: u32,
    pub(super) reply: OpResult<(Vec<u8>, Held)>,
}

/// The host's side of an instance.
pub(super) struct Guest {
    pub(super) began: Instant,
    pub(super) ticks_seen: u32,
    pub(super) step: Arc<Step>,
    pub(super) ops: &'static Ops,
    pub(super) memory: Option<Memory>,
    pub(super) footprint: Footprint,
    /// The latest reply, until the guest takes it.
    pub(super) reply: Vec<u8>,
    /// Calls that the guest started. Dropping the set aborts them.
    pub(super) calls: JoinSet<Finished>,
    /// What the instance has grown by, and its stacks.
    pub(super) held: Held,
}

impl Guest {
    pub(super) fn count_footprint(&mut self, memory: &[u8]) -> OpResult<()> {
        self.footprint.settle(memory, &mut self.held, &self.step.meter)
    }
}

impl wasi::View for Guest {
    fn memory(&self) -> Option<Memory> {
        self.memory
    }

    fn began(&self) -> Instant {
        self.began
    }
}

impl ResourceLimiter for Guest {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        // The image has been counted already. A refusal is a trap, since a script could catch a
        // failed allocation.
        if current > 0 {
            self.held.grow(desired.saturating_sub(current))?;
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        _: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}
