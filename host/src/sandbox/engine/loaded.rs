//! The compiled guest, ready to be instantiated.

use std::path::PathBuf;
use std::sync::Arc;

use wasmtime::{PoolingAllocationConfig, Result};

use super::cache::Cache;
use super::compiler::CachingCompiler;
use super::machine_code::MachineCode;
use super::pool::Pool;
use super::warm::WarmStarts;
use crate::sandbox::calls::Step;
use crate::sandbox::capabilities::{self, Imports, Loader};
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};

/// What each idle slot keeps. There may be thousands, and a step with no imports writes less.
const KEEP_RESIDENT: usize = 1 << 20;

pub(crate) struct Engine {
    cache: Cache,
    compiler: Arc<CachingCompiler>,
    warm: WarmStarts,
    code: Arc<MachineCode>,
    on_demand: Arc<Allocator>,
    pool: Pool,
}

impl Engine {
    pub(crate) async fn load(
        cache_dir: Option<PathBuf>,
        slots: usize,
        is_brief: bool,
    ) -> Result<Arc<Self>> {
        let cache = Cache::open(cache_dir, is_brief);
        let code = Arc::new(MachineCode::load(cache.clone()).await?);
        let on_demand = Arc::new(code.on_demand()?);
        Ok(Arc::new(Self {
            warm: WarmStarts::new(code.clone(), cache.clone(), on_demand.clone(), slots),
            compiler: Arc::new(CachingCompiler::new(
                code.source_digest.clone(),
                cache.clone(),
                on_demand.clone(),
            )),
            on_demand,
            pool: Pool::new(slots, KEEP_RESIDENT),
            cache,
            code,
        }))
    }

    /// A fresh instance for a script, from the pool if that has room.
    pub(crate) async fn instance(&self, step: &Arc<Step>) -> Result<Instance<'_>, Stop> {
        step.state::<Loader>().compiler.get_or_init(|| self.compiler.clone());
        if let Some(pool) = self.pool.allocator(&self.code)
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

    pub(crate) fn describe(&self) -> String {
        let cache = match (self.cache.folder(), self.code.is_kept) {
            (Some(folder), true) => format!("cached in {}", folder.display()),
            (None, true) => {
                "no usable cache folder, so each process compiles its modules".to_owned()
            }
            (_, false) => "no usable cache folder, so each process compiles it".to_owned(),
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
