//! Advances wasmtime's epoch, which makes a busy guest yield. A thread does it, since tokio may be
//! the one starved.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{io, thread};

/// The longest that a guest keeps its thread from other tasks.
const TICK: Duration = Duration::from_millis(1);

/// The thread outlasts this many ticks with no guest, so that steps in quick succession share it.
const IDLE_TICKS: u32 = 500;

pub(super) struct Ticker(Arc<Shared>);

struct Shared {
    engine: wasmtime::Engine,
    guests: AtomicUsize,
    ticking: AtomicBool,
}

/// Keeps the epoch advancing until it is dropped.
pub(super) struct Ticking<'a>(&'a Shared);

impl Ticker {
    pub(super) fn new(engine: wasmtime::Engine) -> Self {
        Self(Arc::new(Shared {
            engine,
            guests: AtomicUsize::new(0),
            ticking: AtomicBool::new(false),
        }))
    }

    pub(super) fn enter(&self) -> io::Result<Ticking<'_>> {
        self.0.guests.fetch_add(1, SeqCst);
        let ticking = Ticking(&self.0);
        if !self.0.ticking.load(SeqCst) && !self.0.ticking.swap(true, SeqCst) {
            let shared = Arc::downgrade(&self.0);
            let spawned = thread::Builder::new()
                .name("stepwell-epoch".to_owned())
                .spawn(move || tick(&shared));
            spawned.inspect_err(|_| self.0.ticking.store(false, SeqCst))?;
        }
        Ok(ticking)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.guests.fetch_sub(1, SeqCst);
    }
}

fn tick(shared: &Weak<Shared>) {
    let mut idle = 0;
    loop {
        thread::sleep(TICK);
        let Some(shared) = shared.upgrade() else { return };
        shared.engine.increment_epoch();
        idle = if shared.guests.load(SeqCst) == 0 { idle + 1 } else { 0 };
        if idle >= IDLE_TICKS {
            shared.ticking.store(false, SeqCst);
            // A guest that entered meanwhile either starts a thread of its own or is served by this
            // one.
            if shared.guests.load(SeqCst) == 0 || shared.ticking.swap(true, SeqCst) {
                return;
            }
        }
    }
}
