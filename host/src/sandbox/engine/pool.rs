//! Slots whose memory outlives an instance. When one ends, wasmtime copies the image back over the
//! pages that it wrote, which is far cheaper than faulting them in again.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use wasmtime::{Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig, Result};

use super::machine_code::{MachineCode, config};
use crate::sandbox::instance::Allocator;

/// Setting up a pool costs as much as this many steps save, so a short run goes without it.
const STEPS_BEFORE_POOLING: usize = 8;
const KEEP_STACK_RESIDENT: usize = 32 << 10;

pub(super) struct Pool {
    slots: usize,
    /// How much of its written memory an idle slot keeps. It gives the rest back.
    keep_resident: usize,
    steps: AtomicUsize,
    allocator: OnceLock<Option<Allocator>>,
}

impl Pool {
    pub(super) fn new(slots: usize, keep_resident: usize) -> Self {
        Self { slots, keep_resident, steps: AtomicUsize::new(0), allocator: OnceLock::new() }
    }

    /// For one step: `None` until enough have asked, or if the machine lacks the address space.
    pub(super) fn allocator(&self, code: &MachineCode) -> Option<&Allocator> {
        if self.allocator.get().is_none() && self.steps.fetch_add(1, Relaxed) < STEPS_BEFORE_POOLING
        {
            return None;
        }
        let make = || {
            self.engine()
                .and_then(|engine| code.allocator_for(&engine))
                .inspect_err(|error| tracing::warn!("sandbox steps are not pooled: {error:#}"))
                .ok()
        };
        self.allocator.get_or_init(make).as_ref()
    }

    fn engine(&self) -> Result<Engine> {
        let slots = u32::try_from(self.slots)?.max(1);
        let mut pool = PoolingAllocationConfig::new();
        // To wasmtime, the code and an image are an instance each.
        pool.total_core_instances(slots.saturating_mul(2))
            .total_memories(slots)
            .total_tables(slots)
            .total_stacks(slots);
        pool.table_elements(4096)
            .table_keep_resident(64 << 10)
            .linear_memory_keep_resident(self.keep_resident);
        pool.async_stack_keep_resident(KEEP_STACK_RESIDENT).pagemap_scan(Enabled::Auto);
        Engine::new(config()?.allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))
    }
}
