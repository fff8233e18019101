//! Children that were started ahead of need. Each still runs one step only.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::child::Child;
use super::launch::Launch;

/// Node takes longer to start than a short step takes to run, so one spare alone would never be
/// ready in time.
const EACH_LAUNCH: usize = 2;
/// An idle child holds about 10 MiB that it does not share.
const IN_ALL: usize = 6;

#[derive(Default)]
pub struct Spares {
    wanted: AtomicBool,
    /// The oldest first.
    waiting: Mutex<VecDeque<(Launch, Child)>>,
    /// Held while children are started, so that two refills do not both fill the same gap.
    refilling: Mutex<()>,
}

impl Spares {
    pub fn want(&self) {
        self.wanted.store(true, Ordering::Relaxed);
    }

    pub fn are_wanted(&self) -> bool {
        self.wanted.load(Ordering::Relaxed)
    }

    pub fn take(&self, launch: &Launch) -> Option<Child> {
        let mut waiting = self.waiting();
        waiting.retain(|(_, child)| child.reaper.is_running());
        let index = waiting.iter().position(|(its_launch, _)| its_launch == launch)?;
        waiting.remove(index).map(|(_, child)| child)
    }

    /// Starts up to `most` children like this one. It blocks. A failure is left for the step that
    /// meets it to report.
    pub fn refill(&self, launch: &Launch, most: usize) {
        let _one_at_a_time = self.refilling.lock();
        let present = self.waiting().iter().filter(|(its_launch, _)| its_launch == launch).count();
        for _ in (present..EACH_LAUNCH).take(most) {
            let Ok(child) = Child::start(launch, true) else { return };
            let mut waiting = self.waiting();
            waiting.push_back((launch.clone(), child));
            if waiting.len() > IN_ALL {
                waiting.pop_front();
            }
        }
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<(Launch, Child)>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
