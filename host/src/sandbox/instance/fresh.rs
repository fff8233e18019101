//! One fresh instance of the guest, from instantiation to its end.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Instant;

use tokio::task::JoinSet;
use wasmtime::{Store, Trap, TypedFunc, UpdateDeadline};

use super::allocator::Allocator;
use super::epoch::Ticking;
use super::footprint::Footprint;
use super::guest::Guest;
use super::image;
use crate::exhaustion;
use crate::sandbox::calls::{Fault, Held, Ops, Step};

/// How many ticks a task may see before it first yields. Most steps end within that, and so never
/// wait behind their busy neighbours. Ticks that pass while the thread has no core count as one.
const FIRST_TURN: u32 = 6;

/// What an instance is for. `guest-shims/js/core/main.js` has the same order.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    RunStep,
    Compile,
    Preload,
}

/// Why an instance did not run to its end.
pub(crate) enum Stop {
    NotStarted(String),
    /// A host call ended it.
    Fault(Fault),
    Trap(String),
}

impl Stop {
    pub(crate) fn not_started(error: wasmtime::Error) -> Self {
        let lack = error.chain().find_map(|cause| match cause.downcast_ref() {
            Some(errno) => exhaustion::explain_errno(*errno),
            None => exhaustion::explain(cause.downcast_ref()?),
        });
        lack.map_or_else(
            || Self::NotStarted(format!("{error:#}")),
            |lack| Self::Fault(Fault::Exhausted(lack)),
        )
    }
}

/// A fresh instance.
pub(crate) struct Instance<'a> {
    store: Store<Guest>,
    main: TypedFunc<(u32, u32, u64, u64), i32>,
    _ticking: Ticking<'a>,
}

impl<'a> Instance<'a> {
    /// An instance that can make only the host calls in `ops`.
    pub(crate) async fn new(
        allocator: &'a Allocator,
        step: &Arc<Step>,
        ops: &'static Ops,
    ) -> Result<Self, Stop> {
        let held = step.hold(allocator.growth).map_err(Stop::Fault)?;
        Self::from(allocator, step, ops, held).await.map_err(Stop::not_started)
    }

    async fn from(
        allocator: &'a Allocator,
        step: &Arc<Step>,
        ops: &'static Ops,
        held: Held,
    ) -> wasmtime::Result<Self> {
        let guest = Guest {
            began: Instant::now(),
            ticks_seen: 0,
            step: step.clone(),
            ops,
            memory: None,
            footprint: Footprint::default(),
            reply: Vec::new(),
            calls: JoinSet::new(),
            held,
        };
        let mut store = Store::new(allocator.engine(), guest);
        store.limiter(|guest| guest);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            if let Some(memory) = store.data().memory {
                let (memory, guest) = memory.data_and_store_mut(&mut store);
                guest.count_footprint(memory)?;
            }
            let ticks_seen = &mut store.data_mut().ticks_seen;
            *ticks_seen = ticks_seen.saturating_add(1);
            if *ticks_seen < FIRST_TURN {
                return Ok(UpdateDeadline::Continue(1));
            }
            // Wasmtime's own yield is polled again at once, which starves tokio's timers.
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        let instance = allocator.instantiate(&mut store).await?;
        Ok(Self {
            main: instance.get_typed_func(&mut store, "run")?,
            store,
            _ticking: allocator.ticker().enter()?,
        })
    }

    /// Runs a task to its end, and gives its result. That is negative if the shims let an exception
    /// escape.
    pub(crate) async fn run(&mut self, task: Task, argument: u32) -> Result<i32, Stop> {
        self.store.set_epoch_deadline(1);
        let seed = RandomState::new().hash_one(());
        let limit = self.store.data().step.meter.limit;
        Ok(self.main.call_async(&mut self.store, (task as u32, argument, seed, limit)).await?)
    }

    /// The WebAssembly of an image of it, unless its memory is larger than `most` bytes.
    pub(crate) fn image(&self, most: usize) -> Option<Vec<u8>> {
        let memory = self.store.data().memory?.data(&self.store);
        (memory.len() <= most).then(|| image::of(memory))
    }

    /// Stops the calls that it had started, and leaves the clearing of its memory to another
    /// thread. Its step keeps its slot until that is done.
    pub(crate) fn end_in_background(self) {
        let mut store = self.store;
        store.data_mut().calls.abort_all();
        tokio::task::spawn_blocking(move || drop(store));
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast::<Fault>() {
            Ok(fault) => Self::Fault(fault),
            Err(error) => Self::Trap(
                error.downcast_ref::<Trap>().map_or_else(|| format!("{error:#}"), Trap::to_string),
            ),
        }
    }
}
