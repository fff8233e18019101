//! The queue in front of each backend: bounded in length and in time, and shared fairly among
//! tenants.
//!
//! One tenant's steps start in the order in which they came. Between tenants, the one that runs the
//! fewest goes next.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::{Backend, ByteSize, Failure, Limits, codes};

/// One part in this many of the slots and of the memory is kept from named tenants who already run
/// a step, so that a quiet tenant need not wait for a flood's steps to end.
const RESERVE: u64 = 8;

/// `None` stands for every caller who names no tenant.
pub(crate) type Tenant = Option<Arc<str>>;

/// How busy a backend is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Steps that have a slot and their memory.
    pub running: usize,
    /// Steps that are waiting for either.
    pub queued: usize,
    /// How many steps may run at once.
    pub slots: usize,
}

pub(crate) struct Slots {
    state: Arc<Mutex<State>>,
    max_queued: usize,
    max_wait: Duration,
}

struct State {
    loads: [Load; 2],
    total_mib: Option<u64>,
    used_mib: u64,
    /// Only those with a step that runs or waits.
    tenants: HashMap<Tenant, Share>,
    /// Counts arrivals and ends.
    clock: u64,
}

#[derive(Default)]
struct Share {
    /// Tickets, which are the times of arrival.
    running: HashSet<u64>,
    /// For each backend, by ticket.
    waiting: [BTreeMap<u64, Waiter>; 2],
    last_ended: u64,
}

struct Waiter {
    mib: u64,
    /// Dropped unsent if the step loses its place in the queue.
    start: oneshot::Sender<()>,
}

/// One step's place in the queue, and then its right to run. Either is given back on drop.
pub(crate) struct Slot {
    state: Arc<Mutex<State>>,
    tenant: Tenant,
    backend: Backend,
    ticket: u64,
    mib: u64,
}

impl Slots {
    pub(crate) fn new(limits: &Limits) -> Self {
        let state = State {
            loads: Backend::ALL.map(|backend| Load {
                running: 0,
                queued: 0,
                slots: limits.slots(backend),
            }),
            total_mib: limits.total_memory().map(ByteSize::mib),
            used_mib: 0,
            tenants: HashMap::new(),
            clock: 0,
        };
        Self {
            state: Arc::new(state.into()),
            max_queued: limits.queue_length(),
            max_wait: limits.queue_timeout(),
        }
    }

    pub(crate) fn load(&self, backend: Backend) -> Load {
        lock(&self.state).loads[backend as usize]
    }

    /// Waits for a slot and for `memory`. The error is a step's reason and failure.
    pub(crate) async fn acquire(
        &self,
        backend: Backend,
        memory: ByteSize,
        tenant: &Tenant,
        cancel: &CancellationToken,
    ) -> Result<Slot, (String, Failure)> {
        if cancel.is_cancelled() {
            return Err(cancelled_before_start());
        }
        let (start, mut started) = oneshot::channel();
        let mib = memory.mib();
        let ticket =
            lock(&self.state).arrive(tenant, backend, Waiter { mib, start }, self.max_queued);
        let slot = Slot { state: self.state.clone(), tenant: tenant.clone(), backend, ticket, mib };
        let has_started = match started.try_recv() {
            Err(oneshot::error::TryRecvError::Empty) => {
                Box::pin(self.wait(backend, started, cancel)).await?
            }
            answer => answer.is_ok(),
        };
        if has_started {
            return Ok(slot);
        }
        let Load { running, queued, .. } = self.load(backend);
        let reason = format!("the {backend} queue is full: {running} running, {queued} waiting");
        Err((reason, Failure::new(codes::QUEUE_FULL).max(self.max_queued as u64)))
    }

    async fn wait(
        &self,
        backend: Backend,
        started: oneshot::Receiver<()>,
        cancel: &CancellationToken,
    ) -> Result<bool, (String, Failure)> {
        tokio::select! {
            biased;
            () = cancel.cancelled() => Err(cancelled_before_start()),
            answer = started => Ok(answer.is_ok()),
            () = tokio::time::sleep(self.max_wait) => {
                let waited = self.max_wait.as_millis() as u64;
                let reason = format!("no {backend} slot came free in {waited} ms");
                Err((reason, Failure::new(codes::QUEUE_TIMEOUT).max(waited)))
            }
        }
    }
}

impl State {
    /// Queues a step, and gives its ticket. A full queue loses the newest step of the tenant who
    /// has most steps.
    fn arrive(
        &mut self,
        tenant: &Tenant,
        backend: Backend,
        waiter: Waiter,
        max_queued: usize,
    ) -> u64 {
        let line = backend as usize;
        self.clock += 1;
        self.tenants.entry(tenant.clone()).or_default().waiting[line].insert(self.clock, waiter);
        self.loads[line].queued += 1;
        self.start_what_fits();
        if self.loads[line].queued > max_queued {
            let weight = |share: &&mut Share| {
                let queue = &share.waiting[line];
                (queue.len() + share.running.len(), queue.keys().next_back().copied())
            };
            let waiting = self.tenants.values_mut().filter(|share| !share.waiting[line].is_empty());
            if let Some(heaviest) = waiting.max_by_key(weight) {
                heaviest.waiting[line].pop_last();
                self.loads[line].queued -= 1;
            }
        }
        self.clock
    }

    /// A step that waits for memory is not overtaken by smaller ones, or it might wait for ever.
    fn start_what_fits(&mut self) {
        while let Some((tenant, line)) = self.next_in_turn()
            && let Some(share) = self.tenants.get_mut(&tenant)
            && let Some(first) = share.waiting[line].first_entry()
            && self.total_mib.is_none_or(|total| self.used_mib + first.get().mib <= total)
        {
            let (ticket, waiter) = first.remove_entry();
            share.running.insert(ticket);
            self.used_mib += waiter.mib;
            self.loads[line].queued -= 1;
            self.loads[line].running += 1;
            _ = waiter.start.send(());
        }
    }

    fn next_in_turn(&self) -> Option<(Tenant, usize)> {
        let mut next = None;
        for (line, load) in self.loads.iter().enumerate() {
            if load.queued == 0 || load.running == load.slots {
                continue;
            }
            for (tenant, share) in &self.tenants {
                let Some((&ticket, waiter)) = share.waiting[line].first_key_value() else {
                    continue;
                };
                if tenant.is_some()
                    && !share.running.is_empty()
                    && self.would_use_reserve(load, waiter.mib)
                {
                    continue;
                }
                let turn = (share.running.len(), ticket.max(share.last_ended), ticket);
                if next.is_none_or(|(earliest, _, _)| turn < earliest) {
                    next = Some((turn, tenant, line));
                }
            }
        }
        next.map(|(_, tenant, line)| (tenant.clone(), line))
    }

    fn would_use_reserve(&self, load: &Load, mib: u64) -> bool {
        let free_slots = (load.slots - load.running) as u64;
        // Memory is kept back in whole steps, as slots are.
        let is_short =
            |total: u64| self.used_mib + mib + total / RESERVE / mib.max(1) * mib > total;
        free_slots <= load.slots as u64 / RESERVE || self.total_mib.is_some_and(is_short)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let (state, line) = (&mut *lock(&self.state), self.backend as usize);
        let Some(share) = state.tenants.get_mut(&self.tenant) else { return };
        if share.running.remove(&self.ticket) {
            state.clock += 1;
            share.last_ended = state.clock;
            state.used_mib -= self.mib;
            state.loads[line].running -= 1;
        } else if share.waiting[line].remove(&self.ticket).is_some() {
            state.loads[line].queued -= 1;
        }
        if share.running.is_empty() && share.waiting.iter().all(BTreeMap::is_empty) {
            state.tenants.remove(&self.tenant);
        }
        state.start_what_fits();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn cancelled_before_start() -> (String, Failure) {
    ("cancelled before the script started".to_owned(), Failure::new(codes::CANCELLED_BEFORE_START))
}
