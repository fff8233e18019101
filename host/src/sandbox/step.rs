//! What the host knows of one running sandbox step.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_runner::{ByteSize, Job, Link};
use tokio::sync::Semaphore;

use super::engine::Engine;
use super::fault::{Fault, OpResult};
use super::meter::{Held, Meter};

/// How many threads one step may keep busy with blocking calls.
const BLOCKING_CALLS: usize = 2;

type Work = Box<dyn FnOnce(&Step) -> OpResult<Vec<u8>> + Send>;

pub(crate) struct Step {
    pub(super) engine: Arc<Engine>,
    pub(crate) job: Arc<Job>,
    pub(crate) link: Arc<dyn Link>,
    pub(super) meter: Arc<Meter>,
    pub(super) modules_loaded: AtomicUsize,
    ended: AtomicBool,
    threads: Semaphore,
    states: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Step {
    pub(super) fn new(engine: Arc<Engine>, job: Arc<Job>, link: Arc<dyn Link>, memory: ByteSize) -> Self {
        Self {
            meter: Arc::new(Meter::new(memory)),
            engine,
            job,
            link,
            modules_loaded: AtomicUsize::new(0),
            ended: AtomicBool::new(false),
            threads: Semaphore::new(BLOCKING_CALLS),
            states: Mutex::default(),
        }
    }

    /// A step with the same job, and with state and a memory limit of its own, for a second instance.
    pub(super) fn beside(&self, memory: ByteSize) -> Arc<Self> {
        Arc::new(Self::new(self.engine.clone(), self.job.clone(), self.link.clone(), memory))
    }

    /// A capability's own state for this step: made on first use, dropped with the step.
    pub(crate) fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut states = self.states.lock().unwrap_or_else(PoisonError::into_inner);
        states.iter().find_map(|state| state.clone().downcast().ok()).unwrap_or_else(|| {
            let state = Arc::<T>::default();
            states.push(state.clone());
            state
        })
    }

    /// Counts bytes that the host is about to hold for the script against its memory limit.
    pub(crate) fn hold(&self, bytes: usize) -> OpResult<Held> {
        self.meter.hold(bytes)
    }

    /// Fails once the step has ended. Long host work calls it every few milliseconds.
    pub(crate) fn check_stop(&self) -> OpResult<()> {
        if self.ended.load(Relaxed) { Err(Fault::Stopped) } else { Ok(()) }
    }

    pub(super) fn end(&self) {
        self.ended.store(true, Relaxed);
    }

    pub(super) async fn run_blocking(self: Arc<Self>, work: Work) -> OpResult<Vec<u8>> {
        let _thread = self.threads.acquire().await.map_err(|_| Fault::Stopped)?;
        let step = self.clone();
        tokio::task::spawn_blocking(move || step.check_stop().and_then(|()| work(&step)))
            .await
            .unwrap_or_else(|_| Err(Fault::error("ERR_INTERNAL_ASSERTION", "a host call failed")))
    }
}
