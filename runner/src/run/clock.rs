//! A step's clock, which stands still while the step waits for work that is not its own.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use futures::task::AtomicWaker;
use tokio::time::Instant;

/// The most that pauses put off a deadline, so that a step which fills caches without end still
/// ends.
const MOST_PAUSED: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Clock {
    times: Mutex<Times>,
    /// The supervisor, which must look again when the script starts and when a pause ends.
    on_new_deadline: AtomicWaker,
}

#[derive(Default)]
struct Times {
    /// When the script started, and how long the clock had stood still by then.
    start: Option<(Instant, Duration)>,
    open_pauses: u32,
    paused_since: Option<Instant>,
    ended_pauses: Duration,
}

impl Times {
    fn paused(&self) -> Duration {
        self.ended_pauses + self.paused_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Clock {
    fn times(&self) -> MutexGuard<'_, Times> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn start(&self) {
        let mut times = self.times();
        times.start = times.start.or(Some((Instant::now(), times.paused())));
        self.on_new_deadline.wake();
    }

    pub(super) fn has_started(&self) -> bool {
        self.times().start.is_some()
    }

    pub(super) fn pause(&self) {
        let mut times = self.times();
        times.open_pauses += 1;
        times.paused_since.get_or_insert_with(Instant::now);
    }

    pub(super) fn resume(&self) {
        let mut times = self.times();
        times.open_pauses = times.open_pauses.saturating_sub(1);
        if times.open_pauses == 0 {
            (times.ended_pauses, times.paused_since) = (times.paused(), None);
            self.on_new_deadline.wake();
        }
    }

    /// How long it has stood still, in all.
    pub(super) fn paused(&self) -> Duration {
        self.times().paused()
    }

    /// When a script that has started will have had this long. `waker` is woken if that comes
    /// nearer.
    pub(super) fn deadline(&self, allowed: Duration, waker: &Waker) -> Option<Instant> {
        self.on_new_deadline.register(waker);
        let times = self.times();
        let (started_at, paused_before) = times.start?;
        let paused = if times.open_pauses > 0 {
            MOST_PAUSED
        } else {
            times.ended_pauses.saturating_sub(paused_before)
        };
        Some(started_at + allowed + paused.min(MOST_PAUSED))
    }
}
