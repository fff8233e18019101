//! One step's CPU time, summed over the tasks, threads and processes that work for it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::platform::CpuClock;

#[derive(Default)]
pub(crate) struct Cpu(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    spent: Duration,
    /// The part of `spent` that was not for the step's own work.
    excused: Duration,
    /// The clocks of work that is under way, each with its reading when that began.
    running: Vec<(CpuClock, Duration)>,
}

/// Counts a clock until this is dropped.
pub(crate) struct Counting<'a>(&'a Cpu, Option<CpuClock>);

impl Cpu {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All so far, with the work that is under way.
    pub(crate) fn used(&self) -> Duration {
        let ledger = self.ledger();
        let under_way: Duration =
            ledger.running.iter().map(|(clock, began)| clock.since(*began)).sum();
        (ledger.spent + under_way).saturating_sub(ledger.excused)
    }

    /// Resolves once more than the limit has been used. It looks more often as that comes nearer.
    pub(crate) async fn exceeds(&self, limit: Option<Duration>) {
        /// A step has the guest's thread, two of its own and a helper.
        const MOST_AT_ONCE: u32 = 4;
        const SHORTEST_WAIT: Duration = Duration::from_millis(2);
        let Some(limit) = limit else { return std::future::pending().await };
        while let Some(left) = limit.checked_sub(self.used()) {
            tokio::time::sleep((left / MOST_AT_ONCE).max(SHORTEST_WAIT)).await;
        }
    }

    pub(crate) fn count_this_thread(&self) -> Counting<'_> {
        self.count(CpuClock::of_this_thread())
    }

    pub(crate) fn count(&self, clock: Option<CpuClock>) -> Counting<'_> {
        self.ledger().running.extend(clock.map(|clock| (clock, clock.since(Duration::ZERO))));
        Counting(self, clock)
    }

    /// Counts the time that a task's future takes when it is polled. One inside another would be
    /// counted twice.
    pub(crate) fn counted<F: Future>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        let cpu = self.clone();
        timed(work, move |took| cpu.ledger().spent += took)
    }

    /// Leaves out a part of a future that is being counted.
    pub(crate) async fn excused<F: Future>(&self, work: F) -> F::Output {
        timed(work, |took| self.ledger().excused += took).await
    }
}

async fn timed<F: Future>(work: F, note: impl Fn(Duration)) -> F::Output {
    let mut work = pin!(work);
    poll_fn(move |context| {
        let began = CpuClock::CALLER.since(Duration::ZERO);
        let polled = work.as_mut().poll(context);
        note(CpuClock::CALLER.since(began));
        polled
    })
    .await
}

impl Drop for Counting<'_> {
    fn drop(&mut self) {
        let mut ledger = self.0.ledger();
        if let Some(index) = ledger.running.iter().position(|(clock, _)| Some(*clock) == self.1) {
            let (clock, began) = ledger.running.swap_remove(index);
            ledger.spent += clock.since(began);
        }
    }
}
