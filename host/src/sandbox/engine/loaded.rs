//! The compiled guest, ready to be instantiated.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use wasmtime::{Enabled, InstanceAllocationStrategy, PoolingAllocationConfig, Result};

use super::cache::Cache;
use super::compiler::CachingCompiler;
use super::machine_code::{MachineCode, config};
use super::warm::WarmStarts;
use crate::sandbox::calls::Step;
use crate::sandbox::capabilities::{self, Imports, Loader};
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};

/// Setting up the pool costs as much as this many steps save, so a short run goes without it.
const STEPS_BEFORE_POOLING: usize = 8;

/// How much of a slot's written memory is reset by copying, which is far cheaper than faulting it
/// in again. An idle slot keeps this much, and gives the rest back.
const KEEP_RESIDENT: usize = 1 << 20;
const KEEP_STACK_RESIDENT: usize = 32 << 10;

pub(crate) struct Engine {
    cache: Cache,
    compiler: Arc<CachingCompiler>,
    warm: WarmStarts,
    on_demand: Arc<Allocator>,
    pooled: OnceLock<Option<Allocator>>,
    code: MachineCode,
    slots: usize,
    steps: AtomicUsize,
}

impl Engine {
    pub(crate) async fn load(
        cache_dir: Option<PathBuf>,
        slots: usize,
        is_brief: bool,
    ) -> Result<Arc<Self>> {
        let cache = Cache::open(cache_dir);
        let code = MachineCode::load(cache.clone(), is_brief).await?;
        let on_demand = Arc::new(Allocator::new(&code.module)?);
        Ok(Arc::new(Self {
            warm: WarmStarts::new(code.digest, cache.clone(), is_brief, on_demand.clone()),
            compiler: Arc::new(CachingCompiler::new(
                code.source_digest.clone(),
                cache.clone(),
                on_demand.clone(),
            )),
            on_demand,
            pooled: OnceLock::new(),
            steps: AtomicUsize::new(0),
            slots,
            cache,
            code,
        }))
    }

    /// A fresh instance for a script, from the pool if that has room.
    pub(crate) async fn instance(&self, step: &Arc<Step>) -> Result<Instance<'_>, Stop> {
        step.state::<Loader>().compiler.get_or_init(|| self.compiler.clone());
        if let Some(pool) = self.pooled()
            && let Ok(instance) = Instance::new(pool, step, capabilities::for_scripts()).await
        {
            return Ok(instance);
        }
        Instance::new(&self.on_demand, step, capabilities::for_scripts()).await
    }

    /// Runs the step's script in a fresh instance, from a warm start if there is one.
    pub(crate) async fn run(
        &self,
        step: &Arc<Step>,
        mut instance: Instance<'_>,
    ) -> Result<i32, Stop> {
        // The guest stops early, with this result, if it has offered its imports.
        const OFFERED: i32 = 1;
        let ended = instance.run(Task::RunStep, 0).await?;
        if ended != OFFERED {
            return Ok(ended);
        }
        let imports = step.state::<Imports>();
        Box::pin(self.warm.run(step, imports.0.get().map_or(&[], Vec::as_slice), instance)).await
    }

    /// The pool, once enough steps have run, and if the machine has the address space for it.
    fn pooled(&self) -> Option<&Allocator> {
        if self.pooled.get().is_none() && self.steps.fetch_add(1, Relaxed) < STEPS_BEFORE_POOLING {
            return None;
        }
        let make = || {
            self.make_pool()
                .inspect_err(|error| tracing::warn!("sandbox steps are not pooled: {error:#}"))
                .ok()
        };
        self.pooled.get_or_init(make).as_ref()
    }

    fn make_pool(&self) -> Result<Allocator> {
        let slots = u32::try_from(self.slots)?.max(1);
        let mut pool = PoolingAllocationConfig::new();
        pool.total_core_instances(slots)
            .total_memories(slots)
            .total_tables(slots)
            .total_stacks(slots);
        pool.table_elements(4096)
            .table_keep_resident(64 << 10)
            .linear_memory_keep_resident(KEEP_RESIDENT);
        pool.async_stack_keep_resident(KEEP_STACK_RESIDENT).pagemap_scan(Enabled::Auto);
        let engine = wasmtime::Engine::new(
            config()?.allocation_strategy(InstanceAllocationStrategy::Pooling(pool)),
        )?;
        Allocator::new(&self.code.module_for(&engine)?)
    }

    pub(crate) fn describe(&self) -> String {
        let cache = match (self.cache.folder(), &self.code.file) {
            (Some(folder), Some(_)) => format!("cached in {}", folder.display()),
            (None, Some(_)) => {
                "no usable cache folder, so each process compiles its modules".to_owned()
            }
            (_, None) => "no usable cache folder, so each process compiles it".to_owned(),
        };
        let reset = match PoolingAllocationConfig::is_pagemap_scan_available() {
            true => "",
            false => {
                "; this kernel lacks PAGEMAP_SCAN (Linux 6.7), so steps cost several times more"
            }
        };
        format!("QuickJS-NG in wasmtime; {cache}{reset}")
    }
}
