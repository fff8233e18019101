//! The open connections. When there are too many, the oldest that is not waiting for a run makes
//! way.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stepwell_runner::CancellationToken;

pub(super) struct Connections {
    max: usize,
    /// By the order in which they were accepted.
    open: Mutex<BTreeMap<u64, Arc<Connection>>>,
}

#[derive(Default)]
pub(super) struct Connection {
    /// Cancelled when it must make way.
    pub evicted: CancellationToken,
    /// Whether it has ever sent the whole head of a request.
    pub has_asked: AtomicBool,
    busy: AtomicBool,
}

/// Keeps a connection from being evicted.
pub(super) struct Busy(Arc<Connection>);

impl Connection {
    pub fn busy(self: Arc<Self>) -> Busy {
        self.busy.store(true, Relaxed);
        Busy(self)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.busy.store(false, Relaxed);
    }
}

impl Connections {
    pub fn new(max: usize) -> Self {
        Self { max, open: Mutex::default() }
    }

    /// `None` if there is no room, and every connection is waiting for a run.
    pub fn add(&self, number: u64) -> Option<Arc<Connection>> {
        let mut open = self.open();
        if open.len() >= self.max {
            let (&oldest, _) =
                open.iter().find(|(_, connection)| !connection.busy.load(Relaxed))?;
            open.remove(&oldest)?.evicted.cancel();
        }
        Some(open.entry(number).or_default().clone())
    }

    pub fn remove(&self, number: u64) {
        self.open().remove(&number);
    }

    pub fn count(&self) -> usize {
        self.open().len()
    }

    fn open(&self) -> MutexGuard<'_, BTreeMap<u64, Arc<Connection>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
