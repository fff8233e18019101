//! One fresh instance of the guest, from instantiation to its end.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tokio::task::JoinSet;
use wasmtime::{Instance, Memory, ResourceLimiter, Store, Trap, UpdateDeadline};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p1::WasiP1Ctx;

use super::engine::Allocator;
use super::fault::Fault;
use super::imports::Finished;
use super::ops::Ops;
use super::step::Step;

/// What an instance is for. `guest-shims/js/core/main.js` has the same order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    RunStep,
    Compile,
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

/// Runs a task in a fresh instance that can make only the host calls in `ops`.
pub(super) async fn run(step: &Arc<Step>, ops: &'static Ops, task: Task) -> Result<(), Stop> {
    let _end = EndOnDrop(step);
    let not_started = |error: wasmtime::Error| Stop::NotStarted(format!("{error:#}"));
    // Compiling is rare, and is kept from taking a step's slot.
    let mut allocator = (task == Task::RunStep).then(|| step.engine.pooled()).flatten();
    let mut made = match allocator {
        Some(pool) => instantiate(pool, step, ops).await.ok(),
        None => None,
    };
    let (mut store, instance) = match made.take() {
        Some(made) => made,
        None => {
            allocator = None;
            instantiate(&step.engine.on_demand, step, ops).await.map_err(not_started)?
        }
    };
    let ticker = &allocator.unwrap_or(&step.engine.on_demand).ticker;
    let _ticking = ticker.enter().map_err(|error| not_started(error.into()))?;
    let main = instance.get_typed_func::<(u32, u64, u64), u32>(&mut store, "run").map_err(not_started)?;
    if task == Task::RunStep {
        step.link.started();
    }
    let seed = RandomState::new().hash_one(());
    match main.call_async(&mut store, (task as u32, seed, step.job.memory.bytes())).await {
        Ok(_) => Ok(()),
        Err(error) => Err(match error.downcast::<Fault>() {
            Ok(fault) => Stop::Fault(fault),
            Err(error) => {
                Stop::Trap(error.downcast_ref::<Trap>().map_or_else(|| format!("{error:#}"), Trap::to_string))
            }
        }),
    }
}

async fn instantiate(
    allocator: &Allocator,
    step: &Arc<Step>,
    ops: &'static Ops,
) -> wasmtime::Result<(Store<Guest>, Instance)> {
    let wasi = WasiCtxBuilder::new().build_p1();
    let guest = Guest { wasi, step: step.clone(), ops, memory: None, reply: Vec::new(), calls: JoinSet::new() };
    let mut store = Store::new(allocator.guest.module().engine(), guest);
    store.limiter(|guest| guest);
    store.set_epoch_deadline(1);
    // Wasmtime's own yield is polled again at once, which starves tokio's timers.
    store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
    let instance = allocator.guest.instantiate_async(&mut store).await?;
    store.data_mut().memory = instance.get_memory(&mut store, "memory");
    Ok((store, instance))
}

/// Stops the step's blocking calls however it ends, a dropped future included.
struct EndOnDrop<'a>(&'a Step);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}
