//! One fresh instance of the guest, from instantiation to its end.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tokio::task::JoinSet;
use wasmtime::{Memory, ResourceLimiter, Store, Trap, TypedFunc, UpdateDeadline};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p1::WasiP1Ctx;

use super::engine::Allocator;
use super::epoch::Ticking;
use super::fault::Fault;
use super::imports::Finished;
use super::ops::Ops;
use super::step::Step;
use super::warm::Journal;

/// Ticks before a task first yields. Most steps end within it, and so never wait behind their busy neighbours.
const FIRST_TURN: u64 = 3;

/// What an instance is for. `guest-shims/js/core/main.js` has the same order.
#[derive(Clone, Copy)]
pub(super) enum Task {
    RunStep,
    Compile,
    Preload,
}

/// Why an instance did not run to its end.
pub(super) enum Stop {
    NotStarted(String),
    /// A host call ended it.
    Fault(Fault),
    Trap(String),
}

/// The host's side of an instance.
pub(super) struct Guest {
    /// Clocks and randomness: no files, sockets, variables or arguments.
    pub(super) wasi: WasiP1Ctx,
    pub(super) step: Arc<Step>,
    pub(super) ops: &'static Ops,
    pub(super) memory: Option<Memory>,
    /// The latest reply, until the guest takes it.
    pub(super) reply: Vec<u8>,
    /// Calls that the guest started. Dropping the set aborts them.
    pub(super) calls: JoinSet<Finished>,
    /// Set while the start of the step is being recorded.
    pub(super) journal: Option<Arc<Journal>>,
}

impl Guest {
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

/// A fresh instance. Dropping it ends its step's host work.
pub(super) struct Instance<'a> {
    pub(super) store: Store<Guest>,
    main: TypedFunc<(u32, u32, u64, u64), i32>,
    _ticking: Ticking<'a>,
}

impl<'a> Instance<'a> {
    /// An instance that can make only the host calls in `ops`. It comes from `pool` if that has room.
    pub(super) async fn new(step: &'a Arc<Step>, ops: &'static Ops, pool: Option<&'a Allocator>) -> Result<Self, Stop> {
        if let Some(pool) = pool
            && let Ok(instance) = Self::from(pool, step, ops).await
        {
            return Ok(instance);
        }
        Self::from(&step.engine.on_demand, step, ops).await.map_err(|error| Stop::NotStarted(format!("{error:#}")))
    }

    async fn from(allocator: &'a Allocator, step: &Arc<Step>, ops: &'static Ops) -> wasmtime::Result<Self> {
        let wasi = WasiCtxBuilder::new().build_p1();
        let guest = Guest {
            wasi,
            step: step.clone(),
            ops,
            memory: None,
            reply: Vec::new(),
            calls: JoinSet::new(),
            journal: None,
        };
        let mut store = Store::new(allocator.guest.module().engine(), guest);
        store.limiter(|guest| guest);
        store.set_epoch_deadline(1);
        // Wasmtime's own yield is polled again at once, which starves tokio's timers.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        let instance = allocator.guest.instantiate_async(&mut store).await?;
        store.data_mut().memory = instance.get_memory(&mut store, "memory");
        Ok(Self { main: instance.get_typed_func(&mut store, "run")?, store, _ticking: allocator.ticker.enter()? })
    }

    /// Runs a task to its end, and gives its result. That is negative if the shims let an exception escape.
    pub(super) async fn run(&mut self, task: Task, argument: u32) -> Result<i32, Stop> {
        self.store.set_epoch_deadline(FIRST_TURN);
        let seed = RandomState::new().hash_one(());
        let limit = self.store.data().step.meter.limit;
        Ok(self.main.call_async(&mut self.store, (task as u32, argument, seed, limit)).await?)
    }

    pub(super) fn memory(&self) -> &[u8] {
        self.store.data().memory.map_or(&[], |memory| memory.data(&self.store))
    }

    /// The memory, grown to this size. Growth counts against the step, as if the guest had asked for it.
    pub(super) fn grow_memory(&mut self, size: usize) -> Result<&mut [u8], Stop> {
        let Some(memory) = self.store.data().memory else { return Ok(&mut []) };
        let pages = size.saturating_sub(memory.data_size(&self.store)) as u64 / memory.page_size(&self.store);
        memory.grow(&mut self.store, pages)?;
        Ok(memory.data_mut(&mut self.store))
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        self.store.data().step.end();
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast::<Fault>() {
            Ok(fault) => Self::Fault(fault),
            Err(error) => {
                Self::Trap(error.downcast_ref::<Trap>().map_or_else(|| format!("{error:#}"), Trap::to_string))
            }
        }
    }
}
