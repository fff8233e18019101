//! The compiled guest, ready to be instantiated.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use wasmtime::{Config, Enabled, InstanceAllocationStrategy, Module, PoolingAllocationConfig, Result};

use super::cache::Cache;
use super::compiler::CachingCompiler;
use super::warm::Images;
use crate::exhaustion;
use crate::sandbox::calls::Step;
use crate::sandbox::capabilities::{self, Loader};
use crate::sandbox::instance::{Allocator, Instance, Stop, Task, WASM_STACK, snapshot};

/// Names a bundle of shims to use in place of the built-in one, for someone who is working on them.
const SHIMS_VARIABLE: &str = "STEPWELL_SHIMS";

/// Setting up the pool costs as much as this many steps save, so a short run goes without it.
const STEPS_BEFORE_POOLING: usize = 8;

/// Room beyond the guest's own for the host calls that it makes.
const HOST_STACK: usize = 1 << 20;

/// How much of a slot's written memory is reset by copying, which is far cheaper than faulting it in again. An
/// idle slot keeps this much, and gives the rest back.
const KEEP_RESIDENT: usize = 1 << 20;
const KEEP_STACK_RESIDENT: usize = 32 << 10;

pub(crate) struct Engine {
    cache: Cache,
    compiler: Arc<CachingCompiler>,
    images: Images,
    on_demand: Arc<Allocator>,
    pooled: OnceLock<Option<Allocator>>,
    /// The guest's machine code, held open so that the pool shares its pages.
    file: Option<std::fs::File>,
    slots: usize,
    steps: AtomicUsize,
}

impl Engine {
    pub(crate) async fn load(cache_dir: Option<PathBuf>, slots: usize, is_brief: bool) -> Result<Arc<Self>> {
        let engine = wasmtime::Engine::new(&config())?;
        let cache = Cache::open(cache_dir);
        let shims = std::env::var_os(SHIMS_VARIABLE).map(std::fs::read_to_string).transpose()?;
        let digest = match &shims {
            Some(shims) => {
                blake3::hash([stepwell_guest_shims::GUEST_DIGEST, shims].concat().as_bytes()).to_hex()[..32].to_owned()
            }
            None => stepwell_guest_shims::GUEST_DIGEST.to_owned(),
        };
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!("guest-{digest}-{:016x}", settings.finish());
        let (module, file) = match is_brief.then(|| cached(&engine, &cache, &name, is_brief)).flatten() {
            Some(found) => found,
            None => {
                let cache = cache.clone();
                tokio::task::spawn_blocking(move || build(&engine, &cache, &name, shims.as_deref(), is_brief)).await??
            }
        };
        let on_demand = Arc::new(Allocator::new(&module)?);
        Ok(Arc::new(Self {
            compiler: Arc::new(CachingCompiler::new(digest, cache.clone(), on_demand.clone())),
            on_demand,
            pooled: OnceLock::new(),
            images: Images::default(),
            steps: AtomicUsize::new(0),
            slots,
            cache,
            file,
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
    pub(crate) async fn run(&self, step: &Arc<Step>, mut instance: Instance<'_>) -> Result<i32, Stop> {
        self.images.start(step, &mut instance, &self.on_demand).await?;
        let ended = instance.run(Task::RunStep, 0).await;
        self.images.consider(step);
        ended
    }

    /// The pool, once enough steps have run, and if the machine has the address space for it.
    fn pooled(&self) -> Option<&Allocator> {
        if self.pooled.get().is_none() && self.steps.fetch_add(1, Relaxed) < STEPS_BEFORE_POOLING {
            return None;
        }
        let make =
            || self.make_pool().inspect_err(|error| tracing::warn!("sandbox steps are not pooled: {error:#}")).ok();
        self.pooled.get_or_init(make).as_ref()
    }

    fn make_pool(&self) -> Result<Allocator> {
        let slots = u32::try_from(self.slots)?.max(1);
        let mut pool = PoolingAllocationConfig::new();
        pool.total_core_instances(slots).total_memories(slots).total_tables(slots).total_stacks(slots);
        pool.table_elements(4096).table_keep_resident(64 << 10).linear_memory_keep_resident(KEEP_RESIDENT);
        pool.async_stack_keep_resident(KEEP_STACK_RESIDENT).pagemap_scan(Enabled::Auto);
        let engine = wasmtime::Engine::new(config().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))?;
        let module = match &self.file {
            // SAFETY: this is the file that `cached` checked and loaded.
            Some(file) => unsafe { Module::deserialize_open_file(&engine, file.try_clone()?)? },
            // SAFETY: the bytes come straight from wasmtime.
            None => unsafe { Module::deserialize(&engine, self.on_demand.module().serialize()?)? },
        };
        Allocator::new(&module)
    }

    pub(crate) fn describe(&self) -> String {
        let cache = self.cache.folder().filter(|_| self.file.is_some()).map(Path::display);
        let cache = cache
            .map_or("no usable cache folder, so each process compiles it".to_owned(), |at| format!("cached in {at}"));
        let reset = match PoolingAllocationConfig::is_pagemap_scan_available() {
            true => "",
            false => "; this kernel lacks PAGEMAP_SCAN (Linux 6.7), so steps cost several times more",
        };
        format!("QuickJS-NG in wasmtime; {cache}{reset}")
    }
}

fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(WASM_STACK).async_stack_size(WASM_STACK + HOST_STACK);
    // Without this, a pooled stack keeps every page that any step has used.
    config.async_stack_zeroing(true);
    config.wasm_backtrace_max_frames(None).native_unwind_info(false).generate_address_map(false);
    // The whole snapshot must be one copy-on-write image, however sparse its stack leaves it.
    config.memory_guaranteed_dense_image_size(64 << 20);
    config
}

type Loaded = (Module, Option<std::fs::File>);

/// Wasmtime maps the file, and a process dies if a file that it has mapped is cut short. So only a brief one, to which
/// the time matters, does without a copy of its own.
fn cached(engine: &wasmtime::Engine, cache: &Cache, name: &str, is_brief: bool) -> Option<Loaded> {
    let file = if is_brief { cache.open_verified(name)? } else { cache.copy_verified(name)? };
    // SAFETY: the cache is private to the user, has checked that this is what `build` wrote, and replaces files only
    // by renaming.
    let module = unsafe { Module::deserialize_open_file(engine, file.try_clone().ok()?) }.ok()?;
    Some((module, Some(file)))
}

fn build(engine: &wasmtime::Engine, cache: &Cache, name: &str, shims: Option<&str>, is_brief: bool) -> Result<Loaded> {
    if let Some(found) = cached(engine, cache, name, is_brief) {
        return Ok(found);
    }
    exhaustion::check_descriptors()?;
    // Processes that start together compile once.
    let _turn = cache.lock();
    if let Some(found) = cached(engine, cache, name, is_brief) {
        return Ok(found);
    }
    let snapshot = snapshot::take(engine, shims.unwrap_or(stepwell_guest_shims::SHIMS_JS))?;
    let module = Module::new(engine, snapshot)?;
    cache.store_verified(name, &module.serialize()?);
    Ok(cached(engine, cache, name, is_brief).unwrap_or((module, None)))
}
